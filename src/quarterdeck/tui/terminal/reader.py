"""Scrolling, searching and selecting in a transcript. A place is an offset into its text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from rich.cells import cell_len

Mark = Literal["match", "selection", "caret"]

_WORD = re.compile(r"\S+")
_JOINER = "\u200d"


class Reader:
    def __init__(self, lines: list[str], home: int, height: int) -> None:
        """`home` is the first row on show when the terminal is live."""
        self.top = self.home = home
        self.height = height
        self.caret: int | None = None
        self.query = ""
        self._text = "".join(lines)
        self._starts = list(accumulate(map(len, lines), initial=0))
        self._last_row = len(lines) - 1
        self._anchor: int | None = None
        self._by_line = False
        self._column = self._origin = 0
        self._matches: list[int] = []

    @property
    def rows(self) -> range:
        return range(self.top, min(self.top + self.height, self._last_row + 1))

    @property
    def found(self) -> str:
        if not self._matches:
            return "no match"
        return f"{max(bisect_right(self._matches, self.caret or 0), 1)} of {len(self._matches)}"

    @property
    def selected(self) -> str:
        """With nothing selected, the caret's line."""
        start, end = self._selection() or self._whole_lines(self.caret or 0, self.caret or 0)
        return self._text[start:end].rstrip("\n")

    def scroll(self, rows: int) -> None:
        self.top = min(max(self.top + rows, 0), max(self.home, self.top))

    def move(self, rows: int) -> None:
        """The caret if there is one, else the view."""
        if self.caret is None:
            return self.scroll(rows)
        column = self._column
        self.point(self._row_of(self.caret) + rows, column)
        self._column = column
        return None

    def point(self, row: int, column: int) -> None:
        row = min(max(row, 0), self._last_row)
        start = place = self._starts[row]
        while (after := self._after(place)) < self._starts[row + 1]:
            if cell_len(self._text[start:after]) > column:
                break
            place = after
        self._go(place)

    def step(self, by: int) -> None:
        place = self.caret or 0
        if by > 0:
            self._go(self._after(place))
            return
        while (place := place - 1) > 0 and self._continues(place):
            pass
        self._go(place)

    def word(self, by: int) -> None:
        caret = self.caret or 0
        if by > 0:
            later = (w.start() for w in _WORD.finditer(self._text, caret) if w.start() > caret)
            self._go(next(later, caret))
        elif before := self._text[:caret].rstrip():
            self._go(len(before) - len(before.rsplit(None, 1)[-1]))

    def edge(self, end: bool) -> None:
        first, after = self._whole_lines(self.caret or 0, self.caret or 0)
        self._go(max(after - 2, first) if end else first)

    def select(self, by_line: bool = False) -> None:
        """Start at the caret, or stop if that is what is going on."""
        if self._anchor is None:
            self._anchor = self.caret
        elif by_line == self._by_line:
            self._anchor = None
        self._by_line = by_line

    def select_word(self) -> None:
        caret = self.caret or 0
        for word in _WORD.finditer(self._text, *self._whole_lines(caret, caret)):
            if word.start() <= caret < word.end():
                self._anchor, self._by_line, self.caret = word.start(), False, word.end() - 1

    def drop_caret(self) -> None:
        self.caret = self._anchor = None
        self.query, self._matches = "", []

    def start_search(self) -> None:
        self._origin = self._starts[self.rows.stop] if self.caret is None else self.caret
        self.search("")

    def search(self, query: str) -> None:
        """Go to the nearest match above. Case counts only if the query has a capital."""
        flags = re.IGNORECASE if query == query.lower() else 0
        found = re.finditer(re.escape(query), self._text, flags) if query else ()
        self.query, self._matches = query, [match.start() for match in found]
        if self._matches:
            self._go(self._matches[bisect_right(self._matches, self._origin) - 1])

    def next_match(self, by: int) -> None:
        if matches := self._matches:
            caret = self.caret or 0
            index = bisect_right(matches, caret) if by > 0 else bisect_left(matches, caret) - 1
            self._go(matches[index % len(matches)])

    def marks(self, row: int) -> Iterator[tuple[int, int, Mark]]:
        """Ranges of that row's cells. Later ones are drawn over earlier ones."""
        first, after, length = self._starts[row], self._starts[row + 1], len(self.query)
        near = slice(bisect_right(self._matches, first - length), bisect_left(self._matches, after))
        spans: list[tuple[int, int, Mark]] = [(m, m + length, "match") for m in self._matches[near]]
        if selection := self._selection():
            spans.append((*selection, "selection"))
        if self.caret is not None:
            spans.append((self.caret, self._after(self.caret), "caret"))
        for start, end, mark in spans:
            if start < after and end > first:
                yield (
                    self._cells(first, max(start, first)),
                    self._cells(first, min(end, after)),
                    mark,
                )

    def _cells(self, start: int, end: int) -> int:
        return cell_len(self._text[start:end].replace("\n", " "))

    def _selection(self) -> tuple[int, int] | None:
        if self._anchor is None or self.caret is None:
            return None
        start, last = sorted((self._anchor, self.caret))
        return self._whole_lines(start, last) if self._by_line else (start, self._after(last))

    def _whole_lines(self, start: int, last: int) -> tuple[int, int]:
        return self._text.rfind("\n", 0, start) + 1, self._text.find("\n", last) + 1 or len(
            self._text
        )

    def _go(self, place: int) -> None:
        self.caret = min(max(place, 0), len(self._text) - 1)
        row = self._row_of(self.caret)
        self._column = self._cells(self._starts[row], self.caret)
        if not self.top - 1 <= row <= self.top + self.height:  # a jump shows what is around it
            self.top = min(max(row - self.height // 2, 0), self.home)
        self.top = min(max(self.top, row - self.height + 1), row)

    def _row_of(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def _after(self, place: int) -> int:
        while (place := place + 1) < len(self._text) and self._continues(place):
            pass
        return place

    def _continues(self, place: int) -> bool:
        """Whether that character shares a cell with the one before it."""
        before, character = self._text[place - 1], self._text[place]
        if "\n" in (before, character):
            return False
        return before == _JOINER or not cell_len(character)
