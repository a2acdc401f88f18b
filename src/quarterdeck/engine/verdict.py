"""Checking a merged commit that no package has tested, and sending it back if it fails."""

import shlex
import time
from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.checks.declare import joined
from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import judging, progress
from quarterdeck.engine.judging import Results
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Attempt, Task


async def verify(run: TaskRun, name: str, commit: str, base: str) -> Results:
    """The task's checks on that commit. They run only if its tree has not passed them already."""
    last, state = run.task.mender, run.context.state
    # A package that holds all the work was judged by its own checks too, and still is.
    whole = run.task.is_whole(last)
    checks = joined(run.plan.checks, run.plan.package(last.id).checks if whole else ())
    if not checks:
        return ()
    tree = await (await run.repository()).tree_of(commit)
    attempts = await state.database.attempts(run.id)
    for attempt in attempts:
        if attempt.tree == tree and (known := _passes(attempt, checks)):
            return known

    number = 1 + sum(attempt.package == name for attempt in attempts)
    attempt = Attempt(
        run.id, name, number, None, time.time(), parent=base, commit=commit, tree=tree
    )
    run.update(message="Checking the merged result")
    run.log(name, "note", "Checking the merged result.")
    async with Site.borrow(run, name, commit) as site:
        site.require_programs(checks)
        results = await judging.compare(site, checks, await site.run_checks(checks, commit), base)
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
        run.task.mender,
        status=Status.QUEUED,
        holds_all=True,
        merge_in=merged,
        conflicts=conflicts,
        feedback=feedback,
    )
    return progress.requeued(run.task.with_package(package), run.plan.rounds)


def _passes(attempt: Attempt, checks: Sequence[Check]) -> Results:
    """The attempt's results for these checks, if it ran them all and none stands in the way."""
    by_command, results = {result.command: result for result in attempt.checks}, []
    for check in checks:
        if not (result := by_command.get(shlex.join(check.argv))):
            return ()
        if result.status != "pass" and not (check.optional or (check.derived and result.optional)):
            return ()
        results.append(result)
    return tuple(results)
