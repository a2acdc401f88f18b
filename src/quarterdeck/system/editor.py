"""Running the user's editor, on the user's terminal."""

import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping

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


def run_editor(argv: list[str]) -> None:
    # ctrl+c is the editor's. A handler, unlike ignoring the signal, is not inherited.
    ours = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        code = subprocess.call(argv, stdout=2)  # our own output may be going to a pipe
    except OSError as error:
        problem = f"Cannot start {argv[0]}: {error.strerror}."
        raise QuarterdeckError("editor_failed", problem) from None
    finally:
        signal.signal(signal.SIGINT, ours)
    if code:
        raise QuarterdeckError("editor_failed", f"{argv[0]} ended with status {code}.")
