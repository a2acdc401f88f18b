"""The main screen's actions on a task's result. What they run is imported on first use."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from quarterdeck.model import abilities
from quarterdeck.model.task import Task
from quarterdeck.tui.actions import READING, TASKS, Action, WhyNot

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck
    from quarterdeck.tui.delivery.verbs import Delivery


def delivery(deck: "Deck") -> "Delivery":
    from quarterdeck.tui.delivery.verbs import Delivery

    return Delivery(deck)


def _live(deck: "Deck") -> str | None:
    return "there is no daemon; S starts it" if deck.mirror.lost else None


def _task(why_not: Callable[[Task], str | None]) -> WhyNot:
    def check(deck: "Deck") -> str | None:
        task = deck.queue.selected
        return _live(deck) or (why_not(task) if task else "no task is selected")

    return check


def _why_no_review(task: Task) -> str | None:
    if task.read_only:
        return f"task {task.id} only read, so it changed nothing"
    return None if task.started_at else f"task {task.id} has not started"


# fmt: off
DELIVERY_ACTIONS = (
    Action("review", ("r",), "review", "Review the task's changes, and comment on lines",
           lambda d: delivery(d).review(), _task(_why_no_review), TASKS, TASKS),
    Action("land_options", ("L",), "land as", "Land on another branch, or keep the commits",
           lambda d: delivery(d).land_with_options(), _task(abilities.why_not_land), READING),
    Action("undo", ("u",), "undo", "Undo the task's landing with a commit that reverts it",
           lambda d: delivery(d).undo(), _task(abilities.why_not_undo), TASKS, TASKS, danger=True),
    Action("pull_request", ("P",), "pull request", "Push the task's branch and open a pull request",
           lambda d: delivery(d).pull_request(), _task(abilities.why_not_land), READING),
    Action("verify", ("V",), "verify", "Run the checks on the project or the task, with no agent",
           lambda d: delivery(d).verify(), _live, READING),
    Action("init", ("I",), "init", "Write the project's settings, quarterdeck.toml",
           lambda d: delivery(d).init_project(), _live, READING),
    Action("disk", ("U",), "disk", "See the disk use of worktrees, and reclaim it",
           lambda d: delivery(d).disk(), _live, READING),
)
# fmt: on
