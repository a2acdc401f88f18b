"""The queue's search: at once among the tasks in hand, then in the daemon's index of them all."""

import asyncio
import re
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

from textual.dom import DOMNode

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.search import UNSPACED, Filter
from quarterdeck.model.task import Task
from quarterdeck.protocol.queue_commands import FindTasks
from quarterdeck.tui.mirror import Mirror
from quarterdeck.tui.work import in_background

PAGE = 200
TYPING_SECONDS = 0.05


class Finder:
    def __init__(
        self, owner: DOMNode, mirror: Mirror, word: Callable[[Task], str], found: Callable[[], None]
    ) -> None:
        self._owner, self._mirror, self._word, self._found = owner, mirror, word, found
        self._asked = ("", 0)  # the query, and of which snapshot
        self._rows: dict[int, tuple[Task, str]] = {}
        self._before: int | None = None  # where the next page starts
        self.excerpts: dict[int, str] = {}  # of those that match by more than their row
        self.busy = False
        self.problem = ""

    @property
    def has_more(self) -> bool:
        return self._before is not None

    def matching(self, query: str, ids: Iterable[int]) -> list[int]:
        """Call it with an empty query too, which ends the search."""
        if (asked := (query.strip(), self._mirror.snapshots)) != self._asked:
            # While a word is being finished, the last answer stays until the next one comes.
            refined = asked[0] and self._asked[0] and query.startswith(self._asked[0])
            self._asked, self._before, self.problem = asked, None, ""
            self.excerpts = self.excerpts if refined else {}
            self._ask(None)
        if not (words := query.casefold().split()):
            self._rows.clear()
            return list(ids)
        tasks = self._mirror.tasks
        return [i for i in ids if i in self.excerpts or self._in_row(words, tasks[i])]

    def more(self) -> None:
        if self.has_more and not self.busy:
            self._ask(self._before)

    def _ask(self, before: int | None) -> None:
        self._owner.workers.cancel_group(self._owner, "find")
        self.busy = bool(self._asked[0]) and self._mirror.live
        if self.busy:
            in_background(self._owner, partial(self._read, self._asked[0], before), "find")

    async def _read(self, query: str, before: int | None) -> None:
        await asyncio.sleep(TYPING_SECONDS)
        try:
            page = await self._mirror.client.call(FindTasks(Filter(query), PAGE, before))
        except QuarterdeckError as error:
            page, self.problem = [], error.message
        self.busy, self._before = False, page[-1].task.id if len(page) == PAGE else None
        # One that matches by its row is judged by that, so it leaves when its status changes.
        words = query.casefold().split()
        new = {each.task.id: each.excerpt for each in page if not self._in_row(words, each.task)}
        self.excerpts = self.excerpts | new if before else new
        self._mirror.learn((each.task for each in page), strays=True)
        self._found()

    def _in_row(self, words: list[str], task: Task) -> bool:
        known = self._rows.get(task.id)
        if not known or known[0] is not task:
            agents = " ".join(package.agent for package in task.packages)
            state = f"{task.word} {self._word(task)} {'delegated' * task.delegated}"
            row = f"{task.id} {task.title} {state} {agents} {task.project.rpartition('/')[2]}"
            known = self._rows[task.id] = task, row.casefold()
        return all(word in known[1] and _beginning(word).search(known[1]) for word in words)


@lru_cache(maxsize=64)
def _beginning(word: str) -> re.Pattern[str]:
    """As in the index: `api` is not in `rapid`, but scripts without spaces match anywhere."""
    starts = word[0].isalnum() and not re.match(UNSPACED, word)
    return re.compile(rf"(?:(?<![^\W_])|(?<={UNSPACED}))" * starts + re.escape(word))
