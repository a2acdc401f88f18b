"""How a task's state follows from its packages. Pure functions."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from quarterdeck.model.plan import PackagePlan, Plan
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import CheckResult, Package, Task

_MOST_TELLING = (Status.NEEDS_USER, Status.FIXING, Status.RUNNING, Status.VERIFYING, Status.QUEUED)


def new_task(task_id: int, plan: Plan) -> Task:
    return Task(
        id=task_id,
        title=plan.title,
        project=plan.request.project,
        created_at=time.time(),
        packages=tuple(_new_package(package, plan) for package in plan.packages),
        race=plan.race,
        priority=plan.request.priority,
        after=tuple(dict.fromkeys(plan.request.after)),
        target=plan.target,
        land_into=plan.target if plan.request.land else None,
        catch_ups_left=plan.rounds,
        keep_commits=plan.request.keep_commits,
        in_place=plan.request.in_place,
        read_only=plan.request.read_only,
        scripted=any(package.route.scripted for package in plan.packages),
    )


def _new_package(package: PackagePlan, plan: Plan) -> Package:
    return Package(
        package.id,
        package.route.agent,
        package.after,
        package.role,
        package.read_only or plan.request.read_only,
        package.checklist,
        rounds_left=plan.rounds,
        model=package.route.model,
    )


def ready(task: Task) -> Iterator[Package]:
    """Not while anything that it builds on, however indirectly, is being worked on again."""
    done: set[str] = set()
    for package in task.packages:
        if done.issuperset(package.after):
            if package.status is Status.SUCCEEDED:
                done.add(package.id)
            elif package.status is Status.QUEUED and package.reason is not Reason.NODE_WAIT:
                yield package


def had_processes(task: Task) -> bool:
    at_work = any(package.at_work for package in task.packages)
    return task.status.working or task.reason is Reason.NODE_WAIT or at_work


def awaiting_login(task: Task) -> list[str]:
    return [package.id for package in task.parked if package.reason is Reason.LOGIN_REQUIRED]


def agent_status(package: Package) -> Status:
    return Status.FIXING if package.feedback else Status.RUNNING


def updated(task: Task, package: Package) -> Task:
    """The task with this package in it. Once all have ended it is `verifying`, until concluded."""
    task = task.with_package(package)
    if task.reason is Reason.UNCONFIRMED:
        return task
    if any(map(_has_failed, task.packages)):
        task = _block_dependants(task)
    for status in _MOST_TELLING:
        if telling := next((p for p in task.packages if p.status is status), None):
            message = _message(task, telling)
            return replace(task, status=status, reason=telling.reason, message=message)
    return replace(task, status=Status.VERIFYING, reason=None, message="")


def halted(package: Package, halt: Halt) -> Package:
    return replace(
        package, status=halt.status, reason=halt.reason, message=halt.message, ended_at=time.time()
    )


def ended(task: Task, halt: Halt) -> Task:
    """The task, and each package of it that had not ended, stopped for that cause."""
    return replace(
        task,
        packages=tuple(p if p.status.ended else halted(p, halt) for p in task.packages),
        status=halt.status,
        reason=halt.reason,
        message=halt.message,
        waived=(),
        ended_at=time.time(),
    )


def failure(task: Task) -> Halt | None:
    """Why a task whose packages have all ended did not succeed."""
    for package in task.counted:  # in dependency order, so a cause comes before what it blocks
        if package.status is not Status.SUCCEEDED:
            return Halt(package.reason, _message(task, package), package.status)
    return None


def queued(package: Package) -> Package:
    """With nothing left of why it had stopped."""
    return replace(package, status=Status.QUEUED, reason=None, message="", ended_at=None)


def requeued(task: Task, rounds: int) -> Task:
    """Every unfinished package in the queue again, with fresh rework rounds."""
    packages = tuple(
        package
        if package.status is Status.SUCCEEDED or task.winner not in (None, package.id)
        else replace(queued(package), rounds_left=rounds)
        for package in task.packages
    )
    return replace(
        task,
        packages=packages,
        status=Status.QUEUED,
        reason=None,
        message="",
        result=None,
        checked=False,
        checks=(),
        flags=(),
        landing=None,
        ended_at=None,
    )


def without_output(results: tuple[CheckResult, ...]) -> tuple[CheckResult, ...]:
    return tuple(replace(result, output="") for result in results)


def _message(task: Task, package: Package) -> str:
    named = len(task.packages) > 1 and package.message
    return f"{package.id}: {package.message}" if named else package.message


def _has_failed(package: Package) -> bool:
    return package.status is not Status.SUCCEEDED and package.status.ended


def _block_dependants(task: Task) -> Task:
    causes: dict[str, str] = {}  # for each package that cannot be built on, the one at fault
    packages = []
    for package in task.packages:
        cause = next((causes[name] for name in package.after if name in causes), None)
        if cause and package.status is Status.QUEUED:
            message = f"Blocked by {cause}, which did not succeed."
            package = halted(package, Halt(Reason.BLOCKED, message))
        if cause or _has_failed(package):
            causes[package.id] = cause or package.id
        packages.append(package)
    return replace(task, packages=tuple(packages))
