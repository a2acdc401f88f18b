"""`qd term`: terminals that the daemon holds, from the command line."""

import os
import re
import shlex
import sys

import click

from quarterdeck.cli.common import ID, absolute, client, command, emit, remote, table, tell
from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import MAX_INPUT_BYTES, UNCONFINED, CoreName, TerminalInfo, text_of
from quarterdeck.model.text import one_line, plain
from quarterdeck.protocol import terminal_commands as commands


@click.group()
def term() -> None:
    """Open, read and type into terminals."""


@command
@click.option("--size", default="120x40", show_default=True, metavar="COLUMNSxROWS")
@click.option("--cwd", metavar="DIR", help="The folder to start in. Default: here.")
@click.option("--name", default="", help="What its tab says.")
@click.option("--agent", metavar="ID", help="Run this agent's own interface, with any ARGV.")
@click.option("--login", is_flag=True, help="Run the login command of --agent.")
@click.option("--board", is_flag=True, help="The agent joins the project's board, as a peer.")
@click.option("--task", type=ID, help="Start in this task's worktree.")
@click.option("--package", metavar="ID", help="Which worktree, if --task has several.")
@click.option("--take-over", is_flag=True, help="Resume the conversation of --task's agent.")
@click.option("--core", type=click.Choice(["ghostty", "pyte"]), help="Default: the setting.")
@click.argument("argv", nargs=-1)
def open_terminal(
    size: str,
    cwd: str | None,
    name: str,
    agent: str | None,
    login: bool,
    board: bool,
    task: int | None,
    package: str | None,
    take_over: bool,
    core: CoreName | None,
    argv: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run ARGV, or the login shell, in a new terminal and print its id.

    Put -- before ARGV. A terminal is outside the sandbox, the approvals and the ledger.
    """
    if not (found := re.fullmatch(r"(\d{1,9})x(\d{1,9})", size)):
        raise Refused("bad_size", f"--size takes columns and rows, such as 120x40, not {size!r}.")
    for wrong, problem in [
        (login and not agent, "--login needs --agent."),
        ((package or take_over) and not task, "--package and --take-over need --task."),
        (cwd and task, "--cwd and --task each name a folder. Give one."),
        (take_over and (agent or argv), "--take-over runs the task's own agent, and no other."),
    ]:
        if wrong:
            raise Refused("usage", problem)
    if agent:
        argv = (*_agent_command(agent, login), *argv)
    how = (argv, int(found[1]), int(found[2]), core, name, board)
    if task:
        opened = client().call(commands.OpenInWorktree(task, package, take_over, *how))
    else:
        opened = client().call(commands.OpenTerminal(absolute(cwd or "."), *how))
    if sys.stderr.isatty():
        tell(f"{shlex.join(opened.argv)} runs in {opened.cwd}, {UNCONFINED}.")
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
@click.option("--all", "everything", is_flag=True, help="With scrollback, and long lines whole.")
@click.argument("terminal", metavar="ID", type=ID)
def read(terminal: int, everything: bool, as_json: bool) -> None:
    """Print a terminal's visible rows as plain text."""
    frame = client().call(commands.ReadScreen(terminal))
    lines = [plain(text_of(row)) for row in frame.changed.values()]
    if everything:
        transcript = next(client().stream(commands.HoldTranscript(terminal)))
        lines = plain("".join(transcript.lines)).rstrip("\n").split("\n")
    cursor = {"x": frame.cursor.x, "y": frame.cursor.y}
    emit(as_json, {"id": terminal, "lines": lines, "cursor": cursor}, "\n".join(lines))


@command
@click.argument("terminal", metavar="ID", type=ID)
@click.argument("name")
def rename(terminal: int, name: str, as_json: bool) -> None:
    """Name a terminal's tab. An empty NAME gives it back to the program's title."""
    renamed = client().call(commands.RenameTerminal(terminal, name))
    emit(as_json, renamed, f"Terminal {terminal} is now {renamed.name}.")


@command
@click.argument("terminal", metavar="ID", type=ID)
def attach(terminal: int, as_json: bool) -> None:
    """Give a terminal the whole window, until the escape key (ctrl+]) or its program's exit.

    To send the escape key itself, press it twice quickly.
    """
    if sys.platform == "win32":
        raise Refused("not_on_windows", "On Windows, use the Terminals pane of the screen.")
    else:  # noqa: RET506
        from quarterdeck.cli.attach import attach
    from quarterdeck.config.load import read
    from quarterdeck.config.settings import Settings
    from quarterdeck.model.chord import Chord

    daemon = client()
    found = [each for each in daemon.call(commands.ListTerminals()) if each.id == terminal]
    if not found:
        raise Refused("unknown_terminal", f"There is no terminal {terminal}.")
    if not found[0].running:
        ended = f"Terminal {terminal} ended: {found[0].state}. qd term read shows its screen."
        raise Refused("terminal_ended", ended)
    if found[0].holds_this_process and not remote():
        raise Refused("same_terminal", f"This is terminal {terminal}: it cannot show itself.")
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused("no_terminal", "Attaching needs a terminal (over SSH: ssh -t).")
    settings = read(daemon.home.config_file, Settings).needing("terminal.escape_key")
    chord = Chord.parse(settings.terminal.escape_key)
    tell(f"Attaching to terminal {terminal}. {chord.label} leaves it.")
    last = attach(found[0], chord)
    emit(as_json, last, f"Left terminal {terminal}: {last.state if last else 'closed'}.")


@command
@click.argument("terminal", metavar="ID", type=ID)
def close(terminal: int, as_json: bool) -> None:
    """End a terminal's program, with all that it started, and forget its screen."""
    emit(as_json, client().call(commands.CloseTerminal(terminal)), f"Closed terminal {terminal}.")


def _agent_command(agent: str, login: bool) -> tuple[str, ...]:
    targets = [each for each in client().call(commands.ListTargets()) if each.login == login]
    for target in targets:
        if target.agent == agent:
            return target.argv
    others = ", ".join(each.agent for each in targets) or "none"
    what = "a login command" if login else "an interface"
    raise Refused(
        "unknown_agent", f"{agent} is not an installed agent with {what}. Those are: {others}."
    )


def _cells(terminal: TerminalInfo) -> tuple[str, ...]:
    size = f"{terminal.columns}x{terminal.rows}"
    what = f"{one_line(shlex.join(terminal.argv), 60)}  in {one_line(terminal.cwd)}"
    return str(terminal.id), terminal.state, size, one_line(terminal.name, 24), what


term.add_command(open_terminal, "open")
term.add_command(list_terminals, "list")
term.add_command(send)
term.add_command(read)
term.add_command(rename)
term.add_command(attach)
term.add_command(close)
