"""Search a task's whole log as you type, and go to a line of it."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.log import LogHit
from quarterdeck.model.task import Task
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.message_commands import SearchLog
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.work import in_background


class LogSearch(Menu):
    verb = "go there"

    def __init__(
        self, client: Client, task: Task, go_to: Callable[[LogHit, str], Awaitable[None]]
    ) -> None:
        super().__init__(f"Search the log of task {task.id}", self._found, searches=True)
        self._client, self._subject, self._go_to = client, task, go_to
        self._answered: tuple[str, Sequence[Entry]] = ("", ())

    def _found(self, query: str) -> Sequence[Entry]:
        answered = query == self._answered[0]
        self.nothing = "Nothing matches." if answered else "Searching…"
        if not query:
            self.nothing = "Type some words. The newest lines come first."
        elif not answered:
            in_background(self, partial(self._ask, query), "search")
        return self._answered[1] if answered else ()

    async def _ask(self, query: str) -> None:
        try:
            hits = await self._client.call(SearchLog(self._subject.id, query))
        except QuarterdeckError as error:
            self.refuse(error.message)
            return
        team = len(self._subject.packages) > 1
        entries = [
            Entry(hit.package * team, hit.line, partial(self._go_to, hit, query)) for hit in hits
        ]
        self._answered = query, entries
        self.search(self.query_typed)
