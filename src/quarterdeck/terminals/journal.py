"""All that is written to disk about terminals: what ran where and when, and how it ended."""

import asyncio
import logging
import os
import uuid
from contextlib import suppress
from pathlib import Path

import msgspec

from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.system import tree
from quarterdeck.system.paths import Home
from quarterdeck.system.process import GRACE_SECONDS

MAX_BYTES = 1024 * 1024
_FIELDS = ("argv", "cwd", "opened_at", "ended_at", "exit_code")
# An agent's mark starts with the home's id. This does not, so `qd` in a terminal is an operator.
_MARK = "terminal-"


class Journal:
    def __init__(self, home: Home) -> None:
        self._folder = Path(home.folder("terminals"))
        self._history = self._folder / "history.jsonl"
        self._left_running = list(self._folder.glob(f"{_MARK}*"))

    @staticmethod
    def new_mark() -> str:
        """Inherited by all that a program starts, so that the next daemon can find them."""
        return _MARK + uuid.uuid4().hex

    def note(self, mark: str, info: TerminalInfo) -> None:
        """Call it when a program has started, and again when it has ended."""
        line = msgspec.json.encode({field: getattr(info, field) for field in _FIELDS})
        try:
            if info.running:
                (self._folder / mark).touch(0o600)
            else:
                (self._folder / mark).unlink(missing_ok=True)
            self._history.touch(0o600)
            with self._history.open("ab") as history:
                history.write(line + b"\n")
            if self._history.stat().st_size > MAX_BYTES:
                os.replace(self._history, f"{self._history}.old")
        except OSError as error:  # a shell is most wanted when the disk is full
            logging.getLogger(__name__).warning("A terminal went unrecorded: %s", error)

    async def reap(self) -> None:
        """End what is left of the terminals that were running when the last daemon was killed."""
        if marks := tuple(note.name for note in self._left_running):
            if await tree.end(lambda: tree.marked(marks), GRACE_SECONDS):
                return
            for note in self._left_running:
                with suppress(OSError):
                    await asyncio.to_thread(note.unlink)
