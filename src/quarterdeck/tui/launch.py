"""The screen's entry point."""

import os
import socket
from collections.abc import Mapping
from typing import Literal

from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import Home
from quarterdeck.tui import keymap
from quarterdeck.tui.app import QuarterdeckApp
from quarterdeck.tui.hosts.lookout import Move as Move
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.preferences import Preferences
from quarterdeck.tui.terminal.driver import driver_class


def keys_in_force() -> tuple[list[tuple[str, str, tuple[str, ...], str]], list[str]]:
    """Each action's place, id, keys and help; and the mistakes in [keys]."""
    problems = Preferences(Home.from_environment().config_file).problems
    listed = ((where, each) for where, actions in keymap.sections() for each in actions)
    return [(where, a.id, keymap.keys_of(a), a.help) for where, a in listed], problems


def run_screen(
    home: Home,
    project: str,
    env: Mapping[str, str] | None = None,
    demo: bool = False,
    to_inbox: bool = False,
    problem: str = "",
) -> Literal["demo"] | Move | None:
    """Returns when the user leaves, with what they left to see."""
    host = home.name if isinstance(home, RemoteHome) else socket.gethostname().partition(".")[0]
    preferences = Preferences(Home.from_environment().config_file, os.environ)  # in the demo too
    app = QuarterdeckApp(Mirror(home, env), Place(host, project, demo), driver_class(), preferences)
    app.checks_up = not (demo or isinstance(home, RemoteHome))
    app.to_inbox, app.problem = to_inbox, problem
    leaving_for = app.run(mouse=preferences.look.mouse)
    if app.return_code:
        raise SystemExit(app.return_code)
    return leaving_for
