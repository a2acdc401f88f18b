"""What the actions do to tasks and approvals. None of them waits for the daemon."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from quarterdeck.model import batch
from quarterdeck.model.approval import Approval
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.order import Way
from quarterdeck.model.plan import Elsewhere
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.queue_commands import Move
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.look import MUTED, text
from quarterdeck.tui.panes.approvals import request_lines
from quarterdeck.tui.panes.run import Tab
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.system.drafts import Draft
    from quarterdeck.tui.deck import Deck
    from quarterdeck.tui.delivery.verbs import Delivery
    from quarterdeck.tui.several import Several


class Verbs:
    """The action table has checked that each applies before it is called."""

    def __init__(self, deck: "Deck") -> None:
        self._deck, self._mirror, self._call = deck, deck.mirror, deck.mirror.client.call
        self._moving = asyncio.Lock()  # so that keys typed ahead take effect in order

    @cached_property
    def _form(self) -> "Draft":
        draft = self._deck.draft("new task", self._deck.place.project)
        if not draft.get("text", "").strip():  # options alone carry over only within one visit
            draft.clear()
        return draft

    @property
    def open_question(self) -> Approval | None:
        task, waiting = self._deck.queue.selected, sorted(self._mirror.approvals.items())
        asked = (a for _, a in waiting if task and a.task == task.id and a.kind == "question")
        return next(asked, None)

    @property
    def delivery(self) -> "Delivery":
        from quarterdeck.tui.delivery.verbs import Delivery

        return Delivery(self._deck)

    async def new_task(self) -> None:
        from quarterdeck.tui.dialogs.new_task import NewTask

        def queued(task: Task) -> None:
            self._mirror.learn([task])
            self.show(task.id)

        if self._mirror.lacks_agents or self._mirror.agents_problem:
            self.start(self._mirror.list_agents)  # it may have been put right since
        await self._deck.open(NewTask(self._deck, self._form, queued))

    def open_task(self) -> None:
        waits = self._deck.approvals.select_for(self._task.id)
        self._deck.go_to(self._deck.approvals if waits else self._deck.run)

    def read(self, tab: Tab) -> None:
        self._deck.run.open(tab)
        self._deck.go_to(self._deck.run)

    def filter(self) -> None:
        self._deck.go_to(self._deck.queue)
        self._deck.queue.start_search()

    async def land(self) -> None:
        await (self._several("land") if self._deck.queue.marks else self.delivery).land()

    async def cancel(self) -> None:
        if self._deck.queue.marks:
            await self._several("cancel").cancel()
            return
        task = self._task

        async def cancel() -> None:
            with self._deck.progress.of(f"Stopping task {task.id}"):
                after = await self._call(commands.Cancel(task.id))
            if after.reason is Reason.STOP_FAILED:
                self._deck.say(f"Task {task.id}: {after.message}", problem=True)

        effect = f"{task.title}\n\nIts processes are stopped. Its work so far is kept."
        await self.confirm(f"Cancel task {task.id}?", effect, "cancel it", cancel)

    async def retry(self) -> None:
        if self._deck.queue.marks:
            await self._several("retry").retry()
        else:
            self.start(partial(self.set_going, commands.Retry(self._task.id)))

    async def reroute(self) -> None:
        from quarterdeck.tui.dialogs.menu import Entry, Menu

        task = self._task

        async def retry(agent: str) -> None:
            self.start(partial(self.set_going, commands.Retry(task.id, Elsewhere(agent))))

        agents = [agent for agent in self._mirror.agents or () if agent.path]
        entries = [Entry("", agent.name, partial(retry, agent.id)) for agent in agents]
        await self._deck.open(Menu(f"Retry task {task.id} with", lambda _: entries))

    async def rework(self) -> None:
        task = self._task

        async def rework(feedback: str) -> None:
            await self.set_going(commands.Rework(task.id, feedback), lambda _: self._close_form())

        about = [Line(text(task.title, "bold")), *paragraphs(task.message, MUTED)]
        await self.ask(f"Rework task {task.id}", about, "What should be different?", rework)

    async def prioritise(self) -> None:
        await self._several("prioritise").prioritise()

    def move(self, way: Way) -> None:
        async def move(task_id: int) -> None:
            async with self._moving:
                await self._call(Move(task_id, way))

        self.start(partial(move, self._task.id))

    def _several(self, verb: batch.Verb) -> "Several":
        from quarterdeck.tui.several import Several

        return Several(self._deck, verb, self._deck.queue.marked or [self._task])

    def toggle_pause(self) -> None:
        self.start(partial(self._call, commands.SetPaused(not self._mirror.paused)))

    async def hosts(self) -> None:
        from quarterdeck.tui.hosts.menu import open_hosts

        await open_hosts(self._deck)

    def start_daemon(self) -> None:
        self._deck.say("Connecting…" if self._mirror.link_down else "Starting the daemon…")
        self.start(partial(self._call, commands.Ping()))

    def open_inbox(self) -> None:
        if task := self._deck.queue.selected:
            self._deck.approvals.select_for(task.id)
        self._deck.go_to(self._deck.approvals)
        self._deck.approvals.settle()  # the key that opens the inbox is also the one that allows

    async def allow(self) -> None:
        if self._approval.kind == "question" or self._approval.options:
            await self._answer(self._approval)
        else:
            self.start(partial(self._decide, self._approval, True, ""))

    def allow_for_task(self) -> None:
        self.start(partial(self._decide, self._approval, True, "", for_task=True))

    async def allow_always(self) -> None:
        from quarterdeck.tui.inbox.views import about_rule, add_rule

        approval = self._approval
        rule = approval.rule
        assert rule

        async def allow() -> None:
            await add_rule(self._deck, rule)
            await self._decide(approval, True, "")

        await self.confirm("Always allow this?", about_rule(rule), "add the rule and allow", allow)

    async def rules(self) -> None:
        from quarterdeck.tui.inbox.views import RulesView

        await self._deck.open(RulesView(self._deck))

    async def prune(self) -> None:
        from quarterdeck.tui.cost.dialogs import prune

        await prune(self._deck)

    async def audit(self) -> None:
        from quarterdeck.tui.inbox.views import AuditView

        await self._deck.open(AuditView(self._deck))

    def deny(self) -> None:
        self.start(partial(self._decide, self._approval, False, ""))

    async def explain(self) -> None:
        approval = self._approval
        title, deny = f"Deny approval {approval.id}", partial(self._decide, approval, False)
        await self.ask(title, request_lines(approval), "Tell the agent why", deny)

    async def answer_question(self) -> None:
        assert self.open_question
        await self._answer(self.open_question)

    async def agents(self) -> None:
        from quarterdeck.tui.agents.screen import AgentsScreen

        await self._deck.app.push_screen(AgentsScreen(self._deck))

    async def board(self) -> None:
        from quarterdeck.tui.board.screen import BoardScreen

        await self._deck.app.push_screen(BoardScreen(self._deck))

    async def boundaries(self) -> None:
        from quarterdeck.tui.boundaries import open_boundaries

        await open_boundaries(self._deck)

    async def set_going(
        self, command: commands.Call[Task], done: Callable[[Task], object] = lambda task: None
    ) -> None:
        from quarterdeck.tui.boundaries import set_going

        await set_going(self._deck, command, done)

    async def routes(self) -> None:
        from quarterdeck.tui.routes.screen import RoutesScreen

        await self._deck.app.push_screen(RoutesScreen(self._deck))

    async def schedules(self) -> None:
        from quarterdeck.tui.schedules.screen import SchedulesScreen

        await self._deck.app.push_screen(SchedulesScreen(self._deck))

    async def rate(self) -> None:
        from quarterdeck.tui.routes.dialogs import ask_for_rating

        await ask_for_rating(self._deck, self._task)

    async def settings(self) -> None:
        from quarterdeck.tui.settings.screen import SettingsScreen

        await self._deck.app.push_screen(SettingsScreen(self._deck))

    async def doctor(self) -> None:
        from quarterdeck.tui.agents.doctor import open_doctor

        await open_doctor(self._deck)

    async def help(self) -> None:
        from quarterdeck.tui.dialogs.commands import help_menu

        await self._deck.open(help_menu(self._deck))

    async def palette(self) -> None:
        from quarterdeck.tui.dialogs.commands import palette

        await self._deck.open(palette(self._deck, self.show))

    @property
    def _task(self) -> Task:
        assert self._deck.queue.selected
        return self._deck.queue.selected

    @property
    def _approval(self) -> Approval:
        assert self._deck.approvals.selected
        return self._deck.approvals.selected

    def show(self, task_id: int) -> None:
        self._deck.queue.select(task_id)
        self._deck.run.open(Tab.PACKAGES)
        self._deck.go_to(self._deck.queue)

    def _close_form(self) -> None:
        from quarterdeck.tui.dialogs.ask import Ask

        if isinstance(form := self._deck.app.screen, Ask):
            form.sent()

    async def _answer(self, question: Approval) -> None:
        title = f"Answer task {question.task} (question {question.id})"
        answer = partial(self._decide, question, True)
        await self.ask(title, request_lines(question), "Your answer", answer, question.options)

    async def _decide(
        self, approval: Approval, allow: bool, words: str, for_task: bool = False
    ) -> None:
        deck = self._deck
        await self._call(commands.Answer(approval.id, allow, words, for_task))
        if deck.pane is deck.approvals and not self._mirror.approvals.keys() - {approval.id}:
            deck.go_to(deck.queue)

    async def ask(
        self,
        title: str,
        about: Sequence[Line],
        prompt: str,
        send: Callable[[str], Awaitable[None]],
        options: Sequence[str] = (),
    ) -> None:
        from quarterdeck.tui.dialogs.ask import Ask

        await self._deck.open(Ask(title, about, prompt, options, send, self._deck.draft(title)))

    async def confirm(
        self,
        question: str,
        effect: str | Sequence[Line],
        verb: str,
        work: Callable[[], Awaitable[object]],
    ) -> None:
        from quarterdeck.tui.dialogs.sheets import Sheet

        about = list(paragraphs(effect)) if isinstance(effect, str) else effect
        await self._deck.open(Sheet(question, about, verb, partial(self.start, work)))

    def start(self, work: Callable[[], Awaitable[object]]) -> None:
        in_background(self._deck, partial(self._reporting, work))

    async def _reporting(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except QuarterdeckError as error:
            self._deck.say(error.message, problem=True)
