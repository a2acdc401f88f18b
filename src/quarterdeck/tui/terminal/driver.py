"""Choosing the driver that connects the screen to the outer terminal, and reaching it."""

import os
import sys
from typing import Any
from weakref import WeakKeyDictionary

from textual.app import App
from textual.driver import Driver

from quarterdeck.model.terminal import CURSOR_STYLES, CursorShape
from quarterdeck.tui.terminal.output import Output

_cursors: WeakKeyDictionary[Driver, CursorShape | None] = WeakKeyDictionary()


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


def output_of(app: App[Any]) -> Output | None:
    return getattr(app._driver, "output", None)


def capture_mouse(app: App[Any], wanted: bool) -> None:
    if (driver := app._driver) and hasattr(driver, "_enable_mouse_support"):
        real: Any = driver
        if real._mouse != wanted:
            real._disable_mouse_support()
            real._mouse = wanted
            real._enable_mouse_support()


def show_cursor(app: App[Any], shape: CursorShape | None) -> None:
    """None hides it."""
    if (driver := app._driver) and _cursors.get(driver) != shape:
        _cursors[driver] = shape
        driver.write(_cursor_sequence(shape))


def restore_cursor(driver: Driver, leaving: bool = False) -> None:
    """As the shell expects it when leaving, and as it was when back."""
    if shape := _cursors.get(driver):
        driver.write(CURSOR_STYLES["block"] if leaving else _cursor_sequence(shape))


def _cursor_sequence(shape: CursorShape | None) -> str:
    return CURSOR_STYLES[shape or "block"] + ("\x1b[?25h" if shape else "\x1b[?25l")
