"""One verb for several tasks: in which order, and what to say of how it went."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from quarterdeck.model import abilities
from quarterdeck.model.errors import QuarterdeckError, Unreachable
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import count, one_line

Verb = Literal["cancel", "retry", "land", "prioritise"]

WHY_NOT = {
    "cancel": abilities.why_not_cancel,
    "retry": abilities.why_not_retry,
    "land": abilities.why_not_land,
    "prioritise": abilities.why_not_cancel,
}
_DONE = {"cancel": "Cancelled", "retry": "Retried", "land": "Landed", "prioritise": "Prioritised"}


class Outcome(NamedTuple):
    id: int
    task: Task | None = None  # as it was afterwards
    code: str = ""  # empty if it was done
    problem: str = ""


def in_order(verb: Verb, tasks: Iterable[Task]) -> list[Task]:
    """What waits is cancelled first, or it would start in the slot of one just stopped.

    Otherwise the oldest is first, since a task can only build on an older one.
    """
    if verb == "cancel":
        return sorted(tasks, key=lambda task: (any(p.at_work for p in task.packages), -task.id))
    return sorted(tasks, key=lambda task: task.id)


def left_out(verb: Verb, task: Task) -> Outcome | None:
    try:
        abilities.require(WHY_NOT[verb], task)
    except QuarterdeckError as error:
        return refused(task.id, error)
    return None


def answered(verb: Verb, task: Task) -> Outcome:
    """A reply is not yet a success."""
    stopped = task.status is Status.CANCELLED and task.reason is not Reason.STOP_FAILED
    if {"cancel": stopped, "land": task.landed}.get(verb, True):
        return Outcome(task.id, task)
    return Outcome(task.id, task, task.reason or "not_done", task.message)


def refused(task_id: int, error: QuarterdeckError) -> Outcome:
    doubt = "Look whether it took effect. " * isinstance(error, Unreachable)
    return Outcome(task_id, None, error.code, doubt + error.message)


def not_tried(tasks: Iterable[Task]) -> list[Outcome]:
    return [Outcome(task.id, None, "not_tried", "Not tried.") for task in tasks]


def headline(verb: Verb, outcomes: Sequence[Outcome]) -> str:
    done, total = sum(not each.code for each in outcomes), count(len(outcomes), "task")
    return (
        f"{_DONE[verb]} {total}." if done == len(outcomes) else f"{_DONE[verb]} {done} of {total}."
    )


def problems(outcomes: Sequence[Outcome]) -> list[str]:
    failed = sorted((each for each in outcomes if each.code), key=lambda each: each.id)
    named = ((f"Task {each.id}", one_line(each.problem, 400)) for each in failed)
    return [words if words.startswith(f"{name} ") else f"{name}: {words}" for name, words in named]
