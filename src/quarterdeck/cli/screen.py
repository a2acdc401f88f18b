"""Opening the screen: the only commands that load Textual."""

import gc
import sys
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

import click

from quarterdeck.cli.common import (
    command,
    emit,
    home,
    local_path,
    only_here,
    path_on,
    remote,
    table,
    tell,
)
from quarterdeck.config.glance import glance
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import Ping
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import Home

if TYPE_CHECKING:
    from quarterdeck.tui.launch import Move


def open_screen(project: str) -> None:
    _require_terminal()
    first = host.name if (host := remote()) else None
    shown, arrival = _reach(home(), project), dict[str, Any]()
    while leaving_for := _show(*shown, **arrival):
        arrival = {}
        if leaving_for == "demo":
            _show_demo()
            continue
        from quarterdeck.protocol.hosts import find

        name, local = leaving_for.host, Home.from_environment()
        try:
            shown = _reach(find(local, name) if name else local, project if name == first else ".")
            arrival = {"to_inbox": leaving_for.to_inbox}
        except QuarterdeckError as error:
            arrival = {"problem": error.message}
        except KeyboardInterrupt:
            arrival = {"problem": f"Gave up connecting to {name}."}


def _reach(where: Home, project: str) -> tuple[Home, str]:
    """Before the screen opens, while ssh still has the terminal to ask for a password on."""
    if not isinstance(where, RemoteHome):
        return where, local_path(project)
    tell(f"Connecting to {where.name}…")
    BlockingClient(where).call(Ping())
    return where, path_on(where, project)


@click.command("demo")
def demo() -> None:
    """Open the screen on a sample project, with scripted agents."""
    only_here("qd demo")
    _require_terminal()
    _show_demo()


@command("keys")
def keys(as_json: bool) -> int:
    """List the screen's keys with their action ids, and name any mistake in [keys]."""
    from quarterdeck.tui.launch import keys_in_force

    listed, problems = keys_in_force()
    sections = (
        f"{where}\n" + table(("", name, " ".join(keys), does) for _, name, keys, does in rows)
        for where, rows in groupby(listed, key=lambda row: row[0])
    )
    actions = [dict(zip(("where", "id", "keys", "help"), row, strict=True)) for row in listed]
    emit(as_json, {"actions": actions, "problems": problems}, "\n\n".join(sections))
    for problem in problems:
        tell(problem)
    return 1 if problems else 0


def key_problems() -> list[str]:
    """Only the screen knows its actions, so the daemon cannot tell these."""
    if remote() or not glance(Home.from_environment().config_file, "keys"):
        return []
    from quarterdeck.tui.launch import keys_in_force

    return keys_in_force()[1]


def _show_demo() -> None:
    from quarterdeck.demo.session import demo_session

    with demo_session() as sample:
        _show(sample.home, sample.project, env=sample.env, demo=True)


def _show(where: Home, project: str, **how: Any) -> "Literal['demo'] | Move | None":
    from quarterdeck.tui.launch import run_screen

    gc.freeze()
    gc.enable()
    return run_screen(where, project, **how)


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused(
            "no_terminal", "The screen needs a terminal (over SSH: ssh -t). See qd --help."
        )
