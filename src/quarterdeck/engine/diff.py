"""A task's work so far, committed or not."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec.structs import replace

from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package


async def diff(run: TaskRun) -> AsyncGenerator[str, None]:
    if commits := await span(run):
        async with aclosing((await run.repository()).diff(*commits)) as pieces:
            async for piece in pieces:
                yield piece


async def span(run: TaskRun) -> tuple[str, str] | None:
    """The commits before and after the task's work so far. None until it has started."""
    task = run.task
    if task.base is None or task.read_only:
        return None
    newest = task.result
    if newest is None:
        last = task.packages[-1]
        started = [last] if last.holds_all else [p for p in task.packages if p.commit]
        packages = [await _as_it_stands(run, package) for package in started]
        newest, _ = await merge_packages(run, task.base, packages)
    return task.base, newest


async def _as_it_stands(run: TaskRun, package: Package) -> Package:
    if package.merge_in:
        return replace(package, commit=package.merge_in)
    # While checks or set-up run, what differs from the commit is theirs and not the agent's.
    if package.status is Status.SUCCEEDED or package.awaits_checks or not package.prepared:
        return package
    if not package.commit or not (worktree := await run.workspace(package)):
        return package
    tree = await worktree.current_tree()
    return replace(
        package, commit=await worktree.repository.commit(tree, [package.commit], "Draft")
    )
