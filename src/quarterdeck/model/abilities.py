"""Why an action does not apply to a task, or None if it does.

The daemon refuses with these words, and the screen greys the action out with them.
"""

from collections.abc import Callable

from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task


def require(why_not: Callable[[Task], str | None], task: Task) -> None:
    if problem := why_not(task):
        raise Refused("not_now", f"{problem[0].upper()}{problem[1:]}.")


def why_not_cancel(task: Task) -> str | None:
    return f"task {task.id} has already ended ({task.word})" if task.status.ended else None


def why_not_retry(task: Task) -> str | None:
    if task.status is Status.SUCCEEDED:
        return f"task {task.id} has nothing unfinished; rework gives it feedback"
    if task.continued_by:
        return f"task {task.continued_by} goes on with task {task.id}'s conversation"
    if not (task.status.ended or task.parked or task.resting):
        return f"task {task.id} has not ended ({task.word})"
    return None


def why_not_rework(task: Task) -> str | None:
    if task.landed:
        return f"task {task.id} has landed; a message to it starts a new task"
    if task.continued_by:
        return f"task {task.continued_by} goes on with task {task.id}'s conversation"
    return None if task.status.ended else f"task {task.id} has not ended ({task.word})"


def in_a_turn(package: Package) -> bool:
    return package.status in (Status.RUNNING, Status.FIXING) or package.reason is Reason.APPROVAL


def why_not_interrupt(task: Task) -> str | None:
    if any(map(in_a_turn, task.packages)):
        return None
    return f"no agent of task {task.id} is at work ({task.word})"


def why_not_recheck(task: Task) -> str | None:
    if not task.parked and (problem := why_not_rework(task)):
        return problem
    if task.read_only or not any(package.commit for package in task.parked or task.packages):
        return f"task {task.id} has no work to check"
    return None


def why_not_land(task: Task) -> str | None:
    if task.landed:
        return f"task {task.id} has already landed"
    if task.in_place or task.read_only:
        how = "only read" if task.read_only else "worked in place"
        return f"task {task.id} {how}, so it has no branch"
    if task.status is not Status.SUCCEEDED:
        earlier = f"; its earlier result is on {task.branch}" if task.branch else ""
        return f"task {task.id} has not succeeded ({task.word}){earlier}"
    return None


def why_not_undo(task: Task) -> str | None:
    return None if task.landed else f"task {task.id} is not landed ({task.word})"


def why_not_discard(task: Task) -> str | None:
    if task.in_place or not any(package.workspace for package in task.packages):
        return f"task {task.id} has no worktree"
    return None if task.status.ended else f"task {task.id} has not ended ({task.word})"
