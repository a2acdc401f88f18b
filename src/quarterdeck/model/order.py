"""The order of the queue. The scheduler starts tasks in it, and the screen lists them in it."""

from collections.abc import Mapping
from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Task

Way = Literal["up", "down", "top", "bottom"]

SCHEDULE_WAITS = "Its schedule waits for"


def urgency(task: Task) -> tuple[int, int, int]:
    return -task.priority, task.place or task.id, task.id


def waits_for(task: Task, unfinished: Mapping[int, Task]) -> str:
    """What holds a queued task back even when there is a slot for it, in a word or two."""
    if task.status is not Status.QUEUED:
        return ""
    if not task.base and (earlier := [each for each in task.after if each in unfinished]):
        return f"after {earlier[-1]}"
    if task.reason is Reason.USAGE_LIMIT:
        return "at limit"
    return "scheduled" if task.message.startswith(SCHEDULE_WAITS) else ""


def lineup(unfinished: Mapping[int, Task]) -> list[Task]:
    """Those under way, then those that take the next free slots, then those held back."""

    def rank(task: Task) -> tuple[int, ...]:
        if not in_line(task):
            return 0, task.id
        return 1 + bool(waits_for(task, unfinished)), *urgency(task)

    return sorted(unfinished.values(), key=rank)


def in_line(task: Task) -> bool:
    return task.status is Status.QUEUED and task.reason is not Reason.NODE_WAIT


def why_not_move(task: Task) -> str | None:
    return None if in_line(task) else f"task {task.id} is not waiting for a slot ({task.word})"


def moved(task: Task, way: Way, unfinished: Mapping[int, Task]) -> list[Task]:
    """The tasks that change. It takes the priority of the one that it passes; no other's does."""
    held = waits_for(task, unfinished)
    line = sorted(filter(in_line, unfinished.values()), key=urgency)
    peers = [each for each in line if bool(waits_for(each, unfinished)) == bool(held)]
    at, forward = peers.index(task), way in ("up", "top")
    if not (passed := peers[:at][::-1] if forward else peers[at + 1 :]):
        if held and forward:
            raise Refused("not_now", f"Task {task.id} cannot start sooner ({held}).")
        return []
    other = passed[0 if way in ("up", "down") else -1]
    band = [each for each in line if each.priority == other.priority and each.id != task.id]
    band.insert(band.index(other) + (not forward), replace(task, priority=other.priority))
    # They share out the places that they had, so a task that comes later still goes last.
    changed, last = [], 0
    for each, place in zip(band, sorted(urgency(each)[1] for each in band), strict=True):
        last = max(place, last + 1)
        if each.id == task.id or last != urgency(each)[1]:
            changed.append(replace(each, place=last))
    return changed
