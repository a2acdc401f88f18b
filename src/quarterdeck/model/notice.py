"""What is worth telling an operator who is not looking. It holds none of a request's text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from quarterdeck.model.approval import Approval
from quarterdeck.model.record import Record
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import one_line


class Notice(Record, frozen=True):
    event: Literal["approval", "task_end"]
    task: int
    text: str
    approval: int | None = None


class Herald:
    """Tells of each item and each ending once. What it is first shown is no news."""

    def __init__(self) -> None:
        self._last_approval, self._last_end, self._primed = 0, 0.0, False

    def news(self, tasks: Mapping[int, Task], approvals: Iterable[Approval]) -> list[Notice]:
        items = [item for item in approvals if item.id > self._last_approval]
        ends = [(at, t) for t in tasks.values() if (at := t.ended_at or 0) > self._last_end]
        self._last_approval = max((item.id for item in items), default=self._last_approval)
        self._last_end = max((at for at, _ in ends), default=self._last_end)
        primed, self._primed = self._primed, True
        notices = [
            Notice("approval", item.task, f"Task {item.task}: {item.headline}", item.id)
            for item in items
            if not item.outcome
        ]
        asking = {notice.task for notice in notices}
        notices += [
            Notice("task_end", task.id, _ending(task))
            for _, task in ends
            if task.status.ended and task.status is not Status.CANCELLED and task.id not in asking
        ]
        return notices if primed else []


def wanted(notices: Iterable[Notice], task_end: bool) -> list[Notice]:
    return [notice for notice in notices if task_end or notice.event == "approval"]


def digest(notices: Sequence[Notice]) -> str:
    """One line. What waits comes before what has ended."""
    first = min(notices, key=lambda notice: notice.event != "approval")
    return one_line(first.text, 160) + (f" (and {len(notices) - 1} more)" if notices[1:] else "")


def _ending(task: Task) -> str:
    outcome = "landed" if task.landed else task.status.value.replace("_", " ")
    return f"Task {task.id} {outcome}: {task.title}"
