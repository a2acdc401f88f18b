"""One terminal: a program, the core that it draws on, and the frames for those who watch."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from msgspec.structs import replace

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import MAX_INPUT_BYTES, Cursor, Frame, Key, Row, TerminalInfo
from quarterdeck.terminals.changes import Changes
from quarterdeck.terminals.core import SYNCHRONISED_UPDATE, Core
from quarterdeck.terminals.keys import encode_key, encode_paste
from quarterdeck.terminals.pty import Pty

FRAME_SECONDS = 1 / 30
ECHO_SECONDS = 0.02  # output this soon after input is not held for the next frame
UPDATE_SECONDS = 0.2  # how long a program may hold the screen for a synchronised update


class Terminal:
    def __init__(
        self, info: TerminalInfo, pty: Pty, core: type[Core], on_change: Callable[[], None]
    ) -> None:
        """`on_change` is called whenever `info` changes."""
        self.info = info
        self._pty, self._on_change = pty, on_change
        self._core = core(info.columns, info.rows, self._reply)
        self._drawn, self._typed = Changes(), Changes()
        self._typed_at = 0.0
        self._closed = False
        pty.start(self._on_output, self._on_exit)

    def write(self, data: bytes) -> None:
        if not self.info.running:
            raise Refused("terminal_ended", f"Terminal {self.info.id} ended: {self.info.state}.")
        if not self._has_room_for(data):
            raise Refused(
                "too_large",
                f"Nothing was sent: terminal {self.info.id} holds at most "
                f"{MAX_INPUT_BYTES >> 20} MiB that its program has not read.",
            )
        self._pty.write(data)
        self._typed_at = time.monotonic()
        self._typed.announce()

    def press(self, key: Key) -> None:
        self.write(encode_key(key, self._core))

    def paste(self, text: str) -> None:
        self.write(encode_paste(text, self._core))

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.info.columns, self.info.rows):
            self._core.resize(columns, rows)
            self._pty.resize(columns, rows)
            self.info = replace(self.info, columns=columns, rows=rows)
            self._drawn.announce()
            self._on_change()

    def read(self, top: int | None = None) -> Frame:
        """Every row of the screen, or of the page of scrollback from `top`."""
        history = self._core.history()
        if top is None or top >= history:
            return self._frame(dict(enumerate(self._core.screen())))
        top = max(top, 0)
        rows = dict(enumerate(self._core.page(top)))
        return Frame(self.info.columns, self.info.rows, rows, Cursor(visible=False), history, top)

    async def frames(self) -> AsyncIterator[Frame]:
        """Each is made when it is asked for, so a slow watcher skips states and delays nobody."""
        sent: list[Row] = []
        last = None
        while not self._closed:
            seen, made_at = self._drawn.count, time.monotonic()
            rows = self._core.screen()
            resized = len(rows) != len(sent)
            frame = self._frame({y: r for y, r in enumerate(rows) if resized or r != sent[y]})
            sent, outline = rows, (frame.columns, frame.cursor, frame.history)
            if frame.changed or outline != last:
                last = outline
                yield frame
            await self._drawn.after(seen)
            await self._until_frame_is_due(made_at + FRAME_SECONDS)

    async def close(self) -> list[int]:
        """Returns the pids that would not end."""
        survivors = await self._pty.close()
        self._closed = True
        self._drawn.announce()
        return survivors

    def _frame(self, changed: dict[int, Row]) -> Frame:
        info, history = self.info, self._core.history()
        return Frame(info.columns, info.rows, changed, self._core.cursor(), history, history)

    async def _until_frame_is_due(self, due: float) -> None:
        now = time.monotonic()
        if self._typed_at + ECHO_SECONDS < now < due:
            with suppress(TimeoutError):
                async with asyncio.timeout(due - now):
                    await self._typed.after(self._typed.count)
        if self._core.mode(SYNCHRONISED_UPDATE):
            with suppress(TimeoutError):
                async with asyncio.timeout(UPDATE_SECONDS):
                    while self._core.mode(SYNCHRONISED_UPDATE):
                        await self._drawn.after(self._drawn.count)

    def _has_room_for(self, data: bytes) -> bool:
        return self._pty.backlog + len(data) <= MAX_INPUT_BYTES

    def _reply(self, data: bytes) -> None:
        if self._has_room_for(data):  # a program may ask without ever reading
            self._pty.write(data)

    def _on_output(self, data: bytes) -> None:
        self._core.feed(data)
        self._drawn.announce()

    def _on_exit(self, code: int) -> None:
        self.info = replace(self.info, exit_code=code, ended_at=time.time())
        self._on_change()
