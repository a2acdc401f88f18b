"""qd send, interrupt, messages."""

import click

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, client, command, emit, native_again, tell, text_argument
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.cli.progress import wait_for
from quarterdeck.model.errors import Refused
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, message_commands, public

_task = click.argument("task", type=ID, metavar="ID")
_package = click.option("--package", metavar="NAME", help="Which one, in a team.")


@command("send")
@_task
@click.argument("text")
@_package
@click.option("--now", is_flag=True, help="Stop the running turn for it.")
@click.option("--wait", is_flag=True, help="Return when the task ends or needs you.")
@native_again
def send(
    as_json: bool, task: int, text: str, package: str | None, now: bool, wait: bool, native: bool
) -> int:
    """Say something to a task's agent, at work or finished. @path attaches a file or image."""
    sent = client().call(message_commands.Send(task, text_argument(text), package, now, native))
    if wait:
        ended = wait_for(sent.id)
        print_tasks(as_json, ended, in_full=True)
        return exit_code(ended)
    message = sent.messages[-1]
    attached = "".join(f" Attached {each.name}." for each in message.attachments)
    line = f"Message {message.id} is {message.receipt} for task {sent.id}.{attached}"
    emit(as_json, public.task(sent), f"{line} `qd messages {sent.id}` follows it.")
    return 0


@command("interrupt")
@_task
@_package
def interrupt(as_json: bool, task: int, package: str | None) -> None:
    """Stop the agent's current turn. The task then waits for a message."""
    print_tasks(as_json, [client().call(message_commands.Interrupt(task, package))])


@command("messages")
@_task
@click.option("--edit", type=(ID, str), metavar="N TEXT", help="Change a queued message.")
@click.option("--withdraw", type=ID, metavar="N", help="Take one back.")
@click.option("--now", type=ID, metavar="N", help="Send one at once, or again if it was lost.")
@native_again
def messages(
    as_json: bool,
    task: int,
    edit: tuple[int, str] | None,
    withdraw: int | None,
    now: int | None,
    native: bool,
) -> None:
    """List the messages to a task with their receipts, or change one."""
    if sum(map(bool, (edit, withdraw, now))) > 1:
        raise Refused("bad_option", "Give only one of --edit, --withdraw and --now.")
    order: commands.Call[Task] = commands.GetTask(task)
    if edit:
        order = message_commands.EditMessage(task, edit[0], text_argument(edit[1]))
    elif withdraw:
        order = message_commands.WithdrawMessage(task, withdraw)
    elif now:
        order = message_commands.SendNow(task, now, native)
    found = client().call(order)
    if not found.messages and not as_json:
        tell(f"Nothing has been sent to task {task}.")
    emit(as_json, list(map(public.message, found.messages)), "\n".join(render.messages(found)))
