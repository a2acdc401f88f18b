"""Concluding a task whose packages have all passed: one checked commit, on a branch."""

import re

from msgspec.structs import replace

from quarterdeck.checks.run import checked, passed, summary
from quarterdeck.engine import progress, prompts
from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.verdict import sent_back, verify
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import COMBINED, CheckResult


async def conclude(run: TaskRun) -> None:
    """Give the task its result, or put it back in the queue with a merge to mend."""
    last = run.task.packages[-1]
    if len(run.task.packages) == 1 or last.holds_all:
        assert last.commit
        await _publish(run, last.commit, last.checks)
        return
    assert run.task.base
    repository = await run.repository()
    merged, conflicts = await merge_packages(run, run.task.base, run.task.packages)
    await repository.set_ref(run.ref(COMBINED), merged)
    if conflicts:
        reason, problem = Reason.CONFLICT, f"The packages conflict in {', '.join(conflicts[:10])}"
        feedback = prompts.resolve(conflicts, "The work on the other parts of the task")
    else:
        results = await verify(run, COMBINED, merged, await repository.tree_of(merged))
        if passed(results):
            await _publish(run, merged, progress.without_output(results))
            return
        reason, problem = Reason.CHECKS_FAILED, f"With all packages merged, {summary(results)}"
        lead = "The other parts of the task are now in your files, and together they fail."
        feedback = prompts.repair(results, lead)
    run.log(COMBINED, "fail", f"{problem}. It goes to package {last.id}.")
    task = sent_back(run, merged, conflicts, feedback)
    mender = replace(task.packages[-1], rounds_left=max(0, run.plan.rounds - 1))
    run.context.state.save(task.with_package(mender))
    if not run.plan.rounds:
        raise Halt(reason, f"{problem}. Retry has an agent mend it.", Status.NEEDS_ATTENTION)


async def _publish(run: TaskRun, commit: str, checks: tuple[CheckResult, ...]) -> None:
    task, repository = run.task, await run.repository()
    assert task.base
    changed = await repository.changed_files(task.base, commit)
    slug = "-".join(re.findall(r"\w+", task.title.lower()))[:40].rstrip("-")
    branch = await repository.publish(f"qd/{task.id}-{slug or 'task'}", commit, task.branch)
    run.log(task.packages[-1].id, "pass", f"Result on {branch}: {summary(checks)}.")
    run.update(
        result=commit, branch=branch, changed_files=changed, checks=checks, checked=checked(checks)
    )
