"""The engine's working copy of its records. Every change goes through `save`."""

import asyncio
import itertools
import os
import re
from collections.abc import Awaitable
from pathlib import Path

from quarterdeck.engine.feed import Feed
from quarterdeck.engine.learning import Learning
from quarterdeck.engine.ledger import Totals
from quarterdeck.engine.steps import Steps
from quarterdeck.model.approval import Approval
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import Allowance, LedgerEntry, Raise
from quarterdeck.model.plan import Plan
from quarterdeck.model.routing import Experience, Rating
from quarterdeck.model.task import Task
from quarterdeck.store.database import Database
from quarterdeck.store.logs import Logs
from quarterdeck.store.routing import Forgotten
from quarterdeck.store.rows import Confirmed, Paused, Storable
from quarterdeck.system.paths import Home
from quarterdeck.system.scrub import FOREIGN, scrubbed

RECENT_TASKS = 200
_SPARE_TASKS = 100
_TASK_ID = re.compile(r"[0-9]{1,9}(?=[.-])")


class State:
    """Holds every unfinished task, those they wait for, and the recent ones."""

    def __init__(self, database: Database, feed: Feed, logs: Logs, learning: Learning) -> None:
        self.database, self.feed, self.logs, self.learning = database, feed, logs, learning
        self.tasks: dict[int, Task] = {}
        self.unfinished: dict[int, Task] = {}
        self.approvals: dict[int, Approval] = {}  # those that wait
        self.paused = False
        self.steps = Steps()
        self.totals = Totals({})
        self.limits = feed.limits
        self.last_task_id = 0
        self.approval_ids = itertools.count(1)
        self._plans: dict[int, Plan] = {}
        self._pruning: set[int] = set()
        self._trim_at = _SPARE_TASKS

    @classmethod
    async def load(cls, home: Home) -> "State":
        logs = Path(home.folder("logs"))
        database = await Database.open(Path(home.database))
        days = await database.ledger.days()
        feed = Feed(Totals(days))
        state = cls(database, feed, Logs(logs, feed.log_grew), Learning(home.state))
        state.totals = Totals(days)
        state.totals.payers = await database.ledger.payers()
        records: list[Storable] = [
            *await database.ledger.raises(),
            *await database.unfinished_tasks(),
            *await database.newest_tasks(RECENT_TASKS),
            *await database.waiting_approvals(),
            *await database.allowances(),
            *await database.learnt(),
            Paused(await database.paused()),
        ]
        state._apply(records)
        feed.publish(records)
        state.approval_ids = itertools.count(await database.last_id("approvals") + 1)
        state.last_task_id = max(await database.last_id("tasks"), _last_id_in_files(home))
        for task in list(state.unfinished.values()):
            await state.find_with_predecessors(task.id)
        return state

    def save(self, *records: Storable) -> Awaitable[None]:
        """The engine sees the change at once. Clients, and whoever awaits, once it is durable."""
        # Briefs and requests for permission stay whole in memory. The database scrubs those too.
        records = tuple(scrubbed(r, FOREIGN) if isinstance(r, Task) else r for r in records)
        written = self.database.write(records)
        self._apply(records)

        def publish(_: object) -> None:
            if not written.exception():
                self.feed.publish(records)
                self._trim()

        written.add_done_callback(publish)
        return asyncio.shield(written)

    async def forget(self, task_ids: list[int]) -> None:
        self._pruning.update(task_ids)
        try:
            await self.database.forget(task_ids)
        finally:
            self._pruning.clear()
        for task_id in task_ids:
            self._drop(task_id)
        self.feed.start_over()

    async def find(self, task_id: int) -> Task:
        if task_id not in self.tasks or task_id in self._pruning:
            if not (task := await self.database.task(task_id)) or task_id in self._pruning:
                raise Refused("unknown_task", f"There is no task {task_id}. See `qd list`.")
            self.feed.tasks.setdefault(task_id, task)
            self.tasks.setdefault(task_id, task)
        return self.tasks[task_id]

    async def find_with_predecessors(self, task_id: int) -> Task:
        for earlier in (await self.find(task_id)).after:
            await self.find(earlier)
        return await self.find(task_id)

    async def shown(self, task_id: int) -> Task:
        """The task as clients may see it."""
        await self.find(task_id)
        if task_id not in self.feed.tasks:
            await self.database.flushed()
        return self.feed.tasks[task_id]

    async def plan(self, task_id: int) -> Plan:
        return self._plans.get(task_id) or await self.database.plan(task_id)

    def _apply(self, records: tuple[Storable, ...] | list[Storable]) -> None:
        for record in records:
            match record:
                case Task():
                    self.tasks[record.id] = self.unfinished[record.id] = record
                    self.last_task_id = max(self.last_task_id, record.id)
                    if record.status.ended:
                        del self.unfinished[record.id]
                case Confirmed():
                    self._plans[record.task] = record.plan
                case Approval():
                    self.approvals[record.id] = record
                    if record.outcome:
                        del self.approvals[record.id]
                case Allowance():
                    self.limits.apply(record)
                case LedgerEntry():
                    self.totals.add(record)
                case Raise():
                    self.totals.raised[record.period] += record.nano
                case Experience() | Rating() | Forgotten():
                    self.learning.apply(record)
                case Paused():
                    self.paused = record.value

    def _drop(self, task_id: int) -> None:
        self.tasks.pop(task_id, None)
        self.feed.tasks.pop(task_id, None)
        self._plans.pop(task_id, None)

    def _trim(self) -> None:
        """Forget old tasks, so that memory stays flat however long the daemon runs."""
        if len(self.tasks) < self._trim_at or not self.database.settled:
            return
        needed = {earlier for task in self.unfinished.values() for earlier in task.after}
        for task_id in self.tasks.keys() - self.unfinished.keys() - needed:
            if task_id <= self.last_task_id - RECENT_TASKS:
                self._drop(task_id)
        self._trim_at = len(self.tasks) + _SPARE_TASKS


def _last_id_in_files(home: Home) -> int:
    """With an older database, or a new one, a task must not take the worktree of a namesake."""
    names = (name for kind in ("logs", "worktrees") for name in os.listdir(home.folder(kind)))
    return max((int(found[0]) for name in names if (found := _TASK_ID.match(name))), default=0)
