"""The ways in which an ended task goes back into the queue. Each returns the task to be saved."""

from collections.abc import Mapping

from msgspec.structs import replace

from quarterdeck.engine import mail, progress
from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.run import TaskRun
from quarterdeck.model import abilities
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task


def retried(task: Task, rounds: int) -> Task:
    return replace(progress.requeued(mail.tried_again(task), rounds), catch_ups_left=rounds)


def rerouted(task: Task, routes: Mapping[str, Route]) -> Task:
    """Each goes on from its files. Only a change of payer alone keeps the conversation."""
    for name, route in routes.items():
        package = replace(task.package(name), route=route)
        if (package.agent, package.model) != (route.agent, route.model):
            package = replace(package, agent=route.agent, model=route.model, reported_models=())
            package = replace(package, session=None, session_nano=0)
            leg = replace(package.leg, spent_before=package.spend, judged=False)
            package = replace(package, leg=leg)
        task = task.with_package(package)
    return task


async def reworked(run: TaskRun, text: str) -> Task:
    """Feedback goes to the first package that failed, else to the last with all the work."""
    abilities.require(abilities.why_not_rework, task := run.task)
    failed = [package for package in task.counted if package.status is not Status.SUCCEEDED]
    writers = [package for package in failed if task.read_only or not package.read_only]
    package = writers[0] if writers else task.mender
    if tip := await _operators_commit(run):
        package = replace(package, holds_all=True, merge_in=tip)
    elif not failed and not task.read_only and not task.is_whole(package):
        assert task.base
        merged = task.result or (await merge_packages(run, task.base, task.packages))[0]
        package = replace(package, holds_all=True, merge_in=merged)
    package = replace(
        reopened(task, package, run.plan.rounds),
        feedback=f"{package.feedback}\n\n{text}".strip(),
        remarks=(*package.remarks, text),
    )
    changed = progress.requeued(task.with_package(package), run.plan.rounds)
    return _unless_changed(run, task, changed, land=run.plan.request.land)


def followed_up(run: TaskRun, task: Task, package: Package) -> Task:
    """An ended task with a message in it. Whatever else is unfinished runs too."""
    task = task.with_package(reopened(task, package, run.plan.rounds))
    task = progress.requeued(with_final_merge(task, package), run.plan.rounds)
    return task if run.plan.request.land else replace(task, land_into=None)


def reopened_meanwhile(task: Task, package: Package, rounds: int) -> Task:
    """While the rest runs. What it had blocked waits for it again."""
    for blocked in [each for each in task.packages if each.reason is Reason.BLOCKED]:
        task = task.with_package(reopened(task, blocked, rounds))
    return with_final_merge(progress.updated(task, reopened(task, package, rounds)), package)


def reopened(task: Task, package: Package, rounds: int) -> Package:
    """Ready for another turn of its agent."""
    if package.awaits_checks and not task.in_place:  # drop what the interrupted checks wrote
        package = replace(package, merge_in=package.commit)
    return replace(progress.queued(package), rounds_left=rounds, awaits_checks=False, by_hand=False)


def with_final_merge(task: Task, changing: Package) -> Task:
    """Once another package changes again, the last no longer holds all the work."""
    last = task.mender
    return task if last.id == changing.id else task.with_package(replace(last, holds_all=False))


async def rechecked(run: TaskRun) -> Task:
    """The operator's edits, in a worktree or on the branch, are judged and never sent back."""
    abilities.require(abilities.why_not_recheck, task := run.task)
    tip = await _operators_commit(run)
    packages = [
        replace(
            package,
            status=Status.QUEUED,
            reason=None,
            message="",
            by_hand=True,
            awaits_checks=False,
            rounds_left=0,
        )
        if package.commit and task.winner in (None, package.id)
        else package  # it never started, and only a retry starts agents
        for package in task.packages
    ]
    changed = replace(progress.requeued(task, 0), packages=tuple(packages))
    changed = changed.with_package(replace(changed.mender, holds_all=bool(tip), merge_in=tip))
    return _unless_changed(run, task, changed, land=False)


async def _operators_commit(run: TaskRun) -> str | None:
    """The tip of the result's branch, if the operator has moved it."""
    task = run.task
    tip = await (await run.repository()).tip(task.branch) if task.branch and task.result else None
    return None if tip == task.result else tip


def _unless_changed(run: TaskRun, before: Task, after: Task, land: bool) -> Task:
    if run.task is not before:
        raise Refused("task_changed", f"Task {run.id} changed meanwhile. Look at it again.")
    return after if land else replace(after, land_into=None)
