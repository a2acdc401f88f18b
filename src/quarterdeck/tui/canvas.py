"""Widgets that draw only the rows in view, however much they hold."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple, Protocol

from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.style import Style
from textual.widget import Widget

from quarterdeck.tui.look import text

NOTHING = Content("")
WHEEL_ROWS = 3


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._strips: list[Strip] = []
        self._blank = Strip([])
        self._known: dict[Hashable, Strip] = {}
        self._drawn_for: tuple[Size, Style] | None = None
        self._caption_keys: tuple[Hashable, ...] = ()
        self._redraw_due = False

    def draw(self) -> Sequence[Content]:
        """The rows in view."""
        raise NotImplementedError

    def captions(self) -> tuple[Content, Content]:
        """What the top and the bottom border say."""
        return NOTHING, NOTHING

    def move(self, rows: int) -> None:
        """Move the cursor or the view, where there is one."""

    def jump(self, to_end: bool) -> None:
        """The same, all the way."""

    def redraw(self) -> None:
        """However often it is asked for, one comparison follows, and only changes are painted."""
        if not self._redraw_due:
            self._redraw_due = self.call_later(self._redraw)

    def refit(self) -> None:
        """Its height has changed. Textual misses that while an earlier layout is pending."""
        self.refresh(layout=True)
        self.call_after_refresh(self.refresh, layout=True)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != (self.size, self.visual_style):
            self._draw()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else self._blank

    def _redraw(self) -> None:
        self._redraw_due = False
        title, subtitle = captions = self.captions()
        if (keys := tuple(map(_key, captions))) != self._caption_keys:
            self._caption_keys = keys
            self.border_title, self.border_subtitle = title, subtitle
        before = self._strips
        self._draw()
        for y, (old, new) in enumerate(zip_longest(before, self._strips)):
            if old is not new:
                self.refresh(Region(0, y, self.size.width, 1))

    def _draw(self) -> None:
        size, style = self.size, self.visual_style
        known = self._known if self._drawn_for == (size, style) else {}
        self._drawn_for, self._known, self._strips = (size, style), {}, []
        self._blank = Strip.blank(size.width, style.rich_style)
        for row in self.draw() if size.area else ():
            if (strip := known.get(key := _key(row))) is None:
                fitted = row.truncate(size.width, ellipsis=True, pad=True)
                strip = Strip(fitted.render_segments(style))
            self._known[key] = strip
            self._strips.append(strip)

    def on_mount(self) -> None:
        self._redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move(WHEEL_ROWS)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move(-WHEEL_ROWS)


def _key(content: Content) -> Hashable:
    """Content compares equal whatever its colours."""
    return content.plain, tuple(content.spans)


def window(top: int, cursor: int, height: int, total: int) -> range:
    """The rows of a list to show: from `top`, moved just enough to hold the cursor."""
    top = max(min(top, cursor, total - height), cursor - height + 1, 0)
    return range(top, min(top + height, total))


class CursorList(Canvas):
    """Rows with a cursor on one of them. `moved` is called after each move."""

    cursor = _top = 0

    def __init__(
        self,
        id: str | None = None,
        classes: str | None = None,
        moved: Callable[[], None] | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self._moved = moved

    def length(self) -> int:
        raise NotImplementedError

    def move(self, rows: int) -> None:
        self.cursor = max(min(self.cursor + rows, self.length() - 1), 0)
        if self._moved:
            self._moved()
        self.redraw()

    def jump(self, to_end: bool) -> None:
        self.cursor = 0
        self.move(self.length() * to_end)

    def in_view(self, height: int) -> range:
        shown = window(self._top, self.cursor, height, self.length())
        self._top = shown.start if shown else 0
        return shown


class Line(NamedTuple):
    """`body` wraps beside `lead`."""

    body: Content = NOTHING
    lead: Content = NOTHING
    wraps: bool = True

    def rows(self, width: int) -> list[Content]:
        indent = self.lead.cell_length
        room = max(width - indent, 2)
        if not self.wraps or self.body.cell_length <= room:
            return [self.lead + self.body]
        first, *rest = self.body.wrap(room)
        return [self.lead + first, *(row.pad_left(indent) for row in rest)]


def paragraphs(words: str, style: str = "", lead: Content = NOTHING) -> Iterator[Line]:
    for line in words.split("\n"):
        yield Line(text(line, style), lead)
        lead = Content.blank(lead.cell_length)


class Lines(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Line: ...


class Pager(Canvas):
    """Wrapped lines. The place in them is a line and a row of it, so no other line is measured."""

    lines: Lines = ()
    _top = (0, 0)
    _tails = False  # the view keeps to the end for as long as the reader leaves it there
    _following = False

    def show(self, lines: Lines, tail: bool = False) -> None:
        self._top, self._tails, self._following = (0, 0), tail, tail
        self.update(lines)

    def update(self, lines: Lines, dropped: int = 0) -> None:
        """Keep the reader's place, given how many lines have gone from the start."""
        self.lines = lines
        self._top = max((self._top[0] - dropped, self._top[1]), (0, 0))
        self.redraw()

    @property
    def at_end(self) -> bool:
        return self._following or self._top >= self._last_top()

    @property
    def position(self) -> str:
        """Which ways there is more to read, and how far down the view is."""
        last = self._last_top()
        if last == (0, 0) or not self.size.height:
            return ""
        top = last if self._following else min(self._top, last)
        arrows = ("↑" if top > (0, 0) else "") + ("↓ more" if top < last else " end")
        return f"{arrows} {top[0] + 1:,}/{len(self.lines):,}"

    def captions(self) -> tuple[Content, Content]:
        return NOTHING, text(self.position)

    def move(self, rows: int) -> None:
        last = self._last_top()
        index, row = last if self._following else min(self._top, last)
        row += rows
        while row < 0 < index:
            index -= 1
            row += len(self._rows(index))
        while index < last[0] and row >= (height := len(self._rows(index))):
            index, row = index + 1, row - height
        self._top = min((index, max(row, 0)), last)
        self._following = self._tails and self._top == last
        self.redraw()

    def jump(self, to_end: bool) -> None:
        self._top = self._last_top() if to_end else (0, 0)
        self._following = self._tails and to_end
        self.redraw()

    def draw(self) -> Sequence[Content]:
        last = self._last_top()
        first, skipped = last if self._following else min(self._top, last)
        width, height = self.size
        wanted = skipped + height
        rows: list[Content] = []
        for index in range(first, len(self.lines)):
            if len(rows) >= wanted:
                break
            rows += self.lines[index].rows(width)
        return rows[skipped:wanted]

    def _rows(self, index: int) -> list[Content]:
        return self.lines[index].rows(self.size.width)

    def _last_top(self) -> tuple[int, int]:
        width, room = self.size
        for index in reversed(range(len(self.lines) if room else 0)):
            room -= len(self.lines[index].rows(width))
            if room <= 0:
                return index, -room
        return 0, 0
