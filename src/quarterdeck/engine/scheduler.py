"""Deciding what starts next. Events wake it; it never polls."""

import asyncio
import os
import shutil
import time
from collections.abc import Callable
from itertools import islice

import psutil
from msgspec.structs import replace

from quarterdeck.config.settings import Settings
from quarterdeck.engine import cooldown, progress
from quarterdeck.engine.budget_gate import BudgetGate
from quarterdeck.engine.budgets import Budgets
from quarterdeck.engine.crew import Crew
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.state import State
from quarterdeck.model.order import urgency
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task

DISK_SECONDS = 5
REST_SECONDS = 60
MEMORY_PER_PACKAGE = 400 * 1024 * 1024  # an agent and its tools


class Scheduler:
    def __init__(
        self, state: State, folder: str, settings: Callable[[], Settings], budgets: Budgets
    ) -> None:
        self._gate = BudgetGate(budgets, self.wake)
        self._state, self._folder, self._settings = state, folder, settings
        self._disk_watch: asyncio.TimerHandle | None = None
        self.crews: dict[int, Crew] = {}  # of the tasks for which we hold a caller's environment
        self._busy: set[Crew] = set()
        self._alarm: asyncio.TimerHandle | None = None
        self.holds: Callable[[Task], bool] = lambda task: False  # by its schedule
        self._woken = False
        self._closed = False

    def enlist(self, run: TaskRun) -> Crew:
        crew = self.crews[run.id] = Crew(run, lambda: self._changed(crew))
        self._busy.add(crew)
        self.wake()
        return crew

    def wake(self) -> None:
        if not self._woken:
            self._woken = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    async def close(self, halt: Halt) -> None:
        """Stop what runs. What only waits stays in the queue for the next daemon."""
        self._closed = True
        busy = [crew for crew in self.crews.values() if crew.jobs or crew.stopping]
        for crew in busy:
            crew.halt(halt)
        await asyncio.gather(*(crew.closed() for crew in busy))

    def hold_or_release(self, task: Task) -> Task:
        """A task whose predecessor did not succeed needs the operator, until that is retried."""
        if not task.after or task.base or task.reason not in (None, Reason.BLOCKED):
            return task
        if task.status not in (Status.QUEUED, Status.NEEDS_USER):
            return task
        waits = [self._state.tasks[earlier] for earlier in task.after]
        waits = [earlier for earlier in waits if earlier.status is not Status.SUCCEEDED]
        for earlier in waits:
            if earlier.status.ended or earlier.reason is Reason.BLOCKED:
                state = earlier.word if earlier.status.ended else "blocked"
                message = f"Blocked by task {earlier.id} ({state}). Retry that, or cancel this."
                return replace(
                    task, status=Status.NEEDS_USER, reason=Reason.BLOCKED, message=message
                )
        message = f"Waits for task {waits[0].id}" if waits else ""
        return replace(task, status=Status.QUEUED, reason=None, message=message)

    def _changed(self, crew: Crew) -> None:
        if self.crews.get(crew.run.id) is crew and crew.run.id not in self._state.unfinished:
            del self.crews[crew.run.id]
        self.wake()

    def _dispatch(self) -> None:
        self._woken = False
        if self._closed:
            return
        for task in sorted((t for t in self._state.unfinished.values() if t.after), key=_age):
            if (changed := self.hold_or_release(task)) != task:
                self._state.save(changed)
        self._busy = {crew for crew in self._busy if crew.jobs}
        asking = (t for t in self._state.unfinished.values() if t.status is Status.NEEDS_USER)
        crews = filter(None, (self.crews.get(task.id) for task in asking))
        self._gate.release(crew.run for crew in crews if not crew.stopping)
        if self._state.paused or (free := self._free_slots()) <= 0 or self._disk_is_full():
            return
        fit_here = self._fit_in_memory()
        for task in sorted(self._state.unfinished.values(), key=urgency):
            if not (crew := self.crews.get(task.id)):
                continue
            here = not crew.run.plan.launcher
            if (room := min(free, fit_here) if here else free) <= 0:
                continue
            if crew.stopping or self._waits(task) or self._shares_folder(crew):
                continue
            had = len(crew.jobs)
            if not crew.jobs and all(package.status.ended for package in task.packages):
                crew.advance()
                room -= len(crew.jobs)
            startable = (p for p in progress.ready(task) if not self._rests(crew.run, p))
            paid_for = (p for p in startable if self._gate.admits(crew.run, p))
            for package in islice(paid_for, max(room, 0)):
                crew.start_package(package)
            free -= (started := len(crew.jobs) - had)
            fit_here -= started * here
            self._busy.add(crew)
            if not free:
                return

    def _rests(self, run: TaskRun, package: Package) -> bool:
        if not (until := cooldown.wait_for(run, package)):
            return False
        loop = asyncio.get_running_loop()
        # The loop's clock stands still while a laptop sleeps.
        due = loop.time() + min(until - time.time(), REST_SECONDS)
        if not self._alarm or not loop.time() < self._alarm.when() <= due:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = loop.call_at(due, self.wake)
        return True

    def _waits(self, task: Task) -> bool:
        statuses = (self._state.tasks[earlier].status for earlier in task.after)
        follows = not task.base and any(status is not Status.SUCCEEDED for status in statuses)
        return follows or bool(task.unconfirmed) or self.holds(task)

    def _shares_folder(self, crew: Crew) -> bool:
        """Tasks that work in place take turns."""
        plan = crew.run.plan
        others = (other.run.plan for other in self._busy if other is not crew and other.jobs)
        return plan.request.in_place and any(
            other.request.in_place
            and os.path.commonpath([plan.root, other.root]) in (plan.root, other.root)
            for other in others
        )

    def _disk_is_full(self) -> bool:
        """Says so on each queued task. No event tells of freed space, so then it looks again."""
        floor, disk = self._settings().min_free_mb, shutil.disk_usage(self._folder)
        full = disk.free < floor << 20
        if not full and not self._disk_watch:
            return False
        message = f"Waits for disk space: under {floor:,} MB is free. `qd gc` reclaims some."
        queued = [task for task in self._state.unfinished.values() if task.status is Status.QUEUED]
        for task in queued:
            if full and task.reason is None:
                self._state.save(replace(task, reason=Reason.DISK_FULL, message=message))
            elif not full and task.reason is Reason.DISK_FULL:
                self._state.save(replace(task, reason=None, message=""))
        if self._disk_watch:
            self._disk_watch.cancel()
        loop = asyncio.get_running_loop()
        self._disk_watch = loop.call_later(DISK_SECONDS, self.wake) if full and queued else None
        return full

    def _free_slots(self) -> int:
        return self._settings().concurrency - sum(len(crew.jobs) for crew in self._busy)

    def _fit_in_memory(self) -> int:
        """Further packages on this machine. Those on nodes take none of its memory."""
        running = any(crew.jobs and not crew.run.plan.launcher for crew in self._busy)
        return max(psutil.virtual_memory().available // MEMORY_PER_PACKAGE, 0 if running else 1)


def _age(task: Task) -> int:
    return task.id
