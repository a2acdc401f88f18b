"""Putting work together away from any working folder."""

from collections.abc import Sequence

from quarterdeck.engine.run import TaskRun
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import CheckResult, Package, Task
from quarterdeck.workspace.repository import Repository


async def task_base(run: TaskRun) -> str:
    """The plan's base, with the work of every task that this one comes after."""
    async with run.starting:
        if run.task.base:
            return run.task.base
        base, repository = run.plan.base, await run.repository()
        for earlier in await predecessors(run):
            if earlier.read_only:
                continue
            if earlier.landing and earlier.landed:
                if await repository.contains(base, earlier.landing.commit):
                    continue
                if await repository.contains(earlier.landing.commit, base):
                    base = earlier.landing.commit
                    continue
            if not earlier.base or not earlier.result:
                raise Halt(
                    Reason.BLOCKED, f"Task {earlier.id} has no result yet. Retry once it has."
                )
            merge = await repository.apply(earlier.base, earlier.result, base)
            if merge.conflicts:
                raise Halt(
                    Reason.CONFLICT,
                    f"The work of task {earlier.id} conflicts with what this task starts from, in "
                    f"{', '.join(merge.conflicts[:10])}. Land it, then submit this task again.",
                )
            base = await repository.commit(merge.tree, [base], earlier.title)
        run.update(base=base)
        return base


async def predecessors(run: TaskRun) -> list[Task]:
    """All that the task comes after, directly or not, oldest first."""
    found: dict[int, Task] = {}
    pending = list(run.task.after)
    while pending:
        if (task_id := pending.pop()) not in found:
            found[task_id] = await run.context.state.find(task_id)
            pending += found[task_id].after
    return [found[task_id] for task_id in sorted(found)]


async def merge_packages(
    run: TaskRun, base: str, packages: Sequence[Package]
) -> tuple[str, tuple[str, ...]]:
    """One commit with all their work, and the files in which that left conflict markers."""
    repository = await run.repository()
    # Not by the graph: a package may have gone on after those that depend on it had started.
    commits = await repository.tips([p.commit for p in packages if p.commit and not p.read_only])
    merged = commits[0] if commits else base
    conflicts: dict[str, None] = {}
    for commit in commits[1:]:
        merge = await repository.merge(merged, commit)
        merged = await repository.commit(merge.tree, [merged, commit], "Merge packages")
        conflicts |= dict.fromkeys(merge.conflicts)
    return merged, tuple(conflicts)


async def unresolved_conflicts(
    repository: Repository, package: Package, by_operator: bool
) -> CheckResult | None:
    """A binary or deleted file conflicts with no markers, and git has silently kept one side.

    So an agent must have touched each file. The operator may decide to leave one as it is.
    """
    if not package.conflicts:
        return None
    assert package.commit and package.merged
    detail = "conflict markers remain"
    files = await repository.with_markers(package.commit, package.conflicts)
    if not files and not by_operator:
        touched = await repository.changed_files(package.merged, package.commit)
        files = [name for name in package.conflicts if name not in touched]
        detail = "one side of a conflict was dropped unseen; a recheck by the operator accepts that"
    if not files:
        return None
    return CheckResult("merge", "fail", command="merge", detail=detail, output="\n".join(files))
