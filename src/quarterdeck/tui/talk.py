"""What the actions do to conversations. The action table has checked that each applies."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.model.abilities import in_a_turn
from quarterdeck.model.approval import Approval
from quarterdeck.model.task import Package, Task
from quarterdeck.protocol.message_commands import Interrupt
from quarterdeck.tui.look import short_word

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


class TalkVerbs:
    def __init__(self, deck: "Deck") -> None:
        self._deck = deck

    @property
    def login(self) -> Approval | None:
        """The one in view in the approvals pane; elsewhere, the selected task's."""
        deck, task = self._deck, self._deck.queue.selected
        waiting = [a for a in deck.mirror.approvals.values() if task and a.task == task.id]
        if deck.pane is deck.approvals:
            waiting = [deck.approvals.selected] if deck.approvals.selected else []
        return next((approval for approval in waiting if approval.kind == "login"), None)

    async def message(self) -> None:
        from quarterdeck.tui.dialogs.conversation import Conversation

        task = self._task

        async def talk_to(package: str) -> None:
            await self._deck.open(Conversation(self._deck, task, package))

        await self._choose("Message which package?", task.packages, talk_to)

    async def interrupt(self) -> None:
        deck, task = self._deck, self._task

        async def stop(package: str) -> None:
            deck.verbs.start(partial(deck.mirror.client.call, Interrupt(task.id, package)))

        await self._choose("Stop whose turn?", list(filter(in_a_turn, task.packages)), stop)

    def log_in(self) -> None:
        assert self.login and self.login.agent
        self._deck.terminal_verbs.open_login(self.login.agent)

    async def search_log(self) -> None:
        from quarterdeck.tui.dialogs.log_search import LogSearch

        deck = self._deck
        await deck.open(LogSearch(deck.mirror.client, self._task, deck.run.go_to_hit))

    @property
    def _task(self) -> Task:
        assert self._deck.queue.selected
        return self._deck.queue.selected

    async def _choose(
        self, title: str, packages: Sequence[Package], use: Callable[[str], Awaitable[None]]
    ) -> None:
        from quarterdeck.tui.dialogs.menu import Entry, Menu

        entries = [
            Entry("", f"{each.id}  {short_word(each.status)}", partial(use, each.id))
            for each in packages
        ]
        if len(entries) == 1:
            await entries[0].run()
        else:
            await self._deck.open(Menu(title, lambda _: entries))
