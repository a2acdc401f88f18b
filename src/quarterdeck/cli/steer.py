"""qd cancel, retry, rework, recheck, continue, priority, pause, resume."""

import click

from quarterdeck.cli.common import ID, client, command, emit, native_again, text_argument
from quarterdeck.cli.outcome import FAILED, exit_code, print_tasks
from quarterdeck.model.plan import Elsewhere
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands

_task = click.argument("task", type=ID, metavar="ID")
_text = click.argument("text")
_wait = click.option("--wait", is_flag=True, help="Return when it ends or needs you.")


@command("cancel")
@_task
def cancel(as_json: bool, task: int) -> int:
    """Stop a task and every process that it started. Its work is kept."""
    stopped = client().call(commands.Cancel(task))
    print_tasks(as_json, [stopped])
    return FAILED if stopped.reason is Reason.STOP_FAILED else 0


@command("retry")
@_task
@_wait
@click.option("--agent", metavar="ID", help="Give it to another agent, in a new conversation.")
@click.option("--model", metavar="NAME", help="The same, for another model.")
@click.option("--package", metavar="NAME", help="With those: move only this package.")
@native_again
def retry(as_json: bool, task: int, wait: bool, native: bool, **route: str | None) -> int:
    """Run what is unfinished, in the same worktree and conversation."""
    elsewhere = Elsewhere(**route) if route["agent"] or route["model"] else None
    if route["package"] and not elsewhere:
        raise click.UsageError("--package goes with --agent or --model.")
    return _set_going(commands.Retry(task, elsewhere, native), as_json, wait)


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
@_task
@click.argument("priority", type=int, metavar="N")
def prioritise(as_json: bool, task: int, priority: int) -> None:
    """Change a task's priority. Higher starts first."""
    print_tasks(as_json, [client().call(commands.Prioritise(task, priority))])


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
        tasks = client().call(commands.Wait((tasks[0].id,)))
    print_tasks(as_json, tasks, in_full=wait)
    return exit_code(tasks) if wait else 0
