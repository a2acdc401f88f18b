"""Landing: merge away from the checkout, check what is new, and only then move the branch."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace

from quarterdeck.checks.run import checked, passed, summary
from quarterdeck.engine import progress, prompts
from quarterdeck.engine.merging import predecessors
from quarterdeck.engine.reclaim import release_worktrees
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.verdict import sent_back, verify
from quarterdeck.model import abilities
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import LANDING, Landing, Task
from quarterdeck.model.text import plain
from quarterdeck.store.rows import Receipt
from quarterdeck.workspace.branch import advance
from quarterdeck.workspace.git import GitError
from quarterdeck.workspace.repository import Merge
from quarterdeck.workspace.worktree import Worktree

TRIES = 5  # against a branch that somebody else keeps moving

_queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


async def land(run: TaskRun, into: str) -> None:
    """Land, or put the task back in the queue to catch up, or raise why neither can be done."""
    seen = {replace(flag, line=None) for flag in run.task.seen_flags}  # a merge moves lines
    if unseen := [flag for flag in run.task.flags if replace(flag, line=None) not in seen]:
        listed = "\n".join(map(str, unseen))
        raise Halt(Reason.FLAGGED, f"It changes what judges it. Look, then land it.\n{listed}")
    await require_nothing_left_out(run)
    run.update(message=f"Landing on {into}")
    async with _turn(run, f"Merging with {into}"):
        for _ in range(TRIES):
            if await _try(run, into):
                break
        else:
            raise Halt(Reason.LANDING_BLOCKED, f"{into} keeps moving. Land again when it is still.")
    if run.task.landed:
        await release_worktrees(run)


async def reconcile(run: TaskRun) -> None:
    """After an interruption, git knows whether the branch moved."""
    landing = run.task.landing
    if landing and not landing.done:
        repository = await run.repository()
        tip = await repository.tip(landing.into)
        moved = tip and await repository.contains(tip, landing.commit)
        run.update(landing=replace(landing, done=True) if moved else None)


async def undo(run: TaskRun, command: str) -> Task:
    """Revert with a new commit. After a crash, undoing again finds nothing left to revert."""
    async with _turn(run, "Reverting its commit"):
        abilities.require(abilities.why_not_undo, run.task)
        landing, repository = run.task.landing, await run.repository()
        assert landing
        try:
            if landing.commit == landing.before:
                raise Halt(None, f"{landing.into} had the change before it landed. Revert by hand.")
            tip = await _tip(run, landing.into)
            if not await repository.contains(tip, landing.commit):
                raise Halt(None, f"{landing.into} no longer has the commit {landing.commit[:8]}.")
            merge = await repository.apply(landing.commit, landing.before, tip)
            if merge.conflicts:
                raise Halt(None, f"Later commits changed {_some(merge.conflicts)}. Revert by hand.")
            message = f'Revert "{run.task.title}"\n\nThis reverts commit {landing.commit}.'
            commit = await repository.commit_if_changed(merge.tree, tip, message)
            if not await _advance(run, landing.into, tip, commit):
                raise Halt(None, f"{landing.into} moved meanwhile. Undo again.")
        except Halt as halt:
            raise QuarterdeckError("undo_blocked", f"Not undone. {halt.message}") from None
        if run.task.branch and run.task.result and not await repository.tip(run.task.branch):
            with suppress(GitError):  # gc deleted it, and its name may be in the way by now
                await repository.git.run("branch", "--", run.task.branch, run.task.result)
        message = f"Undone on {landing.into} by {commit[:8]}"
        task = replace(run.task, landing=replace(landing, undone_by=commit), message=message)
        run.log(LANDING, "note", f"{message}.")
        await run.context.state.save(task, Receipt(command, task))
        return task


async def require_nothing_left_out(run: TaskRun) -> None:
    """The operator would take edits of their own, which were never checked, to be included."""
    task, repository = run.task, await run.repository()
    advice = f"Recheck task {task.id} to take that in"
    if task.branch and await repository.tip(task.branch) not in (task.result, None):
        raise Halt(Reason.LANDING_BLOCKED, f"{task.branch} has commits of yours. {advice}.")
    for package in (each for each in task.counted if not each.read_only):
        worktree = await run.workspace(package)
        if isinstance(worktree, Worktree) and await worktree.edits_since(package.commit or ""):
            problem = f"{worktree.path} was edited after the checks."
            raise Halt(Reason.LANDING_BLOCKED, f"{problem} {advice}, or discard its worktree (gc).")


@asynccontextmanager
async def _turn(run: TaskRun, words: str) -> AsyncIterator[None]:
    with run.step("Waiting for another landing"):
        async with _queues[run.plan.git_dir]:
            with run.step(words):
                yield


async def _tip(run: TaskRun, branch: str) -> str:
    if not (tip := await (await run.repository()).tip(branch)):
        raise Halt(Reason.LANDING_BLOCKED, f"The branch {branch} no longer exists.")
    return tip


async def _advance(run: TaskRun, branch: str, old: str, new: str) -> bool:
    floor = run.context.settings().min_free_mb
    return await advance(await run.repository(), branch, old, new, floor)


async def _try(run: TaskRun, into: str) -> bool:
    """False if the branch moved meanwhile."""
    task, repository, tip = run.task, await run.repository(), await _tip(run, into)
    assert task.base and task.result
    for earlier in await predecessors(run):
        there = earlier.landing and earlier.landed and earlier.landing.commit
        if not earlier.read_only and not (there and await repository.contains(tip, there)):
            message = f"It builds on task {earlier.id}, which is not on {into}. Land that first."
            raise Halt(Reason.LANDING_BLOCKED, message)
    merge = await repository.apply(task.base, task.result, tip)
    if merge.conflicts:
        halt = Halt(Reason.CONFLICT, f"It conflicts with {into} in {_some(merge.conflicts)}.")
        feedback = prompts.resolve(merge.conflicts, f"The branch {into}")
        await _catch_up(run, tip, merge, halt, feedback)
        return True
    parent = await repository.replay(task.base, task.result, tip) if task.keep_commits else tip
    commit = await repository.commit_if_changed(merge.tree, parent, _message(run))
    results = await verify(run, LANDING, commit, tip)
    if not passed(results):
        halt = Halt(Reason.CHECKS_FAILED, f"Merged with {into}, {summary(results)}.")
        lead = f"The branch {into} has moved on and is now in your files. Together they fail."
        await _catch_up(run, tip, merge, halt, prompts.repair(results, lead))
        return True
    await run.update(landing=Landing(into, commit, tip))
    if not await _advance(run, into, tip, commit):
        return False
    checks = progress.without_output(results) or task.checks
    run.update(
        landing=Landing(into, commit, tip, done=True), checks=checks, checked=checked(checks)
    )
    run.log(LANDING, "pass", f"Landed on {into} as {commit[:8]}.")
    return True


async def _catch_up(run: TaskRun, tip: str, merge: Merge, halt: Halt, feedback: str) -> None:
    task, repository = run.task, await run.repository()
    if not task.catch_ups_left:
        raise halt
    assert task.result
    merged = await repository.commit(merge.tree, [task.result, tip], f"Merge {task.land_into}")
    await repository.set_ref(run.ref(LANDING), merged)
    message = f"{halt.message} It goes back to the agent, and lands once it passes."
    run.log(LANDING, "fail", message)
    task = sent_back(run, merged, merge.conflicts, feedback)
    left = task.catch_ups_left - 1
    run.context.state.save(replace(task, base=tip, catch_ups_left=left, message=message))


def _some(names: tuple[str, ...]) -> str:
    return ", ".join(names[:10]) + (" and more" if names[10:] else "")


def _message(run: TaskRun) -> str:
    text, title = plain(run.plan.request.text).strip(), run.plan.title
    first, _, rest = text.partition("\n")
    return f"{title}\n\n{(rest if first.strip() == title else text).strip()[:4000]}"
