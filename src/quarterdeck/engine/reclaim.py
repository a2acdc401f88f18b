"""The room that workspaces take, and getting it back without losing work."""

import asyncio
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.model.disk import DiskUse, WorktreeUse
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package, Task
from quarterdeck.system.files import size_on_disk
from quarterdeck.workspace.worktree import Worktree, forget_missing, remove_unused


async def release_worktrees(run: TaskRun) -> None:
    """A worktree that cannot be made safe to remove, or has a terminal in it, is kept."""
    for package in run.task.packages:
        if run.task.in_place or not package.workspace or run.context.occupied(package.workspace):
            continue
        try:
            with run.step("Removing its worktree"):
                await _release(run, package)
        except (QuarterdeckError, OSError):
            logging.getLogger(__name__).exception("Cannot remove %s", package.workspace)


async def _release(run: TaskRun, package: Package) -> None:
    commit = package.commit
    if isinstance(worktree := await run.workspace(package), Worktree) and commit:
        worktree.recover()
        edits, littered = await run.preserve(package, worktree), worktree.littered
        await worktree.retire(commit, run.context.spares)
        if package.status is not Status.SUCCEEDED and not (package.awaits_checks or littered):
            commit = edits or commit  # a retry goes on from the agent's unfinished work
    else:
        await forget_missing(await run.repository(), run.context.home.folder("worktrees"))
    package = replace(run.task.package(package.id), workspace=None, prepared=None, commit=commit)
    await run.context.state.save(run.task.with_package(package))


async def tidy_after_crash(run: TaskRun) -> None:
    """Of worktrees that were being made or removed, nothing stays. No agent had been in them."""
    if run.task.in_place or run.plan.nowhere:
        return
    for package in run.task.packages:
        if package.at_work and not package.workspace:
            await remove_unused(Path(run.folder("worktrees", package.id)))
    with suppress(QuarterdeckError):  # the repository may be gone
        await forget_missing(await run.repository(), run.context.home.folder("worktrees"))


async def tasks_with_worktrees(context: Context) -> list[Task]:
    names = os.listdir(context.home.folder("worktrees"))
    numbers = {int(number) for name in names if (number := name.partition("-")[0]).isdigit()}
    tasks = []
    for task_id in sorted(numbers):
        with suppress(Refused):  # it is newer than a backup that was restored
            tasks.append(await context.state.find(task_id))
    for task in tasks:  # a follow-up works in the folder of the task that it continues
        if task.continued_by and task.continued_by not in numbers:
            tasks.append(await context.state.find(task.continued_by))
    return tasks


async def disk_use(context: Context, floor: int) -> DiskUse:
    tasks, cache = await tasks_with_worktrees(context), context.home.folder("cache")

    def measure() -> DiskUse:
        return DiskUse(
            worktrees=tuple(
                WorktreeUse(t.id, p.id, t.title, t.word, size_on_disk(p.workspace), t.landed)
                for t in tasks
                for p in t.packages
                if p.workspace and not t.in_place
            ),
            spare_bytes=size_on_disk(str(context.spares.folder)),
            cache_bytes=size_on_disk(cache),
            free_bytes=shutil.disk_usage(context.home.state).free,
            floor_bytes=floor,
        )

    return await asyncio.to_thread(measure)
