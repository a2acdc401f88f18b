"""`qd term attach`: one terminal on the whole window, with the keyboard's bytes passed as typed."""

import asyncio
import os
import signal
import sys
import termios
import tty
from collections.abc import Iterator
from contextlib import aclosing, contextmanager
from functools import lru_cache

from quarterdeck.cli.common import home
from quarterdeck.model.chord import Chord
from quarterdeck.model.terminal import (
    ATTRIBUTE_CODES,
    CURSOR_STYLES,
    DEFAULT_COLOUR,
    MAX_COLUMNS,
    MAX_ROWS,
    RGB,
    Frame,
    Mode,
    Pen,
    Row,
    TerminalInfo,
    printable,
)
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.client import Client
from quarterdeck.system.native import when_told_to_stop

assert sys.platform != "win32"

SECOND_CHORD_SECONDS = 0.3  # pressed twice within this, the chord goes to the program
_ENTER = "\x1b[?1049h\x1b[?7l\x1b[>0u"
_LEAVE = "".join(f"\x1b[?{mode.value}l" for mode in Mode)
_LEAVE += "\x1b[<u\x1b[m\x1b[0 q\x1b[?7h\x1b[?25h\x1b[?1049l"


def attach(terminal: TerminalInfo, chord: Chord) -> TerminalInfo | None:
    """Returns the terminal as it was last seen, or None if it was closed meanwhile."""
    with _whole_window():
        return asyncio.run(_Attachment(terminal, chord).run())


class _Attachment:
    def __init__(self, terminal: TerminalInfo, chord: Chord) -> None:
        self._id, self._chord = terminal.id, chord.pattern
        self._info: TerminalInfo | None = terminal
        self._client = Client(home())
        self._leave = asyncio.Event()
        self._leaving: asyncio.TimerHandle | None = None
        self._rows: dict[int, Row] = {}
        self._shown: Frame | None = None

    async def run(self) -> TerminalInfo | None:
        loop = asyncio.get_running_loop()
        await self._client.call(self._resize())
        loop.add_reader(0, self._read)
        loop.add_signal_handler(signal.SIGWINCH, self._resized)
        when_told_to_stop(self._leave.set)
        works = (self._paint_frames(), self._until_it_ends(), self._leave.wait())
        jobs = [asyncio.create_task(work) for work in works]
        done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        self._client.close()
        for error in [job.exception() for job in done]:
            if error:
                raise error
        return self._info

    async def _until_it_ends(self) -> None:
        async with aclosing(self._client.stream(commands.WatchTerminals())) as lists:
            async for terminals in lists:
                self._info = next((each for each in terminals if each.id == self._id), None)
                if not self._info or not self._info.running:
                    return

    async def _paint_frames(self) -> None:
        async with aclosing(self._client.stream(commands.WatchScreen(self._id))) as frames:
            async for frame in frames:
                self._rows |= frame.changed
                self._paint(frame)
        self._info = None

    def _paint(self, frame: Frame) -> None:
        last, (columns, rows) = self._shown, _window()
        parts = ["\x1b[?25l"]
        afresh = not last or (last.columns, last.rows) != (frame.columns, frame.rows)
        if afresh:
            parts.append("\x1b[m\x1b[2J")
        for y in range(frame.rows) if afresh else frame.changed:
            if y < rows:
                parts.append(f"\x1b[{y + 1}H\x1b[m\x1b[K{_ansi(self._rows.get(y, ()), columns)}")
        if not last or last.modes != frame.modes:
            parts += [f"\x1b[?{mode.value}l" for mode in Mode if mode not in frame.modes]
            parts += [f"\x1b[?{mode}h" for mode in frame.modes]
        if frame.kitty_flags != (last.kitty_flags if last else 0):
            parts.append(f"\x1b[={frame.kitty_flags}u")
        cursor = frame.cursor
        if not last or last.cursor.shape != cursor.shape:
            parts.append(CURSOR_STYLES[cursor.shape])
        parts.append(f"\x1b[{cursor.y + 1};{cursor.x + 1}H" + "\x1b[?25h" * cursor.visible)
        self._shown = frame
        _write("".join(parts))  # it blocks on a slow link, and the frames between are skipped

    def _read(self) -> None:
        try:
            data = os.read(0, 1 << 16)
        except OSError:
            data = b""
        if not data:
            asyncio.get_running_loop().remove_reader(0)
            self._leave.set()
            return
        start = 0
        for found in self._chord.finditer(data):
            self._type(data[start : found.start()])
            start = found.end()
            if self._leaving:
                self._leaving.cancel()
                self._leaving = None
                self._type(found[0])
            else:
                later = asyncio.get_running_loop().call_later
                self._leaving = later(SECOND_CHORD_SECONDS, self._leave.set)
        self._type(data[start:])

    def _type(self, data: bytes) -> None:
        if data and not self._leaving:
            if self._shown and (self._shown.columns, self._shown.rows) != _window():
                self._client.send(self._resize())
            self._client.send(commands.SendBytes(self._id, data))

    def _resized(self) -> None:
        self._client.send(self._resize())
        if last := self._shown:
            self._shown = None
            self._paint(last)

    def _resize(self) -> commands.ResizeTerminal:
        return commands.ResizeTerminal(self._id, *_window())


@contextmanager
def _whole_window() -> Iterator[None]:
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    _write(_ENTER)
    try:
        yield
    finally:
        _write(_LEAVE)
        termios.tcsetattr(0, termios.TCSAFLUSH, before)


def _window() -> tuple[int, int]:
    columns, rows = os.get_terminal_size(1)
    return min(max(columns or 80, 2), MAX_COLUMNS), min(rows or 24, MAX_ROWS)


def _write(text: str) -> None:
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _ansi(row: Row, columns: int) -> str:
    parts: list[str] = []
    x = 0
    for text, cells, pen in row:
        if x >= columns:
            break
        x += cells
        parts += _sgr(pen), printable(text)
        if not text.isascii():  # the outer terminal may measure it otherwise
            parts.append(f"\x1b[{x + 1}G")
    return "".join(parts)


@lru_cache(4096)
def _sgr(pen: Pen) -> str:
    codes = [0, *(code for bit, code in enumerate(ATTRIBUTE_CODES) if pen[2] >> bit & 1)]
    for ground, colour in ((38, pen[0]), (48, pen[1])):
        if colour != DEFAULT_COLOUR:
            codes += (
                (ground, 2, *(colour ^ RGB).to_bytes(3)) if colour & RGB else (ground, 5, colour)
            )
    return f"\x1b[{';'.join(map(str, codes))}m"
