"""Starting, steering, reading and delivering tasks."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from quarterdeck.model import abilities, batch
from quarterdeck.model.order import why_not_move
from quarterdeck.model.takeover import why_not_take_over
from quarterdeck.model.task import Task
from quarterdeck.tui.actions.base import (
    PANES,
    READING,
    TASKS,
    Action,
    WhyNot,
    live,
    of_task,
    selected,
)
from quarterdeck.tui.keymap import key
from quarterdeck.tui.panes.run import Tab

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


def _why_no_diff(task: Task) -> str | None:
    return None if task.started_at else f"task {task.id} has not started"


def _why_not_rate(task: Task) -> str | None:
    return _why_no_diff(task) if task.status.ended else f"task {task.id} has not ended"


def _why_no_review(task: Task) -> str | None:
    if task.read_only:
        return f"task {task.id} only read, so it changed nothing"
    return _why_no_diff(task)


def _why_no_question(deck: "Deck") -> str | None:
    reason = None if deck.verbs.open_question else "this task has no open question"
    return live(deck) or selected(deck) or reason


def _why_no_log_search(deck: "Deck") -> str | None:
    return (
        live(deck)
        or selected(deck)
        or (None if deck.run.tab is Tab.LOG else f"{key('log')} opens the log")
    )


def _of_marked(verb: batch.Verb) -> WhyNot:
    """With marks, it is enough that it applies to one of them."""
    why_not = batch.WHY_NOT[verb]

    def check(deck: "Deck") -> str | None:
        if not (marked := deck.queue.marked):
            return of_task(why_not)(deck)
        return live(deck) or (why_not(marked[0]) if all(map(why_not, marked)) else None)

    return check


def _counted(verb: batch.Verb) -> Callable[["Deck"], str]:
    def label(deck: "Deck") -> str:
        number = sum(not batch.WHY_NOT[verb](task) for task in deck.queue.marked)
        return f"{verb} {number}" if number else verb

    return label


# Laid out by hand, to read as a table.
# fmt: off
STEERING = (
    Action("new", ("n",), "new", "Start a new task",
           lambda d: d.verbs.new_task(), live, PANES, READING),
    Action("land", ("l",), _counted("land"), "Land the task's result, or those of the marked tasks",
           lambda d: d.verbs.land(), _of_marked("land"), READING, READING),
    Action("continue", ("c",), "answer", "Answer the task's open question",
           lambda d: d.verbs.answer_question(), _why_no_question, TASKS, TASKS),
    Action("search_log", ("/",), "search", "Search the task's whole log",
           lambda d: d.talk.search_log(), _why_no_log_search, ("run",), ("run",), gives_way=True),
    Action("retry", ("R",), _counted("retry"), "Run what the task, or each marked, left unfinished",
           lambda d: d.verbs.retry(), _of_marked("retry"), READING, TASKS),
    Action("reroute", ("E",), "retry elsewhere", "Give what is unfinished to another agent",
           lambda d: d.verbs.reroute(), of_task(abilities.why_not_retry), TASKS),
    Action("review", ("r",), "review", "Review the task's changes, and comment on lines",
           lambda d: d.verbs.delivery.review(), of_task(_why_no_review), TASKS, TASKS),
    Action("undo", ("u",), "undo", "Undo the task's landing with a commit that reverts it",
           lambda d: d.verbs.delivery.undo(), of_task(abilities.why_not_undo), TASKS, TASKS,
           danger=True),
    Action("rework", ("w",), "rework", "Send the task back with your feedback",
           lambda d: d.verbs.rework(), of_task(abilities.why_not_rework), READING, TASKS),
    Action("take_over", ("i",), "take over", "Take over a stopped task, in its agent's interface",
           lambda d: d.terminal_verbs.open_worktree(take_over=True), of_task(why_not_take_over),
           PANES, TASKS),
    Action("diff", ("d",), "diff", "Read the task's diff",
           lambda d: d.verbs.read(Tab.DIFF), of_task(_why_no_diff), READING, TASKS),
    Action("message", ("m",), "message", "Send the task's agent a message, at work or finished",
           lambda d: d.talk.message(), of_task(lambda task: None), READING, (*TASKS, "approvals")),
    Action("interrupt", ("s",), "stop turn", "Stop the agent's turn; the task waits for a message",
           lambda d: d.talk.interrupt(), of_task(abilities.why_not_interrupt), TASKS, ("run",)),
    Action("cancel", ("x",), _counted("cancel"), "Cancel the task, or the marked tasks",
           lambda d: d.verbs.cancel(), _of_marked("cancel"), TASKS, TASKS, danger=True),
    Action("raise", ("K",), "sooner", "Move the queued task up",
           lambda d: d.verbs.move("up"), of_task(why_not_move), TASKS, ("queue",)),
    Action("lower", ("J",), "later", "Move the queued task down",
           lambda d: d.verbs.move("down"), of_task(why_not_move), TASKS, ("queue",)),
    Action("first", ("^",), "first", "Move the queued task to the top",
           lambda d: d.verbs.move("top"), of_task(why_not_move), TASKS, ("queue",)),
)

FOLLOWING = (
    Action("open", ("enter",), "open", "Open the task, or what it waits for",
           lambda d: d.verbs.open_task(), selected, ("queue",), ("queue",)),
    Action("log", ("o",), "log", "Read the task's log",
           lambda d: d.verbs.read(Tab.LOG), selected, READING),
    Action("checks", ("v",), "checks", "Read the task's checks and their output",
           lambda d: d.verbs.read(Tab.CHECKS), selected, READING),
    Action("land_into", ("L",), "land into", "Land on another branch, or keep the commits",
           lambda d: d.verbs.delivery.land_with_options(), of_task(abilities.why_not_land),
           READING),
    Action("pull_request", ("P",), "pull request", "Push the task's branch and open a pull request",
           lambda d: d.verbs.delivery.pull_request(), of_task(abilities.why_not_land), READING),
    Action("rate", ("*",), "rate", "Rate the task's result, for the router",
           lambda d: d.verbs.rate(), of_task(_why_not_rate), TASKS),
)

QUEUEING = (
    Action("filter", ("/",), "search", "Search all tasks: their text, status, agent and project",
           lambda d: d.verbs.filter(), panes=READING, footer=("queue",)),
    Action("pause", ("p",), lambda d: "resume" if d.mirror.paused else "pause",
           "Pause or resume the queue; running work goes on",
           lambda d: d.verbs.toggle_pause(), live, footer=("queue",)),
    Action("priority", ("=",), "priority", "Set the priority of the task, or of the marked tasks",
           lambda d: d.verbs.prioritise(), _of_marked("prioritise"), TASKS),
    Action("mark_task", ("space",), "mark", "Mark the task, to cancel, retry or land several",
           lambda d: d.queue.toggle_mark(), selected, ("queue",), ("queue",), gives_way=True),
    Action("mark_all", ("%",), "mark all", "Mark every task that is listed, or none",
           lambda d: d.queue.toggle_all(), selected, ("queue",)),
    Action("absence", ("~",), "while away", "List the tasks that ended while you were away",
           lambda d: d.absence.list_tasks(), lambda d: d.absence.why_not_list(), PANES),
)
# fmt: on
