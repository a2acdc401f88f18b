"""qd list, show, wait, log, report."""

import click
from msgspec.structs import asdict, replace

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, client, command, emit, print_json, table, tell
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.model.errors import Refused
from quarterdeck.model.report import as_markdown
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, public

LISTED = 50


@command("list")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
@click.option("--all", "everything", is_flag=True, help="Every task, as with --json.")
def list_tasks(as_json: bool, limit: int | None, everything: bool) -> None:
    """List tasks, oldest first: the newest 50, or all with --json."""
    limit = limit or (1 << 62 if everything or as_json else LISTED)
    tasks: list[Task] = []
    while len(tasks) < limit and not (tasks and tasks[-1].id == 1):
        before = tasks[-1].id if tasks else None
        if not (page := client().call(commands.ListTasks(min(limit - len(tasks), 1000), before))):
            break
        tasks += page
    tasks.reverse()
    if as_json:
        print_json([public.task(task) for task in tasks])
    elif not tasks:
        tell('No tasks yet. Queue one: qd run "what to do"')
    else:
        emit(False, None, render.task_list(tasks))
        if len(tasks) == limit and tasks[0].id > 1:
            tell("Older tasks are left out: --all lists them.")


@command("show")
@click.argument("task", type=ID, metavar="ID")
def show(as_json: bool, task: int) -> None:
    """Show where a task stands."""
    print_tasks(as_json, [client().call(commands.GetTask(task))], in_full=True)


@command("wait")
@click.argument("tasks", type=ID, nargs=-1, required=True, metavar="ID...")
def wait(as_json: bool, tasks: tuple[int, ...]) -> int:
    """Wait until each task has ended or needs you."""
    settled = client().call(commands.Wait(tasks))
    print_tasks(as_json, settled)
    return exit_code(settled)


@command("log")
@click.argument("task", type=ID, metavar="ID")
@click.option("--follow", "-f", is_flag=True, help="Go on until the task ends or needs you.")
@click.option("--search", metavar="TEXT", help="Only the last 200 lines that hold TEXT.")
def log(as_json: bool, task: int, follow: bool, search: str | None) -> None:
    """Print what a task's agents said and did."""
    if search:
        from quarterdeck.protocol.message_commands import SearchLog

        hits = client().call(SearchLog(task, search))[::-1]
        emit(as_json, list(map(asdict, hits)), table((hit.package, hit.line) for hit in hits))
        return
    team = len(client().call(commands.GetTask(task)).packages) > 1
    pages = client().stream(commands.ReadLog(task, follow=follow, until_settled=True))
    entries = (entry for page in pages for entry in page.entries)
    if as_json:
        print_json([asdict(entry) for entry in entries])
        return
    for piece in render.log(entries, team):
        print(piece, end="", flush=follow)


@command("report")
@click.argument("task", type=ID, metavar="ID")
@click.option("--round", "number", type=click.IntRange(1), metavar="N", help="Only attempt N.")
def report(as_json: bool, task: int, number: int | None) -> None:
    """Print each round's checks, changes and warnings, as Markdown."""
    found = client().call(commands.GetReport(task))
    if number:
        found = replace(found, attempts=tuple(a for a in found.attempts if a.number == number))
        if not found.attempts:
            raise Refused("unknown_round", f"Task {task} has no round {number}.")
    emit(as_json, public.report(found), as_markdown(found.task, found.attempts))
