"""What clients are shown: only what is durable, and never faster than each of them reads."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date

from msgspec.structs import replace

from quarterdeck.engine.ledger import Totals
from quarterdeck.engine.limits import Limits
from quarterdeck.model.approval import Approval
from quarterdeck.model.money import Allowance, Budget, CostSummary, LedgerEntry
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Paused, Storable

MAX_BACKLOG = 2000


@dataclass(eq=False)
class Watcher:
    """The changes that one reader has not taken yet: the latest state of each record."""

    log: int | None = None  # the task whose log also wakes it
    tasks: dict[int, Task] = field(default_factory=dict)
    approvals: dict[int, Approval] = field(default_factory=dict)
    cost: bool = False
    overflowed: bool = False
    _woken: asyncio.Event = field(default_factory=asyncio.Event)

    def wake(self) -> None:
        if len(self.tasks) + len(self.approvals) > MAX_BACKLOG:
            self.clear()
            self.overflowed = True
        self._woken.set()

    async def woken(self) -> None:
        await self._woken.wait()
        self._woken.clear()

    def clear(self) -> None:
        self.tasks, self.approvals, self.cost, self.overflowed = {}, {}, False, False


class Feed:
    def __init__(self, totals: Totals) -> None:
        self.sequence = 0
        self.tasks: dict[int, Task] = {}
        self.approvals: dict[int, Approval] = {}
        self.paused = False
        self.limits = Limits()
        self.today: Callable[[], date] = date.today
        self.budgets: Callable[[], tuple[Budget, ...]] = tuple
        self._totals = totals
        self._watchers: set[Watcher] = set()

    def cost(self) -> CostSummary:
        summary = self._totals.summary(self.today())
        return replace(summary, budgets=self.budgets(), windows=self.limits.windows())

    def start_over(self) -> None:
        """Each client takes a new snapshot."""
        for watcher in self._watchers:
            watcher.overflowed = True
            watcher.wake()

    def cost_changed(self) -> None:
        self.sequence += 1
        for watcher in self._watchers:
            watcher.cost = True
            watcher.wake()

    @contextmanager
    def watch(self, log: int | None = None) -> Iterator[Watcher]:
        watcher = Watcher(log)
        self._watchers.add(watcher)
        try:
            yield watcher
        finally:
            self._watchers.discard(watcher)

    def log_grew(self, task: int) -> None:
        for watcher in self._watchers:
            if watcher.log == task:
                watcher.wake()

    def publish(self, records: Iterable[Storable]) -> None:
        tasks, approvals, cost, shown = {}, {}, False, False
        for record in records:
            match record:
                case Task():
                    self.tasks[record.id] = tasks[record.id] = record
                case Approval():
                    self.approvals[record.id] = approvals[record.id] = record
                    if record.outcome:
                        del self.approvals[record.id]
                case LedgerEntry():
                    self._totals.add(record)
                    cost = True
                case Allowance():
                    cost = True
                case Paused():
                    self.paused = record.value
                case _:
                    continue
            shown = True
        if shown:
            self.sequence += 1
            for watcher in self._watchers:
                watcher.tasks |= tasks
                watcher.approvals |= approvals
                watcher.cost |= cost
                watcher.wake()
