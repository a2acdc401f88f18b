"""qd diff."""

import sys

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import ID, client, command, emit, print_json, table
from quarterdeck.model.errors import Refused
from quarterdeck.model.review import ChangedFile, FilePage, Scope, Span
from quarterdeck.model.text import count, visible
from quarterdeck.protocol.review_commands import ListChanges, ListScopes, ReadDiff


@command("diff")
@click.argument("task", type=ID, metavar="ID")
@click.option("--round", "number", type=click.IntRange(1), metavar="N", help="Only round N.")
@click.option("--package", metavar="NAME", help="Only that package's work, in a team or a race.")
@click.option("--stat", is_flag=True, help="List the files with their counts instead.")
def diff(as_json: bool, task: int, number: int | None, package: str | None, stat: bool) -> None:
    """Print a task's work so far, committed or not."""
    span = _span(task, client().call(ListScopes(task)), number, package)
    if stat:
        page = client().call(ListChanges(task, span, counted=True)) if span else None
        _print_stat(as_json, task, page or FilePage((), 0, 0, 0, 0))
        return
    pieces = client().stream(ReadDiff(task, span)) if span else ()
    if as_json:
        print_json({"id": task, "diff": "".join(pieces)})
        return
    for piece in pieces:  # exact when piped, so that it can be applied
        sys.stdout.write(visible(piece) if sys.stdout.isatty() else piece)


def _span(task: int, scopes: list[Scope], number: int | None, package: str | None) -> Span | None:
    if number is None and not package:
        return scopes[0].span if scopes else None
    found = [each for each in scopes if each.round == number and package in (None, each.package)]
    if len(found) > 1:
        names = ", ".join(str(each.package) for each in found)
        raise Refused("bad_option", f"Say whose round {number} with --package: {names}.")
    if not found:
        rounds = ", ".join(f"{s.package} {s.round}" for s in scopes if s.round) or "none yet"
        raise Refused("no_round", f"Task {task} has no such round. Its rounds: {rounds}.")
    return found[0].span


def _print_stat(as_json: bool, task: int, page: FilePage) -> None:
    files = [asdict(file) for file in page.files]
    total = f"{count(page.total, 'file')}, +{page.added} -{page.removed}"
    value = {"id": task, "files": files, "added": page.added, "removed": page.removed}
    emit(as_json, value, f"{table(map(_row, page.files))}\n{total}".lstrip())


def _row(file: ChangedFile) -> tuple[str, str, str]:
    name = f"{file.old_path} -> {file.path}" if file.old_path else file.path
    counts = "binary" if file.binary else f"+{file.added} -{file.removed}"
    return file.status, counts, visible(name).replace("\n", "\\n")
