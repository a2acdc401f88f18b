"""The screen's entry point."""

import socket
from collections.abc import Mapping
from typing import Literal

from quarterdeck.system.paths import Home
from quarterdeck.tui.app import QuarterdeckApp
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.terminal.driver import driver_class


def run_screen(
    home: Home, project: str, env: Mapping[str, str] | None = None, demo: bool = False
) -> Literal["demo"] | None:
    """Returns when the user leaves: with "demo" if that was to see the demo."""
    place = Place(socket.gethostname().partition(".")[0], project, demo)
    app = QuarterdeckApp(Mirror(home, env), place, driver_class())
    leaving_for = app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
    return leaving_for
