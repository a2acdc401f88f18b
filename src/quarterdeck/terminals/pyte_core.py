"""The portable core: pyte, kept from the sequences that it would misread."""

import codecs
import re
from typing import Self

import pyte

from quarterdeck.model.terminal import CoreName, Cursor, Mode, Row
from quarterdeck.terminals.core import Reply
from quarterdeck.terminals.pyte_screen import Screen, unpack

_MAX_SEQUENCE = 4096
# A string (OSC, DCS, APC, PM, SOS), or a control sequence with more than digits and semicolons.
_MISREAD = re.compile(
    r"\x1b[\]P_^X][^\x07\x18\x1a\x1b]*(?:\x1b\\|[\x07\x18\x1a]|(?=\x1b))"
    r"|\x1b\[(?![0-9;]*[@-~]|\?[0-9;]*[hl])(?P<parameters>[0-?]*)(?P<final>[ -/]*[@-~])"
    r"|\x1b[ $&'*+\-./].|[\x80-\x9f]"
)
_TITLE = re.compile(r"\x1b\][02];([^\x07\x1b]*)")
_UNFINISHED = re.compile(r"\x1b(?:[\]P_^X][^\x07\x18\x1a\x1b]*\x1b?|\[[0-?]*[ -/]*|[ -/])?\Z")


class _Stream(pyte.Stream):
    escape = pyte.Stream.escape | {"E": "next_line"}
    csi = pyte.Stream.csi | {
        "S": "scroll_up",
        "T": "scroll_down",
        "Z": "back_tab",
        "`": "cursor_to_column",
        "b": "repeat",
        "s": "save_cursor",
        "u": "restore_cursor",
    }

    def _send_to_parser(self, data: str) -> bool | None:
        try:
            return super()._send_to_parser(data)
        except Exception:  # pyte raises on parameters it does not expect, and resets its parser
            return True


class PyteCore:
    name: CoreName = "pyte"

    def __init__(self, columns: int, rows: int, reply: Reply) -> None:
        self._screen = Screen(columns, rows, reply)
        self._stream = _Stream(self._screen)
        self._stream.use_utf8 = False  # it is given text, and would ignore line drawing otherwise
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._held = self.title = ""
        self.rang = False
        self._rows: dict[int, Row] = {}

    def feed(self, data: bytes) -> None:
        text, self._held = self._held + self._decode(data), ""
        if unfinished := _UNFINISHED.search(text):
            text, held = text[: unfinished.start()], unfinished[0]
            self._held = held if len(held) < _MAX_SEQUENCE else held[:2] + held[-1]
        start = 0
        for found in _MISREAD.finditer(text):
            self._stream.feed(text[start : found.start()])
            start = found.end()
            if found["final"]:
                self._screen.extended_sequence(found["parameters"], found["final"])
            elif title := _TITLE.match(found[0]):
                self.title = title[1]
        self._stream.feed(text[start:])
        self.rang, self._screen.rang = self.rang or self._screen.rang, False

    def resize(self, columns: int, rows: int) -> None:
        self._screen.resize(rows, columns)

    def screen(self) -> list[Row]:
        screen = self._screen
        self._rows.update((y, screen.row(y)) for y in screen.dirty if y < screen.lines)
        screen.dirty.clear()
        return [self._rows[y] for y in range(screen.lines)]

    def page(self, top: int) -> list[Row]:
        end = min(top + self._screen.lines, self.history())
        older = [unpack(self._screen.scrollback[y])[0] for y in range(top, end)]
        return (older + self.screen())[: self._screen.lines]

    def history(self) -> int:
        return 0 if self._screen.on_alternate else len(self._screen.scrollback)

    def lines(self) -> list[str]:
        screen = self._screen
        older = [] if screen.on_alternate else list(screen.scrollback)
        lines = []
        for row, wraps in map(unpack, older + [screen.packed(y) for y in range(screen.lines)]):
            text = "".join([run[0] for run in row])
            missing = wraps - sum([run[1] for run in row]) if wraps else 0
            lines.append(text + " " * missing if wraps else text.rstrip(" ") + "\n")
        return lines

    def copy(self) -> Self:
        screen = self._screen
        copy = type(self)(screen.columns, screen.lines, lambda _: None)
        if not screen.on_alternate:
            copy._screen.scrollback = screen.scrollback.copy()
        for y, line in screen.buffer.items():
            copy._screen.buffer[y].update(line)
            vars(copy._screen.buffer[y]).update(vars(line))
        return copy

    def on_alternate(self) -> bool:
        return self._screen.on_alternate

    def cursor(self) -> Cursor:
        screen, cursor = self._screen, self._screen.cursor
        return Cursor(min(cursor.x, screen.columns - 1), cursor.y, not cursor.hidden, screen.shape)

    def mode(self, number: int) -> bool:
        return number << 5 in self._screen.mode  # how pyte tells private modes from ANSI ones

    def modes(self) -> tuple[int, ...]:
        return tuple(mode.value for mode in Mode if self.mode(mode))

    def kitty_flags(self) -> int:
        return self._screen.kitty_flags[-1]
