"""Landing: merge away from the checkout, check what is new, and only then move the branch."""

import asyncio
import logging
from collections import defaultdict

from msgspec.structs import replace

from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import progress, prompts
from quarterdeck.engine.merging import predecessors
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.verdict import sent_back, verify
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import LANDING, Landing
from quarterdeck.model.text import plain
from quarterdeck.workspace.branch import advance
from quarterdeck.workspace.repository import Merge

TRIES = 5  # against a branch that somebody else keeps moving

_queues: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


async def land(run: TaskRun, into: str) -> None:
    """Land, or put the task back in the queue to catch up, or raise why neither can be done."""
    for earlier in await predecessors(run):
        if not earlier.landed:
            message = f"It builds on task {earlier.id}, which has not landed. Land that first."
            raise Halt(Reason.LANDING_BLOCKED, message)
    run.update(message=f"Landing on {into}")
    async with _queues[run.plan.git_dir]:
        for _ in range(TRIES):
            if await _try(run, into):
                break
        else:
            raise Halt(Reason.LANDING_BLOCKED, f"{into} keeps moving. Land again when it is still.")
    if run.task.landed:
        await _reclaim(run)


async def reconcile(run: TaskRun) -> None:
    """After an interruption, git knows whether the branch moved."""
    landing = run.task.landing
    if landing and not landing.done:
        repository = await run.repository()
        tip = await repository.tip(landing.into)
        moved = tip and await repository.contains(tip, landing.commit)
        run.update(landing=replace(landing, done=True) if moved else None)


async def _try(run: TaskRun, into: str) -> bool:
    """False if the branch moved meanwhile."""
    task, repository = run.task, await run.repository()
    assert task.base and task.result
    if not (tip := await repository.tip(into)):
        raise Halt(Reason.LANDING_BLOCKED, f"The branch {into} no longer exists.")
    merge = await repository.apply(task.base, task.result, tip)
    if merge.conflicts:
        halt = Halt(
            Reason.CONFLICT, f"It conflicts with {into} in {', '.join(merge.conflicts[:10])}."
        )
        await _catch_up(
            run, tip, merge, halt, prompts.resolve(merge.conflicts, f"The branch {into}")
        )
        return True
    commit = tip
    if merge.tree != await repository.tree_of(tip):
        commit = await repository.commit(merge.tree, [tip], _message(run), sign=True)
    results = await verify(run, LANDING, commit, merge.tree)
    if not passed(results):
        halt = Halt(Reason.CHECKS_FAILED, f"Merged with {into}, {summary(results)}.")
        lead = f"The branch {into} has moved on and is now in your files. Together they fail."
        await _catch_up(run, tip, merge, halt, prompts.repair(results, lead))
        return True
    await run.update(landing=Landing(into, commit, tip))
    moving = asyncio.create_task(advance(repository, into, tip, commit))
    try:
        moved = await asyncio.shield(moving)
    finally:  # a cancellation must not stop git halfway through the user's files
        await asyncio.wait([moving])
    if moved:
        checks = progress.without_output(results)
        run.update(landing=Landing(into, commit, tip, done=True), checks=checks)
        run.log(LANDING, "pass", f"Landed on {into} as {commit[:8]}.")
    return moved


async def _catch_up(run: TaskRun, tip: str, merge: Merge, halt: Halt, feedback: str) -> None:
    task, repository = run.task, await run.repository()
    if not task.catch_ups_left:
        raise halt
    assert task.result
    merged = await repository.commit(merge.tree, [task.result, tip], f"Merge {task.land_into}")
    await repository.set_ref(run.ref(LANDING), merged)
    run.log(LANDING, "fail", f"{halt.message} It goes back to the agent.")
    task = sent_back(run, merged, merge.conflicts, feedback)
    run.context.state.save(replace(task, base=tip, catch_ups_left=task.catch_ups_left - 1))


async def _reclaim(run: TaskRun) -> None:
    for package in run.task.packages:
        try:
            if worktree := await run.worktree(package):
                await worktree.preserve()
                await worktree.remove()
        except (QuarterdeckError, OSError):  # the landing stands, and the folder is kept
            logging.getLogger(__name__).exception("Cannot remove %s", package.workspace)
        else:
            run.context.state.save(run.task.with_package(replace(package, workspace=None)))


def _message(run: TaskRun) -> str:
    text, title = plain(run.plan.request.text).strip(), run.plan.title
    first, _, rest = text.partition("\n")
    return f"{title}\n\n{(rest if first.strip() == title else text).strip()[:4000]}"
