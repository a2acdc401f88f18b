"""One turn of an agent: its process, its requests to the operator and its usage."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from msgspec.structs import replace

from quarterdeck.agents.catalog import ADAPTERS
from quarterdeck.agents.contract import (
    Adapter,
    Decision,
    Permission,
    ProcessAdapter,
    Step,
    Turn,
    TurnEnd,
)
from quarterdeck.engine import attachments, confinement, mail
from quarterdeck.engine.board.attending import briefing
from quarterdeck.engine.budget_tab import Tab
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.courier import Courier
from quarterdeck.engine.permissions import Permissions
from quarterdeck.engine.rulebook import guards_environment
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.agent_copy import Copy, ran
from quarterdeck.model.approval import Approval
from quarterdeck.model.message import Attachment
from quarterdeck.model.money import Usage, Window
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Attempt
from quarterdeck.model.text import duration, one_line
from quarterdeck.system.environment import Environment
from quarterdeck.system.process import Child

_MARKS = {"open": "[ ]", "active": "[>]", "done": "[x]"}


class AgentTurn:
    """The adapter's host. `attempt` holds the usage, also after a failure or a cancellation."""

    def __init__(
        self, run: TaskRun, site: Site | None, attempt: Attempt, checks: Sequence[Check]
    ) -> None:
        self._run, self._site, self.attempt = run, site, attempt
        self._name = attempt.package
        self._route = run.route(self._name)
        env = confinement.environment(run.plan, self._route, run.env)
        self._env = {name: env[name] for name in env if name not in self._route.withheld}
        self._checks = [check.argv for check in checks]
        self._board = site.board if site else None
        self._courier = Courier(run, self._name)
        self._stop = asyncio.timeout(None)
        self._idle = Countdown(run.plan.idle_timeout, self._stop_now)
        self._over = asyncio.Event()
        self._asking = 0
        self._started = self._interrupted = False
        self._tab = Tab(run, self._name, self._stop_if_running)
        self.subscribed = self._route.payer == "subscription"  # or the agent has said so
        self.opened = False  # the agent has its prompt

    async def take(self, lead: str, attached: Sequence[Attachment]) -> TurnEnd:
        """The prompt is `lead` and the messages that wait. Nothing of the agent outlives this."""
        run, route, end = self._run, self._route, None
        if excess := self._tab.why_no_turn():
            return TurnEnd(failure=Reason.OVER_BUDGET, message=excess)
        waiting = mail.queued(run.task, self._name)
        parts = (lead, *(message.text for message in waiting), *briefing(run, self._board))
        prompt = "\n\n".join(filter(None, parts))
        turn = self._turn(prompt, [*attached, *(a for m in waiting for a in m.attachments)])
        run.log(self._name, "prompt", prompt)
        adapter = ADAPTERS[route.protocol](turn, self)
        try:
            if self.attempt.booked:  # or a crash in a further turn would make that look free
                self.attempt = replace(self.attempt, unbooked=(Usage(),))
                await run.context.state.save(self.attempt)
            await self._courier.send(waiting)
            async with (
                run.context.roster.recording(route, run.env, self._ran),
                self._tab.priced_after(),
            ):
                end = await self._converse(adapter)
            run.context.roster.learn(route, end)
        finally:
            if self._started:
                self.attempt = self._tab.close(self.attempt)
            in_doubt = self._courier.finish(end, self._started and adapter.prompted)
            run.context.state.logs.end_speech(run.id, self._name)
            if self._board:
                self._board.seat.turn_ended(completed=bool(end and not end.failure))
            self._over.set()
        if in_doubt and not end.failure:
            message = f"{route.agent} never confirmed message {in_doubt[0]}."
            return TurnEnd(end.answer, Reason.SEND_UNKNOWN, f"{message} Send it again, or go on.")
        return end

    def nudge(self) -> None:
        self._courier.nudge()

    async def interrupt(self) -> None:
        self._interrupted = True
        self._stop_now()
        await self._over.wait()

    def _ran(self, program: Copy, earlier: Copy | None) -> None:
        self.attempt = replace(self.attempt, program=program, earlier_program=earlier)
        self._run.context.state.save(self.attempt)
        if earlier:
            self.note(ran(program, earlier))

    def _turn(self, prompt: str, attached: Sequence[Attachment]) -> Turn:
        plan, site, package = self._run.plan, self._site, self._run.task.package(self._name)
        prompt, images = attachments.unfold(prompt, attached)
        settings = self._run.context.settings()
        return Turn(
            self._route,
            prompt,
            site.workspace.path if site else "",
            site.cwd if site else "",
            self._env,
            sandboxed=plan.sandbox != "none",
            confines_itself=confinement.confines_itself(plan, self._route),
            unattended=plan.request.unattended,
            session=package.session,
            read_only=package.read_only,
            images=images,
            board=self._board.server if self._board else None,
            restricted=(settings.rules.deny, settings.rules.ask),
            guards_environment=guards_environment(settings),
            spent=package.session_nano,
            history="" if self._route.can.files else self._run.context.home.folder("conversations"),
        )

    async def _converse(self, adapter: Adapter) -> TurnEnd:
        run, agent = self._run, self._route.agent
        if not isinstance(adapter, ProcessAdapter):
            self._has_started()
        steering = self._route.can.steer and asyncio.create_task(self._courier.steer(adapter))
        self._idle.start()
        try:
            async with self._stop:
                run.turns[self._name] = self
                return await adapter.take(self._start)
        except TimeoutError:
            if not self._stop.expired():
                raise
            if self._tab.over:
                return TurnEnd(failure=Reason.OVER_BUDGET, message=self._tab.over)
            if self._interrupted:
                message = f"You stopped {agent}'s turn. Send it a message, or let it go on."
                return TurnEnd(failure=Reason.TURN_INTERRUPTED, message=message)
            message = f"{agent} was silent for {duration(run.plan.idle_timeout)}."
            return TurnEnd(failure=Reason.IDLE_TIMEOUT, message=f"{message} Retry resumes it.")
        finally:
            del run.turns[self._name]
            self._idle.stop()
            if steering:
                steering.cancel()

    @asynccontextmanager
    async def _start(self, argv: Sequence[str], added: Environment) -> AsyncIterator[Child]:
        assert self._site
        program = await self._site.program(argv, {**self._env, **added}, self._route, self._idle)
        async with self._run.context.launcher.start(program) as child:
            self._has_started()
            yield child

    def _has_started(self) -> None:
        self._started = True
        if not self._route.can.resume:  # it has no conversation by which to confirm
            self._prompt_accepted()

    def _stop_now(self) -> None:
        if not self._stop.expired():
            self._stop.reschedule(0)

    def _stop_if_running(self) -> None:
        if self._run.turns.get(self._name) is self:
            self._stop_now()

    def _prompt_accepted(self) -> None:
        self.opened = True
        self._courier.prompt_accepted()

    def alive(self) -> None:
        self._idle.reset()

    def text(self, delta: str) -> None:
        self._run.log(self._name, "text", delta)

    def tool_call(self, summary: str) -> None:
        self._run.log(self._name, "tool", summary)

    def tool_output(self, output: str) -> None:
        self._run.log(self._name, "output", output)

    def plan(self, steps: Sequence[Step]) -> None:
        lines = (f"{_MARKS[step.state]} {one_line(step.text, 200)}" for step in steps)
        self._run.log(self._name, "plan", "\n".join(lines))

    def windows(self, windows: Sequence[Window]) -> None:
        if windows:
            state, self.subscribed = self._run.context.state, self._route.payer != "api"
            state.save(state.limits.seen(self._route, windows))

    def note(self, message: str) -> None:
        self._run.log(self._name, "note", message)

    def session(self, session_id: str) -> None:
        if self._run.task.package(self._name).session != session_id:
            self._run.update_package(self._name, session=session_id)
        self._prompt_accepted()

    def usage_so_far(self, usage: tuple[Usage, ...]) -> None:
        self.attempt = self._tab.seen(self.attempt, usage)

    def usage(self, usage: tuple[Usage, ...]) -> None:
        self.attempt = self._tab.reported(self.attempt, usage)

    async def permission(self, request: Permission) -> Decision:
        assert self._site
        permissions = Permissions(self._run, self._site, self._name, self._checks, self._ask)
        return await permissions.decide(request)

    async def question(self, text: str, options: tuple[str, ...]) -> str | None:
        run, summary = self._run, f"{self._route.agent} asks: {text}"
        package = run.task.package(self._name)
        item = run.context.inbox.item(run.id, "question", summary, text, options, package)
        answer = await self._ask(item)
        return answer.answer if answer.outcome == "answered" else None

    async def _ask(self, item: Approval) -> Approval:
        context = self._run.context
        self.note(f"Approval {item.id}: {item.summary}")
        with self._clocks_stopped():
            timeout = context.settings().approval_timeout_minutes * 60
            answer = await context.inbox.ask(item, timeout if item.kind == "permission" else None)
        self.note(f"Approval {item.id} {answer.outcome}. {answer.answer}".strip())
        return answer

    @contextmanager
    def _clocks_stopped(self) -> Iterator[None]:
        clocks = [] if self._asking else [self._idle, self._run.clock]
        self._asking += 1
        for clock in filter(None, clocks):
            clock.stop()
        try:
            yield
        finally:
            self._asking -= 1
            if not self._asking:
                self._idle.reset()
                for clock in filter(None, (self._idle, self._run.clock)):
                    clock.start()
