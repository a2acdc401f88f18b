"""`qd term`: terminals that the daemon holds, from the command line."""

import os
import re
import shlex
import sys

import click

from quarterdeck.cli.common import ID, absolute, client, command, emit, table
from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import MAX_INPUT_BYTES, CoreName, TerminalInfo, text_of
from quarterdeck.model.text import one_line, plain
from quarterdeck.protocol import terminal_commands as commands


@click.group()
def term() -> None:
    """Open, read and type into terminals."""


@command
@click.option("--size", default="120x40", show_default=True, metavar="COLUMNSxROWS")
@click.option("--cwd", default=".", metavar="DIR", help="The folder to start in. Default: here.")
@click.option("--core", type=click.Choice(["ghostty", "pyte"]), help="Default: the fastest.")
@click.argument("argv", nargs=-1)
def open_terminal(
    size: str, cwd: str, core: CoreName | None, argv: tuple[str, ...], as_json: bool
) -> None:
    """Run ARGV, or the login shell, in a new terminal and print its id.

    Put -- before ARGV. A terminal is outside the sandbox, the approvals and the ledger.
    """
    if not (found := re.fullmatch(r"(\d{1,9})x(\d{1,9})", size)):
        raise Refused("bad_size", f"--size takes columns and rows, such as 120x40, not {size!r}.")
    columns, rows = map(int, found.groups())
    opened = client().call(commands.OpenTerminal(absolute(cwd), argv, columns, rows, core))
    emit(as_json, opened, str(opened.id))


@command
def list_terminals(as_json: bool) -> None:
    """List the terminals, running or ended."""
    terminals = client().call(commands.ListTerminals())
    emit(as_json, terminals, table(map(_cells, terminals)) or "No terminals.")


@command
@click.option("--enter", is_flag=True, help="Press Enter after the text.")
@click.argument("terminal", metavar="ID", type=ID)
@click.argument("text")
def send(terminal: int, text: str, enter: bool, as_json: bool) -> None:
    """Type TEXT into a terminal, byte for byte. - reads it from stdin."""
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1) if text == "-" else os.fsencode(text)
    data += b"\r" if enter else b""
    client().call(commands.SendBytes(terminal, data))
    emit(as_json, {"id": terminal, "sent": len(data)}, f"Sent to terminal {terminal}.")


@command
@click.argument("terminal", metavar="ID", type=ID)
def read(terminal: int, as_json: bool) -> None:
    """Print a terminal's visible rows as plain text."""
    frame = client().call(commands.ReadScreen(terminal))
    lines = [plain(text_of(row)) for row in frame.changed.values()]
    cursor = {"x": frame.cursor.x, "y": frame.cursor.y}
    emit(as_json, {"id": terminal, "lines": lines, "cursor": cursor}, "\n".join(lines))


@command
@click.argument("terminal", metavar="ID", type=ID)
def close(terminal: int, as_json: bool) -> None:
    """End a terminal's program, with all that it started, and forget its screen."""
    emit(as_json, client().call(commands.CloseTerminal(terminal)), f"Closed terminal {terminal}.")


def _cells(terminal: TerminalInfo) -> tuple[str, ...]:
    size = f"{terminal.columns}x{terminal.rows}"
    what = f"{one_line(shlex.join(terminal.argv), 60)}  in {one_line(terminal.cwd)}"
    return str(terminal.id), terminal.state, size, what


term.add_command(open_terminal, "open")
term.add_command(list_terminals, "list")
term.add_command(send)
term.add_command(read)
term.add_command(close)
