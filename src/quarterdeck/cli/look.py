"""qd list, show, wait, log, report."""

import sys
from collections.abc import Iterator
from itertools import islice

import click
from msgspec.structs import asdict, replace

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, absolute, client, command, emit, print_json, table, tell
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.model.errors import Refused
from quarterdeck.model.report import as_markdown
from quarterdeck.model.search import STATES, Filter, Found
from quarterdeck.protocol import commands, public

LISTED, PAGE = 50, 1000


@command("list")
@click.option(
    "--search",
    metavar="WORDS",
    help="Only tasks with all these words in their briefs, answers, messages, verdicts or files.",
)
@click.option(
    "--status",
    "states",
    type=click.Choice(STATES),
    multiple=True,
    metavar="STATUS",
    help=f"Only tasks that stand so (repeats): {', '.join(STATES)}.",
)
@click.option(
    "--project", "folders", multiple=True, metavar="DIR", help="Only projects in DIR (repeats)."
)
@click.option("--agent", "agents", multiple=True, metavar="ID", help="Only its tasks (repeats).")
@click.option("--queue", is_flag=True, help="The unfinished tasks, in the order that they start.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
@click.option("--all", "everything", is_flag=True, help="Every task, as with --json.")
def list_tasks(
    as_json: bool,
    search: str | None,
    states: tuple[str, ...],
    folders: tuple[str, ...],
    agents: tuple[str, ...],
    queue: bool,
    limit: int | None,
    everything: bool,
) -> None:
    """List or search tasks, oldest first: the newest 50, or all with --json."""
    wanted = Filter(search or "", states, agents, tuple(map(absolute, folders)))
    if queue:
        if wanted != Filter() or limit:
            raise click.UsageError("--queue cannot be used with a search, a filter or --limit.")
        return _list_queue(as_json)
    limit = limit or (1 << 62 if everything or as_json else LISTED)
    found = list(islice(_newest_first(wanted, min(limit + 1, PAGE)), limit + 1))
    shown = found[:limit][::-1]
    if as_json:
        return print_json([public.task(each.task) for each in shown])
    if not shown:
        none_yet = 'No tasks yet. Queue one: qd run "what to do"'
        return tell(none_yet if wanted == Filter() else "No task matches.")
    excerpts = {each.task.id: each.excerpt for each in shown}
    emit(False, None, render.task_list([each.task for each in shown], excerpts))
    if found[limit:]:
        tell("Older tasks are left out: --all lists them.")
    return None


def _newest_first(wanted: Filter, size: int) -> Iterator[Found]:
    before = None
    while True:
        if wanted == Filter():
            page = list(map(Found, client().call(commands.ListTasks(size, before))))
        else:
            from quarterdeck.protocol.queue_commands import FindTasks

            page = client().call(FindTasks(wanted, size, before))
        yield from page
        if len(page) < size:
            return
        before = page[-1].task.id


def _list_queue(as_json: bool) -> None:
    from quarterdeck.protocol.queue_commands import ListQueue

    tasks = client().call(ListQueue())
    emit(as_json, list(map(public.task, tasks)), render.queue(tasks) if tasks else "")
    if not tasks:
        tell("The queue is empty.")


@command("show")
@click.argument("task", type=ID, metavar="ID")
@click.option(
    "--load/--no-load",
    default=None,
    help="Measure CPU and memory of running packages, for 0.2 s.  [default: on a terminal]",
)
def show(as_json: bool, task: int, load: bool | None) -> None:
    """Show where a task stands."""
    found, loads = client().call(commands.GetTask(task)), {}
    if (sys.stdout.isatty() if load is None else load) and not found.status.ended:
        from quarterdeck.protocol.queue_commands import WatchLoad

        loads = next(client().stream(WatchLoad(task)))
    value = public.task(found)
    for package in value["packages"]:
        if package["id"] in loads:
            package["load"] = asdict(loads[package["id"]])
    emit(as_json, value, render.task(found, loads))


@command("wait")
@click.argument("tasks", type=ID, nargs=-1, required=True, metavar="ID...")
def wait(as_json: bool, tasks: tuple[int, ...]) -> int:
    """Wait until each task has ended or needs you."""
    from quarterdeck.cli.progress import wait_for

    settled = wait_for(*tasks)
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
