"""Forgetting old tasks. Unlanded work is never touched, and neither is the ledger."""

import asyncio
import itertools
import logging
import os
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from pathlib import Path

from quarterdeck.engine import landed_branches
from quarterdeck.engine.reclaim import tasks_with_worktrees
from quarterdeck.engine.run import Context
from quarterdeck.model.disk import PRUNING
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task
from quarterdeck.model.text import count
from quarterdeck.store.retention import stale_task_logs, trim_daemon_log

PAGE = 500
LOOK_SECONDS = 6 * 3600


class Pruner:
    def __init__(self, context: Context) -> None:
        self._context, self._state = context, context.state
        self._lock = asyncio.Lock()

    async def forever(self) -> None:
        while True:
            settings = self._context.settings()
            try:
                if settings.keep_history_days:
                    await self.prune(settings.keep_history_days)
                if settings.keep_logs_days:
                    await self._expire_logs(settings.keep_logs_days)
            except (QuarterdeckError, OSError):
                logging.getLogger(__name__).exception("Cannot prune")
            await asyncio.sleep(LOOK_SECONDS)

    async def prune(self, days: float, dry_run: bool = False) -> list[int]:
        async with self._lock:
            state, before = self._state, time.time() - days * 86400
            needed = {task.id for task in await tasks_with_worktrees(self._context)}
            old: dict[int, list[int]] = {}  # with those that each needs
            used: set[str] = set()
            landed: list[Task] = []
            async for task in self._newest_first():
                if task.id not in needed and _is_history(task, before):
                    old[task.id] = _earlier(task)
                    landed += [task] * landed_branches.is_spent(task)
                else:
                    needed.update(_earlier(task))
                    used.update(_files(task))
            if not dry_run:  # once a task is forgotten, nothing knows its branch for ours
                with state.steps.step(PRUNING, "Deleting landed branches"):
                    await landed_branches.delete(self._context, landed, dict(os.environ))
            # Nothing is awaited from here to the write, and meanwhile a task may have moved on.
            asked_about = {approval.task for approval in state.approvals.values()}
            for task in state.tasks.values():
                if task.id in asked_about or not _is_history(task, before):
                    needed.update((task.id, *_earlier(task)))
            for task_id in [*old]:
                if task_id in needed:
                    needed.update(old.pop(task_id))
            kept = (task for task in state.tasks.values() if task.id not in old)
            used.update(name for task in kept for name in _files(task))
            gone = sorted(old)
            if not dry_run:
                if gone:
                    with state.steps.step(PRUNING, f"Forgetting {count(len(gone), 'task')}"):
                        await state.forget(gone)
                with state.steps.step(PRUNING, "Removing their logs"):
                    await asyncio.to_thread(self._remove_files, set(gone), used, before)
                trim_daemon_log(self._context.home.daemon_log, before)
                await state.database.forget_board(before)
            return gone

    async def _expire_logs(self, days: int) -> None:
        """Also those of tasks that stay, once they have ended."""
        home, state, before = self._context.home, self._state, time.time() - days * 86400
        trim_daemon_log(home.daemon_log, before)
        note = f"The log was removed after {count(days, 'day')}, as `keep_logs_days` says."
        async with self._lock:
            for task in await asyncio.to_thread(stale_task_logs, home.folder("logs"), before):
                if task not in state.unfinished:
                    state.logs.replace_with(task, note)
                await asyncio.sleep(0)

    async def _newest_first(self) -> AsyncIterator[Task]:
        database, before = self._state.database, None
        await database.flushed()
        for read in itertools.count(0, PAGE):
            with self._state.steps.step(PRUNING, f"Looking through the tasks ({read:,} so far)"):
                if not (page := await database.newest_tasks(PAGE, before)):
                    return
            before = page[-1].id
            for task in page:
                yield task

    def _remove_files(self, gone: set[int], used: set[str], before: float) -> None:
        home, names = self._context.home, set(map(str, gone))
        for folder, after_id in (("logs", "."), ("briefs", "-"), ("reports", ".")):
            for file in Path(home.folder(folder)).iterdir():
                if file.name.partition(after_id)[0] in names:
                    file.unlink(missing_ok=True)
        for folder in ("attachments", "conversations", "reports"):  # files of no one task
            for file in Path(home.folder(folder)).iterdir():
                with suppress(FileNotFoundError):
                    if file.name not in used and file.stat().st_mtime < before:
                        file.unlink()


def _is_history(task: Task, before: float) -> bool:
    if not task.status.ended or task.held or (task.ended_at or task.created_at) >= before:
        return False
    if task.in_place:  # its work is in the user's own folder
        return True
    if any(package.workspace for package in task.packages):
        return False
    changed = task.changed_files or any(p.commit != p.start for p in task.packages)
    return task.landed or task.read_only or not changed


def _earlier(task: Task) -> list[int]:
    return [*task.after, *filter(None, [task.continues])]


def _files(task: Task) -> Iterator[str]:
    attached = (*task.attachments, *(each for m in task.messages for each in m.attachments))
    yield from (Path(attachment.path).name for attachment in attached)
    yield from (package.session for package in task.packages if package.session)
