"""The schedules, and the one alarm that fires them."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import tzlocal
from msgspec.structs import replace

from quarterdeck.config.budget import time_zone
from quarterdeck.engine.feed import Watcher
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.schedules import firing, surroundings, timing
from quarterdeck.model.errors import Refused
from quarterdeck.model.order import SCHEDULE_WAITS
from quarterdeck.model.schedule import Schedule, ScheduleRow
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Storable
from quarterdeck.system.environment import Environment

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine

# No event tells of a clock that was set, and the loop's own stands still while a laptop sleeps.
LOOK_AGAIN_SECONDS = 60
KEPT_DONE = 20


class Timetable:
    def __init__(self, engine: "Engine", wake_queue: Callable[[], None]) -> None:
        self._engine, self._state, self._wake_queue = engine, engine.state, wake_queue
        self.clock: Callable[[], float] = time.time
        self.schedules: dict[int, Schedule] = {}
        self.last_id = 0
        self._secrets: dict[int, dict[str, str]] = {}
        self._watchers: set[Watcher] = set()
        self._alarm: asyncio.Task[None] | None = None

    async def start(self) -> None:
        self.schedules = {each.id: each for each in await self._state.database.schedules()}
        self.last_id = await self._state.database.last_schedule_id()
        self.lend({})  # runs that were queued go on with no client
        self._alarm = asyncio.create_task(self._forever())

    async def close(self) -> None:
        if self._alarm:
            self._alarm.cancel()
            await asyncio.wait([self._alarm])

    @property
    def zone(self) -> ZoneInfo:
        try:
            return time_zone(self._engine.budgets.settings.timezone) or tzlocal.get_localzone()
        except (LookupError, ValueError, OSError):
            problem = "The system's time zone cannot be told. Set `timezone` in config.toml."
            raise Refused("bad_settings", problem) from None

    def find(self, schedule_id: int) -> Schedule:
        if schedule := self.schedules.get(schedule_id):
            return schedule
        raise Refused("unknown_schedule", f"There is no schedule {schedule_id}. See `qd schedule`.")

    def lend(self, env: Environment) -> None:
        """An operator's client supplies the secrets that were lost with the last daemon."""
        for schedule in self.schedules.values():
            offered = surroundings.secrets(schedule.surroundings, env)
            self._secrets[schedule.id] = offered | self._secrets.get(schedule.id, {})
        for task_id in list(self._engine.intake.without_caller):
            if own := self.schedules.get(self._state.tasks[task_id].schedule or 0):
                self._engine.intake.lend_to(task_id, self._env(own), own.surroundings.needed)

    def remember(self, schedule: Schedule, env: Environment) -> None:
        self._secrets[schedule.id] = surroundings.secrets(schedule.surroundings, env)

    async def save(self, schedules: Sequence[Schedule], *also: Storable) -> None:
        saved = self._state.save(*schedules, *also)
        self._apply(schedules)
        await saved

    def allowed(self, run: TaskRun) -> None:
        """The operator has confirmed a changed plan, so later runs are held to that."""
        schedule = self.schedules.get(run.task.schedule or 0)
        if schedule and schedule.plan.request == run.plan.request:
            self._state.save(schedule := replace(schedule, plan=run.plan))
            self._apply([schedule])

    def holds(self, task: Task) -> bool:
        """Whether a queued run must wait for its window, or for another that was retried."""
        if task.status is not Status.QUEUED or not task.schedule:
            return False
        others = (t for t in self._runs(task.schedule) if t.id != task.id)
        other = next((t for t in others if t.status is not Status.QUEUED or t.id < task.id), None)
        why = f"task {other.id}" if other else ""
        if task.window and task.started_at is None and not self._is_open(task.window):
            why = f"the window {task.window}"
        message = f"{SCHEDULE_WAITS} {why}" if why else ""
        if message != task.message and (why or task.message.startswith(SCHEDULE_WAITS)):
            self._state.save(replace(task, message=message))
        return bool(why)

    async def run_now(self, schedule_id: int, command: str, *also: Storable) -> Task:
        schedule = self.find(schedule_id)
        self._require_no_run(schedule)
        prepared = await firing.prepare(self._engine, schedule, self._env(schedule))
        self._require_no_run(schedule)
        if self.find(schedule_id) is not schedule:
            raise Refused("not_now", f"Schedule {schedule_id} has just changed. Try again.")
        return await self._fire(schedule, prepared, "", command, *also)

    async def look(self) -> None:
        """Fire what is due."""
        for schedule_id in list(self.schedules):
            if not (schedule := self._ready(schedule_id)):
                continue
            prepared = await firing.prepare(self._engine, schedule, self._env(schedule))
            if self._ready(schedule_id) is schedule:  # an edit meanwhile brings another look
                window = schedule.when.text if schedule.when.kind == "window" else ""
                await self._fire(schedule, prepared, window, "")
        done = [each for each in self.schedules.values() if each.due is None]
        old = [each for each in done if not self._is_wanted(each)][:-KEPT_DONE]
        if old:
            await self.save([replace(each, removed=True) for each in old])

    def rows(self) -> list[ScheduleRow]:
        """Those with a run to come are first."""
        return sorted(map(self.row, self.schedules.values()), key=lambda r: r.state == "done")

    def row(self, schedule: Schedule) -> ScheduleRow:
        now, zone = self.clock(), self.zone
        last = self._state.tasks.get(schedule.last_task or 0)
        row = ScheduleRow(
            *(schedule.id, schedule.when, schedule.plan, "done", None, "done", str(zone)),
            *(schedule.runs, schedule.last_task, last.word if last else ""),
        )
        if schedule.due is None:
            return row
        if schedule.paused:
            return replace(row, state="paused", next="paused")
        due = timing.corrected(schedule.when, schedule.due, schedule.since, now, zone)
        if due <= now and (running := next(self._runs(schedule.id), None)):
            return replace(row, state="waiting", next=f"after task {running.id}")
        return replace(row, state="active", next_at=due, next=timing.shown(due, zone))

    @contextmanager
    def watch(self) -> Iterator[Watcher]:
        """It is woken by a change to any schedule or task."""
        with self._state.feed.watch() as watcher:
            self._watchers.add(watcher)
            try:
                yield watcher
            finally:
                self._watchers.discard(watcher)

    async def _forever(self) -> None:
        with self.watch() as watcher:
            while True:
                watcher.clear()
                before = self.clock()
                try:
                    await self.look()
                except Exception:  # whatever is due stays due
                    logging.getLogger(__name__).exception("The schedules could not be fired")
                    await asyncio.sleep(LOOK_AGAIN_SECONDS)
                    continue
                try:
                    async with asyncio.timeout(self._pause(before)):
                        await watcher.woken()
                except TimeoutError:
                    self._wake_queue()  # a window may have opened

    def _pause(self, looked_at: float) -> float | None:
        dues = [s.due for s in self.schedules.values() if s.due is not None and not s.paused]
        if not dues and not any(task.window for task in self._state.unfinished.values()):
            return None
        minute = (looked_at // LOOK_AGAIN_SECONDS + 1) * LOOK_AGAIN_SECONDS
        soonest = min([minute, *(due for due in dues if due > looked_at)])
        return min(max(soonest - self.clock(), 0), LOOK_AGAIN_SECONDS)

    def _ready(self, schedule_id: int) -> Schedule | None:
        schedule = self.schedules.get(schedule_id)
        if not schedule or schedule.due is None or schedule.paused:
            return None
        now, zone, when = self.clock(), self.zone, schedule.when
        due = timing.corrected(when, schedule.due, schedule.since, now, zone)
        if due > now and str(zone) != schedule.zone:
            when = timing.at(due, zone) if when.kind == "at" else when
            due = timing.next_cron(when.text, now, zone) if when.kind == "cron" else due
        if due > now and (due, str(zone)) != (schedule.due, schedule.zone):
            moved = replace(schedule, when=when, due=due, since=now, zone=str(zone))
            self._state.save(moved)
            self._apply([moved])
        return schedule if due <= now and not any(self._runs(schedule_id)) else None

    async def _fire(
        self,
        schedule: Schedule,
        prepared: firing.Prepared,
        window: str,
        command: str,
        *also: Storable,
    ) -> Task:
        now, zone, moved = self.clock(), self.zone, schedule
        if schedule.when.kind != "cron":
            moved = replace(schedule, due=None)
        elif schedule.due is not None and schedule.due <= now:
            due = timing.next_cron(schedule.when.text, now, zone)
            moved = replace(schedule, due=due, since=now, zone=str(zone))
        env = self._env(schedule)
        task, saved = firing.fire(self._engine, moved, prepared, env, window, command, *also)
        self._apply([replace(moved, runs=moved.runs + 1, last_task=task.id)])
        await saved
        return task

    def _apply(self, schedules: Sequence[Schedule]) -> None:
        for schedule in schedules:
            self.schedules[schedule.id] = schedule
            self.last_id = max(self.last_id, schedule.id)
            if schedule.removed:
                del self.schedules[schedule.id]
                self._secrets.pop(schedule.id, None)
        for watcher in self._watchers:
            watcher.wake()

    def _is_open(self, window: str) -> bool:
        with suppress(Refused):
            return timing.is_open(window, self.clock(), self.zone)
        return False

    def _is_wanted(self, done: Schedule) -> bool:
        task = done.last_task or 0
        return task in self._state.unfinished or bool(self._engine.inbox.of_task(task))

    def _env(self, schedule: Schedule) -> Environment:
        return schedule.surroundings.variables | self._secrets.get(schedule.id, {})

    def _runs(self, schedule_id: int) -> Iterator[Task]:
        return (task for task in self._state.unfinished.values() if task.schedule == schedule_id)

    def _require_no_run(self, schedule: Schedule) -> None:
        if task := next(self._runs(schedule.id), None):
            problem = f"Task {task.id} of schedule {schedule.id} has not ended ({task.word})."
            raise Refused("not_now", f"{problem} Runs do not overlap.")
