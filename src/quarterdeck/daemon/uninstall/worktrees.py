"""Removing worktrees, once whatever has not landed is on a branch of its repository."""

import os
from collections.abc import AsyncIterator
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.engine.state import State
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.removal import Removal
from quarterdeck.model.status import Halt, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.repository import Repository
from quarterdeck.workspace.spares import Spares
from quarterdeck.workspace.worktree import Worktree, forget_missing, remove_abandoned

PAGE = 1000


async def clear_worktrees(home: Home, launcher: Launcher, purge: bool, done: Removal) -> None:
    """Those of landed tasks, or with `purge` all."""
    state, git = await State.load(home), Git.of(launcher, dict(os.environ))
    try:
        async for task in _all_tasks(state):
            try:
                await _clear(home, state, git, task, purge, done)
            except (QuarterdeckError, Halt, OSError) as error:
                done.failed(f"Cannot save the work of task {task.id}: {error}")
    finally:
        await state.database.close()
    await Spares(home.folder("spares")).clear()
    await remove_abandoned(home.folder("worktrees"))
    if purge:
        for path in Path(home.folder("worktrees")).iterdir():
            done.failed(f"{path} may hold work. Move it away or delete it, and try again.")


async def _clear(
    home: Home, state: State, git: Git, task: Task, purge: bool, done: Removal
) -> None:
    about, landed = f"task {task.id}, {task.word}: {task.title}", task.landed and task.status.ended
    present = [] if task.in_place else [p for p in task.packages if _has_folder(p)]
    if not (landed or purge):
        for package in present:
            done.leaves("worktree", package.workspace, about)
        return
    if not task.status.ended:
        done.did("task", task.id, f"{task.word}: {task.title}")
    changed = [p for p in task.packages if p.commit and p.commit != p.start]
    if task.in_place or not (present or (changed and not landed)):
        return
    plan = await state.plan(task.id)
    if not os.path.isdir(plan.git_dir):  # the repository is gone, and its commits with it
        for package in present:
            done.leaves("worktree", package.workspace, f"{plan.git_dir} is gone; {about}")
        return
    repository = await Repository.open(git, plan.git_dir)
    tip = await repository.tip(task.branch) if task.branch and task.result else None
    on_branch = tip is not None and tip == task.result and task.status is Status.SUCCEEDED
    if on_branch and not landed:
        done.leaves("branch", task.branch, f"in {plan.root}, {about}")
    for package in task.packages:
        work = package.commit if package in changed and not (landed or on_branch) else None
        worktree = None
        if package.workspace and package in present:
            ref = f"refs/quarterdeck/{home.id}/{task.id}/{package.id}"
            worktree = Worktree(repository, package.workspace, ref)
            worktree.recover()
            await worktree.submodules.require_unchanged()
            work = await worktree.edits_since(package.commit or plan.base) or work
        # An attempt that changed nothing still has a commit.
        if work and await repository.changed_files(plan.base, work):
            branch = f"qd/saved-{task.id}-{package.id}-{work[:7]}"
            await repository.set_ref(f"refs/heads/{branch}", work)
            done.leaves("branch", branch, f"in {plan.root}, unlanded work of {about}")
        if worktree:
            await worktree.remove()
            task = task.with_package(replace(package, workspace=None, prepared=None))
            await state.save(task)
            done.did("worktree", package.workspace, about)
    await forget_missing(repository, home.folder("worktrees"))


def _has_folder(package: Package) -> bool:
    return os.path.isdir(package.workspace or "")


async def _all_tasks(state: State) -> AsyncIterator[Task]:
    before = None
    while page := await state.database.newest_tasks(PAGE, before):
        before = page[-1].id
        for task in page:
            yield task
