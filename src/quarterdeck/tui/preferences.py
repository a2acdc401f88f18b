"""The user's keys and look, kept in step with their settings."""

import os
from collections.abc import Callable, Mapping

from quarterdeck.config.glance import glance
from quarterdeck.model.look import Look
from quarterdeck.tui import keymap


class Preferences:
    """They are this machine's, whichever host is on show. With no file, the defaults."""

    def __init__(self, file: str = "", env: Mapping[str, str] | None = None) -> None:
        self.file, self._env = file, env or {}
        self.look = Look()
        self.problems: list[str] = []  # of the keys
        self.changed: Callable[[], None] = lambda: None
        self._stamp: object = None
        self._keys: object = None
        keymap.remap({})
        self.follow()

    def follow(self) -> None:
        """Costs one stat unless the file has changed."""
        if not self.file or self._stamp == (stamp := _stamp(self.file)):
            return
        before, self._stamp = (self.look, self._keys), stamp
        self.look = Look.of(glance(self.file, "look"), self._env)
        self._keys = table = glance(self.file, "keys")
        chord = glance(self.file, "terminal").get("escape_key", "ctrl+]")
        self.problems = keymap.remap(table, str(chord).lower())
        if before != (self.look, self._keys):
            self.changed()


def _stamp(file: str) -> tuple[int, ...]:
    try:
        found = os.stat(file)
    except OSError:
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns
