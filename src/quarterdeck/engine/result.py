"""Concluding a task whose packages have all passed: one checked commit, on a branch."""

import re

from msgspec.structs import replace

from quarterdeck.checks.run import checked, passed, summary
from quarterdeck.engine import progress, prompts, reviewing
from quarterdeck.engine.findings import look_over
from quarterdeck.engine.judging import Results
from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.reclaim import release_worktrees
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.verdict import sent_back, verify
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import COMBINED

NOWHERE = "(an answer)"  # stands where a result's commit would


async def conclude(run: TaskRun) -> None:
    """Give the task its result, or put it back in the queue for a review or a merge."""
    last, base = run.task.mender, run.task.base
    if run.plan.nowhere:
        run.update(result=NOWHERE)
        return
    assert base and last.commit
    if await reviewing.reopen_outdated(run):
        return
    if run.task.read_only or run.task.is_whole(last):
        await _publish(run, last.commit, last.checks)
        return
    merged, conflicts = await merge_packages(run, base, run.task.packages)
    await (await run.repository()).set_ref(run.ref(COMBINED), merged)
    results: Results = ()
    if conflicts:
        reason, problem = Reason.CONFLICT, f"The packages conflict in {', '.join(conflicts[:10])}"
        feedback = prompts.resolve(conflicts, "The work on the other parts of the task")
    else:
        results = await verify(run, COMBINED, merged, base)
        if passed(results):
            await _publish(run, merged, progress.without_output(results))
            return
        reason, problem = Reason.CHECKS_FAILED, f"With all packages merged, {summary(results)}"
        lead = "The other parts of the task are now in your files, and together they fail."
        feedback = prompts.repair(results, lead)
    run.log(COMBINED, "fail", f"{problem}. It goes to package {last.id}.")
    task = sent_back(run, merged, conflicts, feedback)
    mender = replace(
        task.mender,
        rounds_left=max(0, last.rounds_left - 1),
        checks=progress.without_output(results),
    )
    run.context.state.save(task.with_package(mender))
    if not last.rounds_left:
        raise Halt(reason, f"{problem}. Retry has an agent mend it.", Status.NEEDS_ATTENTION)


async def _publish(run: TaskRun, commit: str, checks: Results) -> None:
    task, repository = run.task, await run.repository()
    assert task.base
    if task.read_only:
        await release_worktrees(run)
        run.update(result=commit, answer=await _answer(run))
        return
    changed = await repository.changed_files(task.base, commit)
    flags, branch = (await look_over(run, task.base, commit)).flags, None
    if not task.in_place:
        slug = "-".join(re.findall(r"\w+", task.title.lower()))[:40].rstrip("-")
        name = f"qd/{task.id}-{slug or 'task'}"
        branch = await repository.publish(name, commit, task.branch, run.ref("(result)"))
    where = f"on {branch}" if branch else f"in {run.plan.root}"
    run.log(task.mender.id, "pass", f"Result {where}: {summary(checks)}.")
    run.update(
        result=commit,
        branch=branch,
        changed_files=changed,
        flags=flags,
        checks=checks,
        checked=checked(checks),
    )


async def _answer(run: TaskRun) -> str:
    """That of each package on which no other builds."""
    built_on = {name for package in run.task.packages for name in package.after}
    names = [package.id for package in run.task.counted if package.id not in built_on]
    await run.context.state.database.flushed()
    attempts = await run.context.state.database.attempts(run.id)
    said = {attempt.package: attempt.answer.strip() for attempt in attempts if attempt.answer}
    if len(names) == 1:
        return said.get(names[0], run.task.answer)
    return "\n\n".join(f"## {name}\n\n{said.get(name, '')}" for name in names)
