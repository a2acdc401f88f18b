"""Handing the terminal to the user's editor."""

import os
from typing import Any

from textual.app import App, SuspendNotSupported

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system.editor import editor_argv, run_editor


def hand_over(app: App[Any], argv: list[str]) -> None:
    """Returns when the editor does. The screen waits meanwhile."""
    problem = None
    try:
        with app.suspend():
            try:
                run_editor(argv)
            except QuarterdeckError as error:  # raised here, the screen would never come back
                problem = error
    except SuspendNotSupported:
        problem = QuarterdeckError("editor_failed", "This terminal cannot be handed to an editor.")
    if problem:
        raise problem


def edit(app: App[Any], path: str, line: int) -> bool:
    """Whether the file changed."""
    before = _stamp(path)
    try:
        hand_over(app, editor_argv(os.environ, path, line))
    except QuarterdeckError:
        if _stamp(path) == before:
            raise
    return _stamp(path) != before


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
