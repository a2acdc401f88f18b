"""Handing the terminal to the user's editor."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping
from typing import Any

from textual.app import App, SuspendNotSupported

from quarterdeck.model.errors import QuarterdeckError, Refused

# How an editor is told the line, where that is not `+LINE FILE`.
_AT_LINE = {
    **dict.fromkeys(("code", "code-insiders", "codium", "cursor"), ("--goto", "{path}:{line}")),
    **dict.fromkeys(("hx", "helix", "subl", "zed"), ("{path}:{line}",)),
}


def editor_argv(env: Mapping[str, str], path: str, line: int) -> list[str]:
    """`path` is absolute, so no editor takes it for an option."""
    name = "VISUAL" if env.get("VISUAL", "").strip() else "EDITOR"
    try:
        argv = shlex.split(env.get(name, ""))
    except ValueError as error:
        raise Refused("bad_editor", f"${name} cannot be split into words: {error}.") from None
    if not argv:
        raise Refused("no_editor", "No editor is set. Start qd with one, such as EDITOR=vim qd.")
    if not shutil.which(argv[0], path=env.get("PATH")):
        raise Refused("no_editor", f"${name} names {argv[0]}, which is not on PATH.")
    words = _AT_LINE.get(os.path.basename(argv[0]), ("+{line}", "{path}"))
    return [*argv, *(word.format(path=path, line=max(line, 1)) for word in words)]


def edit(app: App[Any], path: str, line: int) -> bool:
    """Returns when the editor does, with whether the file changed. The screen waits meanwhile."""
    argv, before = editor_argv(os.environ, path, line), _stamp(path)
    try:
        with app.suspend():
            problem = _run(argv)
    except SuspendNotSupported:
        problem = "This terminal cannot be handed to an editor."
    if (changed := _stamp(path) != before) or not problem:
        return changed
    raise QuarterdeckError("editor_failed", problem)


def _run(argv: list[str]) -> str:
    """It must not raise: the screen would never come back."""
    # ctrl+c is the editor's. A handler, unlike ignoring the signal, is not inherited.
    ours = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(argv)
    except OSError as error:
        return f"Cannot start {argv[0]}: {error.strerror}."
    finally:
        signal.signal(signal.SIGINT, ours)
    return f"{argv[0]} ended with status {code}." if code else ""


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
