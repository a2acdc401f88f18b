"""Opening the screen: the only commands that load Textual."""

import gc
import sys

import click

from quarterdeck.cli.common import absolute
from quarterdeck.model.errors import Refused
from quarterdeck.system.paths import Home


def open_screen(project: str) -> None:
    while _show(Home.from_environment(), absolute(project)) == "demo":
        _show_demo()


@click.command("demo")
def demo() -> None:
    """Open the screen on a sample project, with scripted agents."""
    _show_demo()


def _show_demo() -> None:
    from quarterdeck.demo.session import demo_session

    _require_terminal()
    with demo_session() as sample:
        _show(sample.home, sample.project, sample.env)


def _show(home: Home, project: str, demo_env: dict[str, str] | None = None) -> str | None:
    _require_terminal()
    from quarterdeck.tui.launch import run_screen

    gc.freeze()
    gc.enable()
    return run_screen(home, project, demo_env, demo=demo_env is not None)


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise Refused(
            "no_terminal", "The screen needs a terminal (over SSH: ssh -t). See qd --help."
        )
