"""Checking a merged commit that no package has tested, and sending it back if it fails."""

import shlex
import time

from msgspec.structs import replace

from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import progress
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.workspace.worktree import Worktree


async def verify(run: TaskRun, name: str, commit: str, tree: str) -> tuple[CheckResult, ...]:
    """The task's checks on that tree. They run only if it has not passed them all already."""
    checks, state = run.plan.checks, run.context.state
    if not checks:
        return ()
    attempts = await state.database.attempts(run.id)
    commands = [shlex.join(check.argv) for check in checks]
    for attempt in attempts:
        known = {result.command: result for result in attempt.checks if result.status == "pass"}
        same = [result.command for result in attempt.checks] == commands and passed(attempt.checks)
        if attempt.tree == tree and (same or known.keys() >= set(commands)):
            return attempt.checks if same else tuple(known[command] for command in commands)

    number = 1 + sum(attempt.package == name for attempt in attempts)
    attempt = Attempt(run.id, name, number, None, time.time(), commit=commit, tree=tree)
    run.update(message="Checking the merged result")
    run.log(name, "note", "Checking the merged result.")
    path = run.folder("worktrees", name.strip("()") + ".check")
    worktree = await Worktree.create(await run.repository(), path, run.ref(name), commit)
    try:
        async with Site.open(run, name, worktree) as site:
            await site.prepare(commit)
            site.require_programs(checks)
            results = await site.judge(checks, commit)
    finally:
        await worktree.remove()
    await state.save(
        replace(
            attempt,
            checks=results,
            status=Status.SUCCEEDED if passed(results) else Status.FAILED,
            reason=None if passed(results) else Reason.CHECKS_FAILED,
            message=summary(results),
            ended_at=time.time(),
        )
    )
    return results


def sent_back(run: TaskRun, merged: str, conflicts: tuple[str, ...], feedback: str) -> Task:
    """The task in the queue again, with its last package to mend the merged whole."""
    package = replace(
        run.task.packages[-1],
        status=Status.QUEUED,
        holds_all=True,
        merge_in=merged,
        conflicts=conflicts,
        feedback=feedback,
    )
    return progress.requeued(run.task.with_package(package), run.plan.rounds)
