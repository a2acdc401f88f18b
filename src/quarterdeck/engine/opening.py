"""Getting a package's workspace ready for its next round, wherever the last one stopped."""

from quarterdeck.engine import prompts, reviewing
from quarterdeck.engine.merging import merge_packages, task_base
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.status import Halt, Reason
from quarterdeck.workspace.base import Workspace
from quarterdeck.workspace.folder import Folder
from quarterdeck.workspace.worktree import Worktree


async def open_workspace(run: TaskRun, name: str) -> Workspace:
    if run.plan.request.in_place:
        return await _folder(run, name)
    package = run.task.package(name)
    if isinstance(worktree := await run.workspace(package), Worktree):
        if run.context.occupied(worktree.path) and not package.by_hand:
            advice = "Close it, then retry."
            raise Halt(Reason.INSTANCE_BUSY, f"A terminal is open in its worktree. {advice}")
        worktree.recover()
        # A merge replaces the files, and checks that a crash cut short may have written here.
        littered = package.awaits_checks or (worktree.littered and not package.by_hand)
        if target := package.merge_in or (littered and package.commit):
            await run.preserve(package, worktree)
            await worktree.reset(target)
            _take_merge(run, name)
        worktree.forget_test()
        return worktree
    if package.workspace:
        run.log(name, "note", "The worktree is gone: starting again from its last commit.")
        await run.update_package(name, workspace=None, prepared=None)
    if package.start is None:
        await _choose_start(run, name)
    _take_merge(run, name)
    commit = run.task.package(name).commit
    assert commit
    await run.context.state.database.flushed()  # or a crash leaves a worktree of no task at work
    worktree = await run.new_worktree(name, commit, package.folder)
    run.update_package(name, workspace=worktree.path)
    return worktree


async def _folder(run: TaskRun, name: str) -> Folder:
    folder = Folder(await run.repository(), run.plan.root, run.ref(name))
    if run.task.base is None:
        base = await folder.baseline()
        run.update(base=base)
        run.update_package(name, workspace=folder.path, start=base, commit=base)
    return folder


def _take_merge(run: TaskRun, name: str) -> None:
    if commit := run.task.package(name).merge_in:
        run.update_package(name, commit=commit, merged=commit, merge_in=None, prepared=None)


async def _choose_start(run: TaskRun, name: str) -> None:
    """Its dependencies' work, merged. Where that conflicts, this package's agent resolves it."""
    start, conflicts = await _earlier_work(run, name)
    told = prompts.resolve(conflicts, "The work of earlier parts") if conflicts else ""
    feedback = f"{run.task.package(name).feedback}\n\n{told}".strip()
    run.update_package(
        name, start=start, commit=start, merged=start, conflicts=conflicts, feedback=feedback
    )


async def bring_up_to_date(run: TaskRun, name: str) -> bool:
    """A reader is given the earlier work as it now is. False if that must first be resolved."""
    earlier = run.task.before(run.task.package(name))
    start, conflicts = await _earlier_work(run, name)
    if run.task.before(run.task.package(name)) != earlier:
        return False  # some of it was sent back meanwhile, perhaps with another reader's conflicts
    if conflicts:
        run.log(name, "note", f"What it is to read conflicts in {', '.join(conflicts[:10])}.")
        reviewing.send_conflicts(run, run.task.package(name), start, conflicts)
    elif start != run.task.package(name).commit:
        run.update_package(name, start=start, merge_in=start)
    return not conflicts


async def _earlier_work(run: TaskRun, name: str) -> tuple[str, tuple[str, ...]]:
    base = await task_base(run)
    return await merge_packages(run, base, run.task.before(run.task.package(name)))
