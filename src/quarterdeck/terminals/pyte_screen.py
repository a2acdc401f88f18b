"""What pyte's screen lacks: scrollback, the alternate screen, and keeping all of the text."""

import marshal
import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import pyte
from pyte import graphics, modes
from pyte.screens import Margins, wcwidth

from quarterdeck.model.terminal import (
    ATTRIBUTES,
    DEFAULT_COLOUR,
    RGB,
    SCROLLBACK_ROWS,
    CursorShape,
    Pen,
    Row,
    Run,
)
from quarterdeck.terminals.core import Reply, row_of

_ALTERNATE_SCREEN = {47, 1047, 1049}
_WITH_SAVED_CURSOR = 1049
_132_COLUMNS = 3  # the size is the operator's to choose
_KITTY_STACK_DEPTH = 8
_SHAPES: dict[int, CursorShape] = {3: "underline", 4: "underline", 5: "bar", 6: "bar"}
# The attributes of a pyte character, in its order, by our names.
_ATTRIBUTES = ("bold", "italic", "underline", "strike", "reverse", "blink")
_COLOURS = {"default": DEFAULT_COLOUR} | {
    name: code % 10 + (8 if code >= 90 else 0)
    for table in (graphics.FG_ANSI, graphics.FG_AIXTERM, graphics.BG_AIXTERM)
    for code, name in table.items()
    if name != "default"
}


