"""qd land."""

import click

from quarterdeck.cli.common import ID, client, command
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.protocol import commands

_task = click.argument("task", type=ID, metavar="ID")


@command("land")
@_task
@click.option("--into", metavar="BRANCH", help="Another branch than the one it started from.")
def land(as_json: bool, task: int, into: str | None) -> int:
    """Put a task's checked result on its branch, as one commit."""
    tasks = [client().call(commands.Land(task, into))]
    print_tasks(as_json, tasks)
    return exit_code(tasks, must_land=True)
