"""Choosing the driver that connects the screen to the outer terminal."""

import os
import sys

from textual.driver import Driver


def driver_class() -> type[Driver] | None:
    """None where Textual's own choice should stand."""
    if (
        sys.platform == "win32"
        or "TEXTUAL_DRIVER" in os.environ
        or not (os.isatty(0) and os.isatty(2))
    ):
        return None
    from quarterdeck.tui.terminal.posix_driver import PosixDriver

    return PosixDriver