class Screen(pyte.Screen):
    def __init__(self, columns: int, rows: int, reply: Reply) -> None:
        self.scrollback: deque[bytes] = deque(maxlen=SCROLLBACK_ROWS)
        self.rang = self._drawing = False
        self._reply = reply
        super().__init__(columns, rows)

    @property
    def on_alternate(self) -> bool:
        return self._primary is not None

    def row(self, y: int) -> Row:
        return row_of(self._cells(y))

    def packed(self, y: int) -> bytes:
        """For `unpack`. As objects, a full scrollback would take several times the memory."""
        return marshal.dumps((self.row(y), vars(self.buffer[y]).get("wraps_at", 0)))

    def bell(self, *_: Any) -> None:
        self.rang = True

    def reset(self) -> None:
        self._primary: dict[int, Any] | None = None  # set aside while on the alternate screen
        self._last_drawn = ""
        self.shape: CursorShape = "block"
        self.kitty_flags = [0]
        super().reset()

    def write_process_input(self, data: str) -> None:
        self._reply(data.encode())

    def draw(self, data: str) -> None:
        """pyte drops what follows a zero-width character, and splits a wide one at the margin."""
        self._last_drawn, self._drawing = data[-1:], True
        try:
            self._draw(data)
        finally:
            self._drawing = False

    def linefeed(self) -> None:
        """Within `draw`, this is how pyte wraps."""
        line = self.buffer[self.cursor.y]
        if self._drawing:
            vars(line)["wraps_at"] = max(line, default=0) + 1
        super().linefeed()

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        if how != 1:
            vars(self.buffer[self.cursor.y]).pop("wraps_at", None)
        super().erase_in_line(how, private)

    def _draw(self, data: str) -> None:
        if data.isascii() and data.isprintable():
            return super().draw(data)
        for character in data:
            width = wcwidth(character)
            if width == 2 and self.cursor.x == self.columns - 1 and modes.DECAWM in self.mode:
                self.cursor.x = self.columns
            if width > 0:
                super().draw(character)
            elif width == 0 and self.cursor.x:
                line, x = self.buffer[self.cursor.y], self.cursor.x - 1
                x -= x > 0 and not line[x].data
                line[x] = line[x]._replace(data=(line[x].data + character)[:32])
                self.dirty.add(self.cursor.y)
        return None

    def repeat(self, count: int = 1) -> None:
        self.draw(self._last_drawn * min(count or 1, self.columns))

    def back_tab(self, count: int = 1) -> None:
        stops = sorted({0, *(stop for stop in self.tabstops if stop < self.cursor.x)})
        self.cursor.x = stops[max(len(stops) - (count or 1), 0)]

    def next_line(self) -> None:
        self.index()
        self.carriage_return()

    def index(self) -> None:
        top, bottom = self._region
        if top == 0 and self.cursor.y == bottom and not self.on_alternate:
            self.scrollback.append(self.packed(0))
        super().index()

    def scroll_up(self, count: int = 1) -> None:
        y, self.cursor.y = self.cursor.y, self._region.bottom
        for _ in range(min(count or 1, self.lines)):
            self.index()
        self.cursor.y = y

    def scroll_down(self, count: int = 1) -> None:
        y, self.cursor.y = self.cursor.y, self._region.top
        for _ in range(min(count or 1, self.lines)):
            self.reverse_index()
        self.cursor.y = y

    def delete_lines(self, count: int | None = None) -> None:
        for y in range(self.lines):
            self.buffer[y]  # pyte moves only the rows that exist, and this makes them
        super().delete_lines(count)

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self.scrollback.clear()
            return
        super().erase_in_display(how)
        for y, line in self.buffer.items():
            if how == 2 or (y < self.cursor.y if how else y > self.cursor.y):
                vars(line).pop("wraps_at", None)

    def save_cursor(self, *_: int) -> None:
        """A terminal has one saved cursor, where pyte has a stack."""
        self.savepoints.clear()
        super().save_cursor()

    def restore_cursor(self, *_: int) -> None:
        super().restore_cursor()
        self.save_cursor()

    def set_mode(self, *numbers: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _ALTERNATE_SCREEN & {*numbers} and self._primary is None:
            self._primary, self._primary_cursor = dict(self.buffer), (self.cursor.x, self.cursor.y)
            self._replace_rows({})
        super().set_mode(*(number for number in numbers if number != _132_COLUMNS), **kwargs)

    def reset_mode(self, *numbers: int, **kwargs: Any) -> None:
        if kwargs.get("private") and _ALTERNATE_SCREEN & {*numbers} and self._primary is not None:
            self._replace_rows(self._primary)
            self._primary = None
            if _WITH_SAVED_CURSOR in numbers:
                self.cursor.x, self.cursor.y = self._primary_cursor
            self._fit()
        super().reset_mode(*(number for number in numbers if number != _132_COLUMNS), **kwargs)

    def resize(self, lines: int | None = None, columns: int | None = None) -> None:
        self.lines, self.columns = lines or self.lines, columns or self.columns
        self.tabstops = set(range(8, self.columns, 8))
        self.margins = None
        self._fit()

    def extended_sequence(self, parameters: str, final: str) -> None:
        """A control sequence with a prefix, a colon or an intermediate character."""
        prefix = parameters[:1] if parameters[:1] in "<=>?" else ""
        first = (_numbers(parameters) or [0])[0]
        flags = self.kitty_flags
        match prefix, final:
            case "", "m":
                self.select_graphic_rendition(*_without_colons(parameters))
            case "", " q":
                self.shape = _SHAPES.get(first, "block")
            case ">", "u":
                self.kitty_flags = [*flags[-_KITTY_STACK_DEPTH:], first & 31]
            case "<", "u":
                self.kitty_flags = flags[: -(first or 1)] or [0]
            case "=", "u":
                how = (_numbers(parameters)[1:] or [1])[0]
                flags[-1] = {2: flags[-1] | first, 3: flags[-1] & ~first}.get(how, first) & 31
            case "?", "u":
                self.write_process_input(f"\x1b[?{flags[-1]}u")
            case ">", "c":
                self.write_process_input("\x1b[>1;0;0c")

    @property
    def _region(self) -> Margins:
        return self.margins or Margins(0, self.lines - 1)

    def _replace_rows(self, rows: dict[int, Any]) -> None:
        self.buffer.clear()
        self.buffer.update(rows)
        self.dirty.update(range(self.lines))

    def _fit(self) -> None:
        """Scroll as far as keeps the cursor on a screen of the present size, and cut the rest."""
        surplus = max(self.cursor.y - self.lines + 1, 0)
        if not self.on_alternate:
            self.scrollback.extend(self.packed(y) for y in range(surplus))
        self._replace_rows({y: self.buffer[y + surplus] for y in range(self.lines)})
        for line in self.buffer.values():
            for x in [x for x in line if x >= self.columns]:
                del line[x]
        self.cursor.y -= surplus
        self.cursor.x = min(self.cursor.x, self.columns)

    def _cells(self, y: int) -> Iterator[Run]:
        line, x = self.buffer[y], 0
        end = min(max(line, default=-1) + 1, self.columns)
        while x < end:
            character = line[x]
            text, width = character.data or " ", 1
            if not text.isascii() and wcwidth(text[0]) == 2:
                whole = x + 1 < end and not line[x + 1].data
                text, width = (text, 2) if whole else (" ", 1)
            yield text, width, _pen(character[1:])
            x += width


def unpack(packed: bytes) -> tuple[Row, int]:
    """A row, and how many of its cells run on into the next: none if its line ends there."""
    unpacked: tuple[Row, int] = marshal.loads(packed)
    return unpacked


def _numbers(parameters: str) -> list[int]:
    return [int(digits[:5]) for digits in re.findall(r"\d+", parameters)]


def _without_colons(parameters: str) -> Iterator[int]:
    """`38:2::r:g:b` as `38;2;r;g;b`, and a curly underline as a plain one."""
    for group in parameters.split(";"):
        match _numbers(group) or [0]:
            case [38 | 48 as ground, 2, *rest] if len(rest) >= 3:
                yield from (ground, 2, *rest[-3:])
            case [38 | 48 as ground, 5, index]:
                yield from (ground, 5, index)
            case [4, 0]:
                yield 24
            case [code, *_]:
                yield code


@lru_cache(4096)
def _pen(style: tuple[Any, ...]) -> Pen:
    foreground, background, *flags = style
    on = (name for name, flag in zip(_ATTRIBUTES, flags, strict=True) if flag)
    return _colour(foreground), _colour(background), sum(1 << ATTRIBUTES.index(n) for n in on)


def _colour(name: str) -> int:
    return _COLOURS[name] if name in _COLOURS else RGB | int(name, 16) & 0xFFFFFF
