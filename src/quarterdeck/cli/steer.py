"""qd cancel, retry, rework, recheck, continue, priority, move, pause, resume."""

from typing import get_args

import click

from quarterdeck.cli import render, several
from quarterdeck.cli.common import ID, client, command, emit, native_again, text_argument
from quarterdeck.cli.outcome import FAILED, exit_code, print_tasks
from quarterdeck.cli.progress import progress, wait_for
from quarterdeck.model.order import Way
from quarterdeck.model.plan import Elsewhere
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, public
from quarterdeck.protocol.queue_commands import ListQueue, Move

_task = click.argument("task", type=ID, metavar="ID")
_text = click.argument("text")
_wait = click.option("--wait", is_flag=True, help="Return when it ends or needs you.")


@command("cancel")
@several.ids
@several.yes
def cancel(as_json: bool, tasks: tuple[int, ...], yes: bool) -> int:
    """Stop tasks and every process that they started. Their work is kept."""

    def stop(task: int) -> Task:
        with progress(f"Stopping task {task}"):
            return client().call(commands.Cancel(task))

    if tasks[1:]:
        return several.account("cancel", several.for_each("cancel", tasks, stop, yes), as_json)
    stopped = stop(tasks[0])
    print_tasks(as_json, [stopped])
    return FAILED if stopped.reason is Reason.STOP_FAILED else 0


@command("retry")
@several.ids
@several.yes
@_wait
@click.option("--agent", metavar="ID", help="Give it to another agent, in a new conversation.")
@click.option("--model", metavar="NAME", help="The same, for another model.")
@click.option("--package", metavar="NAME", help="With those: move only this package.")
@native_again
def retry(
    as_json: bool, tasks: tuple[int, ...], yes: bool, wait: bool, native: bool, **route: str | None
) -> int:
    """Run what is unfinished, in the same worktree and conversation."""
    elsewhere = Elsewhere(**route) if route["agent"] or route["model"] else None
    if route["package"] and not elsewhere:
        raise click.UsageError("--package goes with --agent or --model.")
    if not tasks[1:]:
        return _set_going(commands.Retry(tasks[0], elsewhere, native), as_json, wait)
    outcomes = several.for_each(
        "retry", tasks, lambda task: client().call(commands.Retry(task, elsewhere, native)), yes
    )
    going = [each.id for each in outcomes if not each.code]
    ended = {task.id: task for task in wait_for(*going)} if wait and going else {}
    outcomes = [each._replace(task=ended.get(each.id, each.task)) for each in outcomes]
    return several.account("retry", outcomes, as_json) or exit_code([*ended.values()])


@command("rework")
@_task
@_text
@_wait
@native_again
def rework(as_json: bool, task: int, text: str, wait: bool, native: bool) -> int:
    """Send an ended task back to its agent with feedback."""
    return _set_going(commands.Rework(task, text_argument(text), native=native), as_json, wait)


@command("recheck")
@_task
@_wait
@native_again
def recheck(as_json: bool, task: int, wait: bool, native: bool) -> int:
    """Commit your own edits in a task's worktree, and run its checks with no agent."""
    return _set_going(commands.Recheck(task, native), as_json, wait)


@command("continue")
@_task
@click.argument("text", default="")
@_wait
def answer(as_json: bool, task: int, text: str, wait: bool) -> int:
    """Answer a task's question, or go on after a hand-off or an interrupt."""
    return _set_going(commands.Continue(task, text_argument(text)), as_json, wait)


@command("priority", context_settings={"ignore_unknown_options": True})  # so that -1 is a number
@several.ids
@click.argument("priority", type=int, metavar="N")
def prioritise(as_json: bool, tasks: tuple[int, ...], priority: int) -> int:
    """Change the priority of tasks. Higher starts first."""

    def change(task: int) -> Task:
        return client().call(commands.Prioritise(task, priority))

    if tasks[1:]:
        outcomes = several.for_each("prioritise", tasks, change, confirmed=True)
        return several.account("prioritise", outcomes, as_json)
    print_tasks(as_json, [change(tasks[0])])
    return 0


@command("move")
@_task
@click.argument("way", type=click.Choice(get_args(Way)))
def move(as_json: bool, task: int, way: Way) -> None:
    """Move a queued task within the queue, and print the new order.

    It takes the priority of the task that it passes.
    """
    moved = client().call(Move(task, way))
    emit(as_json, public.task(moved), render.queue(client().call(ListQueue())))


@command("pause")
def pause(as_json: bool) -> None:
    """Hold the queue. Running work goes on."""
    client().call(commands.SetPaused(True))
    emit(as_json, {"paused": True}, "The queue is paused. Running work goes on.")


@command("resume")
def resume(as_json: bool) -> None:
    """Release the queue."""
    client().call(commands.SetPaused(False))
    emit(as_json, {"paused": False}, "The queue is running.")


def _set_going(order: commands.Call[Task], as_json: bool, wait: bool) -> int:
    tasks = [client().call(order)]
    if wait:
        tasks = wait_for(tasks[0].id)
    print_tasks(as_json, tasks, in_full=wait)
    return exit_code(tasks) if wait else 0
