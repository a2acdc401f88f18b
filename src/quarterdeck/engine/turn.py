"""One turn of an agent: its process, its requests to the operator and its usage."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager

from msgspec.structs import replace

from quarterdeck.agents.catalog import ADAPTERS
from quarterdeck.agents.contract import Decision, Permission, Step, Turn, TurnEnd
from quarterdeck.engine import ledger
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.rules import allowed_unasked
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.approval import Approval, Kind
from quarterdeck.model.money import Usage
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Attempt
from quarterdeck.model.text import duration, one_line
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.process import Child

_VERBS = {"command": "run", "edit": "edit", "read": "read"}
_MARKS = {"open": "[ ]", "active": "[>]", "done": "[x]"}


class AgentTurn:
    """The adapter's host. `attempt` holds the usage, also after a failure or a cancellation."""

    def __init__(self, run: TaskRun, site: Site, attempt: Attempt, checks: Sequence[Check]) -> None:
        self._run, self._site, self.attempt = run, site, attempt
        self._name = attempt.package
        self._route = run.plan.package(self._name).route
        self._checks = [check.argv for check in checks]
        self._silence = asyncio.timeout(None)
        self._idle = Countdown(run.plan.idle_timeout, lambda: self._silence.reschedule(0))
        self._asking = 0
        self._reported = False

    async def take(self, prompt: str) -> TurnEnd:
        """Returns only when nothing that the agent started is left running."""
        run, route = self._run, self._route
        turn = Turn(
            route,
            prompt,
            self._site.workspace.path,
            self._site.cwd,
            for_child(run.env, keep=route.variables),
            sandboxed=run.plan.sandbox != "none",
            unattended=run.plan.request.unattended,
            session=run.task.package(self._name).session,
            read_only=run.plan.request.read_only,
        )
        started = False

        @asynccontextmanager
        async def start(argv: Sequence[str], added: Environment) -> AsyncIterator[Child]:
            nonlocal started
            program = self._site.program(argv, {**turn.env, **added}, route)
            async with run.context.launcher.start(program) as child:
                started = True
                yield child

        run.log(self._name, "prompt", prompt)
        self._idle.start()
        try:
            async with self._silence:
                return await ADAPTERS[route.protocol](turn, self).take(start)
        except TimeoutError:
            if not self._silence.expired():
                raise
            message = f"{route.agent} was silent for {duration(run.plan.idle_timeout)}."
            return TurnEnd(failure=Reason.IDLE_TIMEOUT, message=f"{message} Retry resumes it.")
        finally:
            self._idle.stop()
            if started:
                self._book_the_rest()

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

    def note(self, message: str) -> None:
        self._run.log(self._name, "note", message)

    def session(self, session_id: str) -> None:
        if self._run.task.package(self._name).session != session_id:
            self._run.update_package(self._name, session=session_id)

    def usage_so_far(self, usage: tuple[Usage, ...]) -> None:
        if usage != self.attempt.unbooked:
            self.attempt = replace(self.attempt, unbooked=usage)
            self._run.context.state.save(self.attempt)

    def usage(self, usage: tuple[Usage, ...]) -> None:
        self._reported = True
        self._book(usage, partial=False)

    async def permission(self, request: Permission) -> Decision:
        site = self._site
        if self._run.plan.request.read_only and request.kind == "edit":
            return Decision(False, "This task is read-only: answer without changing files.")
        if self._run.plan.request.unattended or allowed_unasked(
            request, site.workspace.path, site.cwd, self._checks
        ):
            return Decision(True)
        subject = ", ".join(request.paths) if request.kind != "command" else request.detail
        verb = _VERBS.get(request.kind, f"use {request.tool}")
        detail = request.detail
        if request.cwd and request.cwd != site.cwd:
            detail += f"\n\nin {request.cwd}"
        summary = f"{self._route.agent} wants to {verb} {subject}"
        answer = await self._ask("permission", summary, detail)
        return Decision(answer.outcome == "allowed", answer.answer or "The operator denied this.")

    async def question(self, text: str, options: tuple[str, ...]) -> str | None:
        answer = await self._ask("question", f"{self._route.agent} asks: {text}", text, options)
        return answer.answer if answer.outcome == "answered" else None

    async def _ask(
        self, kind: Kind, summary: str, detail: str, options: tuple[str, ...] = ()
    ) -> Approval:
        run, context = self._run, self._run.context
        package = run.task.package(self._name)
        item = context.inbox.item(run.id, kind, summary, detail, options, package)
        self.note(f"Approval {item.id}: {item.summary}")
        with self._clocks_stopped():
            timeout = context.approval_seconds() if kind == "permission" else None
            answer = await context.inbox.ask(item, timeout)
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

    def _book_the_rest(self) -> None:
        if self.attempt.unbooked:
            self._book(self.attempt.unbooked, partial=True)
        elif not self._reported:  # it ran, so its cost is unknown and not zero
            self._book((Usage(),), partial=False)

    def _book(self, usage: Sequence[Usage], partial: bool) -> None:
        task, self.attempt, entries = ledger.book(
            self._run.task, self.attempt, self._route, usage, partial
        )
        self._run.context.state.save(task, self.attempt, *entries)
