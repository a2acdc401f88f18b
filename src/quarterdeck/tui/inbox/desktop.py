"""A desktop notification as an escape sequence, which crosses SSH with the rest of the screen."""

import subprocess
from collections.abc import Mapping
from contextlib import suppress

from quarterdeck.config.notify import Dialect
from quarterdeck.model.text import one_line

TITLE = "Quarterdeck"
TMUX_SECONDS = 2

_DIALECTS: dict[str, Dialect] = {"kitty": "osc99", "foot": "osc777", "rxvt": "osc777"}
_OPTION = "allow-passthrough"


def sequence(words: str, dialect: Dialect) -> str:
    body = one_line(words, 200)
    match dialect:
        case "osc9":
            return f"\x1b]9;{TITLE}: {body}\x07"
        case "osc777":
            return f"\x1b]777;notify;{TITLE};{body.replace(';', ',')}\x07"
        case "osc99":
            return f"\x1b]99;;{TITLE}: {body}\x1b\\"


class Desktop:
    """Its methods may run tmux, so they block."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._term = env.get("TERM", "")
        self._pane = env.get("TMUX_PANE") if "TMUX" in env else None
        self._opened = False

    def notification(self, words: str, dialect: Dialect | None) -> str:
        """What to write. With no dialect, it goes by the name of the terminal."""
        term = self._term
        if self._pane:
            self._open_passthrough()
            term = self._tmux("display-message", "#{client_termname}") or term
        known = (each for name, each in _DIALECTS.items() if name in term)
        written = sequence(words, dialect or next(known, "osc9"))
        # Without a pane, tmux is at the other end of SSH.
        if self._pane or self._term.startswith("tmux"):
            return "\x1bPtmux;" + written.replace("\x1b", "\x1b\x1b") + "\x1b\\"
        return written

    def close(self) -> None:
        if self._opened:
            self._tmux("set-option", "-u", _OPTION)

    def _open_passthrough(self) -> None:
        """For our pane alone, unless the user has set it there. `all` came with tmux 3.4."""
        if not self._opened and self._tmux("show-options", _OPTION) == "":
            values = ("all", "on")
            self._opened = any(self._tmux("set-option", _OPTION, v) is not None for v in values)

    def _tmux(self, verb: str, *arguments: str) -> str | None:
        """None if it failed."""
        with suppress(OSError, subprocess.SubprocessError):
            return subprocess.run(
                ["tmux", verb, "-p", "-t", self._pane or "", *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=TMUX_SECONDS,
                check=True,
            ).stdout.strip()
        return None
