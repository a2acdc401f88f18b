"""What there is to review of a task, and where its files are."""

import os
from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.errors import Refused
from quarterdeck.model.log import LogPage
from quarterdeck.model.review import Scope, Span
from quarterdeck.model.status import Status
from quarterdeck.model.task import COMBINED, LANDING, Attempt, Package
from quarterdeck.store.logs import PAGE_BYTES, Logs


async def work_so_far(run: TaskRun) -> Span | None:
    """Committed or not. None until the task has started."""
    task = run.task
    if task.base is None or task.read_only:
        return None
    newest = task.result
    if newest is None:
        started = [package for package in task.counted if package.commit]
        if task.mender.holds_all or task.race:  # rivals are compared, never merged
            started = [task.mender] if task.mender.holds_all else started[:1]
        packages = [await _as_it_stands(run, package) for package in started]
        newest, _ = await merge_packages(run, task.base, packages)
    return Span(task.base, newest)


async def scopes(run: TaskRun) -> list[Scope]:
    if not (whole := await work_so_far(run)):
        return []
    attempts = await _own_attempts(run)
    rounds = [
        Scope(Span(a.parent, a.commit), a.number, a.package, a.findings.flags, a.findings.warnings)
        for a in attempts
        if a.parent and a.commit
    ]
    latest = [attempt.findings for attempt in _latest(attempts).values()]
    flags = run.task.flags if run.task.result else [f for each in latest for f in each.flags]
    warnings = dict.fromkeys(warning for each in latest for warning in each.warnings)
    parts = [
        Scope(Span(start, a.commit), None, a.package, a.findings.flags, a.findings.warnings)
        for a in _latest(attempts).values()
        if run.task.packages[1:] and a.commit and (start := run.task.package(a.package).start)
    ]
    everything = Scope(whole, None, None, tuple(dict.fromkeys(flags)), tuple(warnings))
    undecided = run.task.race and not run.task.winner
    return [*([] if undecided and parts else [everything]), *parts, *rounds]


async def locate(run: TaskRun, path: str, package_id: str | None) -> str:
    """In the named package's worktree, else in that of the last package to change the file."""
    latest = _latest(await _own_attempts(run))

    def changed_it(package: Package) -> bool:
        attempt = latest.get(package.id)
        return bool(attempt and any(each.path == path for each in attempt.findings.changes))

    packages = [each for each in reversed(run.task.packages) if package_id in (None, each.id)]
    package = max(packages, key=changed_it, default=None)
    if not package or not package.workspace or not os.path.isdir(package.workspace):
        message = f"Task {run.id} has no worktree now, so there is no file to edit."
        raise Refused("no_worktree", message)
    top = os.path.realpath(package.workspace)
    found = os.path.realpath(os.path.join(top, path))
    if not found.startswith(top + os.sep):
        raise Refused("outside_worktree", f"{path} leads out of the worktree, to {found}.")
    if not os.path.isfile(found):
        raise Refused("no_file", f"{path} is not a file in the worktree of task {run.id}.")
    return found


def log_before(logs: Logs, task_id: int, end: int) -> LogPage:
    """Only a read that counts from the end finds an entry's start. It may run on past `end`."""
    size = logs.read(task_id, -1).end
    end = min(end, size)
    page = logs.read(task_id, end - size - PAGE_BYTES)
    following = logs.read(task_id, end).entries[:1] if page.end > end else ()
    entries = takewhile(lambda entry: entry not in following, page.entries)
    return LogPage(tuple(entries), page.start, end)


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


async def _own_attempts(run: TaskRun) -> list[Attempt]:
    attempts = await run.context.state.database.attempts(run.id)
    return [attempt for attempt in attempts if attempt.package not in (COMBINED, LANDING)]


def _latest(attempts: Sequence[Attempt]) -> dict[str, Attempt]:
    return {attempt.package: attempt for attempt in attempts if attempt.commit}
