"""One terminal: a program, the core that it draws on, and the frames for those who watch."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import (
    MAX_INPUT_BYTES,
    MAX_NAME,
    Cursor,
    Frame,
    Key,
    Mode,
    Mouse,
    Row,
    TerminalInfo,
    Transcript,
)
from quarterdeck.model.text import one_line
from quarterdeck.terminals.changes import Changes
from quarterdeck.terminals.core import SYNCHRONISED_UPDATE, Core
from quarterdeck.terminals.keys import encode_key, encode_paste
from quarterdeck.terminals.mouse import encode_mouse
from quarterdeck.terminals.pty import Pty

FRAME_SECONDS = 1 / 30
ECHO_SECONDS = 0.02  # output this soon after input is not held for the next frame
UPDATE_SECONDS = 0.2  # how long a program may hold the screen for a synchronised update
TAB_SECONDS = 0.1  # a title may change as fast as a spinner turns
MAX_TRANSCRIPTS = 8

OnChange = Callable[[TerminalInfo, TerminalInfo], None]  # before, and after


class Terminal:
    def __init__(self, info: TerminalInfo, pty: Pty, core: type[Core], on_change: OnChange) -> None:
        self.info = info
        self._pty, self._on_change = pty, on_change
        self._core = core(info.columns, info.rows, self._reply)
        self._drawn, self._typed = Changes(), Changes()
        self._typed_at = 0.0
        self._closed = self._tab_due = False
        self._title = self._titled_under = ""
        self._transcripts: dict[int, Core] = {}
        self._transcript_ids = itertools.count(1)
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
        if self.info.bell:
            self._update(bell=False)

    def press(self, key: Key) -> None:
        self.write(encode_key(key, self._core))

    def paste(self, text: str) -> None:
        self.write(encode_paste(text, self._core))

    def point(self, mouse: Mouse) -> None:
        if data := encode_mouse(mouse, self._core):
            self.write(data)

    def focus(self, focused: bool) -> None:
        self._core.rang = False
        self._update(bell=False)
        if self.info.running and self._core.mode(Mode.FOCUS_REPORTS):
            self._reply(b"\x1b[I" if focused else b"\x1b[O")

    def rename(self, label: str) -> None:
        self._update(label=one_line(label, MAX_NAME))

    def resize(self, columns: int, rows: int) -> None:
        if (columns, rows) != (self.info.columns, self.info.rows):
            self._core.resize(columns, rows)
            self._pty.resize(columns, rows)
            self._update(columns=columns, rows=rows)
            self._drawn.announce()

    def read(self, top: int | None = None, transcript: int | None = None) -> Frame:
        """Every row of the screen, or of the page of scrollback from `top`."""
        if top is None and transcript is None:
            return self._frame(dict(enumerate(self._core.screen())))
        if not (core := self._core if transcript is None else self._transcripts.get(transcript)):
            raise Refused("unknown_transcript", f"Transcript {transcript} is no longer held.")
        history = core.history()
        top = history if top is None else min(max(top, 0), history)
        rows = dict(enumerate(core.page(top)))
        return Frame(self.info.columns, len(rows), rows, Cursor(visible=False), history, top)

    @contextmanager
    def transcript(self) -> Iterator[Transcript]:
        """Its rows keep their numbers, however much the program goes on to print."""
        if len(self._transcripts) >= MAX_TRANSCRIPTS:
            raise Refused("too_many", f"{MAX_TRANSCRIPTS} clients are reading this scrollback.")
        number = next(self._transcript_ids)
        copy = self._transcripts[number] = self._core.copy()
        try:
            yield Transcript(number, copy.lines())
        finally:
            del self._transcripts[number]

    async def frames(self) -> AsyncIterator[Frame]:
        """Each is made when it is asked for, so a slow watcher skips states and delays nobody."""
        sent: list[Row] = []
        last = None
        while not self._closed:
            seen, made_at = self._drawn.count, time.monotonic()
            rows = self._core.screen()
            resized = len(rows) != len(sent)
            frame = self._frame({y: r for y, r in enumerate(rows) if resized or r != sent[y]})
            sent, outline = (
                rows,
                (frame.columns, frame.cursor, frame.history, frame.modes, frame.kitty_flags),
            )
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
        core, size = self._core, (self.info.columns, self.info.rows)
        top = core.history()
        return Frame(*size, changed, core.cursor(), top, top, core.modes(), core.kitty_flags())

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
        if not self._tab_due:
            self._tab_due = True
            asyncio.get_running_loop().call_later(TAB_SECONDS, self._update_tab)

    def _update_tab(self) -> None:
        """A prompt's title says nothing of vim, and vim's nothing of the prompt that follows."""
        core, job = self._core, one_line(self._pty.job(), MAX_NAME)
        if core.title != self._title:
            self._title, self._titled_under = core.title, job
        title = one_line(self._title, MAX_NAME) if job == self._titled_under else ""
        self._update(title=title, job=job, bell=self.info.bell or core.rang)
        self._tab_due = core.rang = False

    def _on_exit(self, code: int) -> None:
        self._update(exit_code=code, ended_at=time.time(), job="")

    def _update(self, **changes: object) -> None:
        if (info := replace(self.info, **changes)) != self.info:
            before, self.info = self.info, info
            self._on_change(before, info)
