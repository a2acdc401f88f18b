"""The screen's entry point."""

import socket
from collections.abc import Mapping
from typing import Literal

from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import Home
from quarterdeck.tui.app import QuarterdeckApp
from quarterdeck.tui.hosts.lookout import Move as Move
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.terminal.driver import driver_class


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
    app = QuarterdeckApp(Mirror(home, env), Place(host, project, demo), driver_class())
    app.to_inbox, app.problem = to_inbox, problem
    leaving_for = app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
    return leaving_for
