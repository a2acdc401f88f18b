"""The pane that shows one file's diff, with a cursor on its rows."""

from collections.abc import Callable, Sequence

from textual.content import Content

from quarterdeck.model.review import ChangedFile, DiffLine, LinePage, Spot
from quarterdeck.model.text import visible
from quarterdeck.tui.canvas import NOTHING, Canvas, window
from quarterdeck.tui.look import ACTIVE, BAD, CURSOR, GOOD, MUTED, text
from quarterdeck.tui.review.files import counts, shortened
from quarterdeck.tui.review.layout import Layout, Row, folded
from quarterdeck.tui.review.notes import Note
from quarterdeck.tui.review.syntax import coloured

MARGIN_ROWS = 3  # kept in view beyond the cursor
# The sign, its colour, and the line's background.
_LOOKS = {
    "added": ("+", GOOD, "on $added"),
    "removed": ("-", BAD, "on $removed"),
    "context": (" ", MUTED, ""),
}


class CodePane(Canvas):
    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="code", classes="pane")
        self._moved = moved
        self.file: ChangedFile | None = None
        self.page = LinePage((), 0, 0)
        self.language: str | None = None
        self.split = self.on_old_side = False
        self.notice = NOTHING  # shown in place of a file
        self._notes: Sequence[Note] = ()
        self._layout: Layout | None = None
        self._cursor = self._top = 0

    def show(self, file: ChangedFile | None, page: LinePage, notes: Sequence[Note]) -> None:
        self.file, self._layout = file, None
        self._cursor = self._top = 0
        self.update(page, notes)

    def update(self, page: LinePage | None = None, notes: Sequence[Note] | None = None) -> None:
        """Lay it out again. The cursor stays on its line, and at its height."""
        index, height = self.index, self._cursor - self._top
        below = self._cursor - self._row_of(index) if index is not None else 0
        self.page = page or self.page
        self._notes = self._notes if notes is None else notes
        if self.file and (width := self.size.width):
            self._layout = Layout(self.file, self.page, self._notes, width, self.split)
        if index is not None:
            self._cursor = self._row_of(index)
            same = self._rows[self._cursor + 1 : self._cursor + 1 + below]
            self._cursor += sum(index in row[:2] for row in same)
        self._cursor = max(min(self._cursor, len(self._rows) - 1), 0)
        self._top = max(self._cursor - height, 0)
        self.redraw()

    @property
    def index(self) -> int | None:
        """The cursor's place in the file's diff; None above its first line."""
        old, new = self._row[:2]
        return old if new is None or (self.on_old_side and old is not None) else new

    @property
    def line(self) -> DiffLine | None:
        return None if self.index is None else self.page.lines[self.index - self.page.start]

    @property
    def comment(self) -> Note | None:
        """The one under the cursor, or on its line."""
        if note := self._row.note:
            return note if note.kind == "comment" else None
        comments, line = (note for note in self._notes if note.kind == "comment"), self.line
        if line and line.kind in _LOOKS:
            return next((note for note in comments if note.is_on(line)), None)
        return next((note for note in comments if not note.spot.line), None)

    @property
    def spot(self) -> Spot:
        """Off the code, the file as a whole."""
        assert self.file
        if not (line := self.line) or line.kind not in _LOOKS:
            return Spot(self.file.path)
        removed = line.kind == "removed"
        return Spot(self.file.path, line.old if removed else line.new, line.text, removed)

    def hunk(self, by: int) -> int | None:
        """Where the next or the previous hunk begins."""
        page, at = self.page, -1 if self.index is None else self.index
        starts = [index for index, line in enumerate(page.lines, page.start) if line.kind == "hunk"]
        if by > 0:
            return next((index for index in starts if index > at), page.hunk_after)
        return next((index for index in reversed(starts) if index < at), page.hunk_before)

    def go(self, index: int) -> None:
        """To a line of this page, with room to read on below it."""
        if self._layout and self.page.lines:
            self.on_old_side = self._layout.line(index).kind == "removed"
        self._cursor = self._row_of(index)
        self._top = max(self._cursor - MARGIN_ROWS, 0)
        self.redraw()

    def go_to_note(self, note: Note) -> None:
        self._cursor = next((n for n, row in enumerate(self._rows) if row.note == note), 0)
        self._top = max(self._cursor - self.size.height // 2, 0)
        self.redraw()

    def move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self._rows) - 1), 0)
        if abs(rows) > 1:
            self._top = max(self._top + rows, 0)
        self.redraw()
        self._moved()

    def jump(self, to_end: bool) -> None:
        self._cursor = max(len(self._rows) - 1, 0) if to_end else 0
        self.redraw()

    def captions(self) -> tuple[Content, Content]:
        if not self.file:
            return text("Diff"), NOTHING
        facts = text(f"  {self.file.status}  ", f"not bold {MUTED}") + counts(self.file)
        name = shortened(self.file.path, self.outer_size.width - facts.cell_length - 7)
        place = f"{(self.index or 0) + 1:,}/{self.page.total:,}" if self.page.total else ""
        return name + facts.rstrip(), text(place)

    def draw(self) -> Sequence[Content]:
        if self.file and not (self._layout and self._layout.width == self.size.width):
            self.update()
        if not (layout := self._layout):
            return self.notice.wrap(self.size.width)
        height, total = self.size.height, len(layout.rows)
        margin = min(MARGIN_ROWS, (height - 1) // 2)
        for edge in (min(self._cursor + margin, total - 1), max(self._cursor - margin, 0)):
            self._top = (shown := window(self._top, edge, height, total)).start
        return [self._draw_row(layout, layout.rows[at], at == self._cursor) for at in shown]

    @property
    def _rows(self) -> list[Row]:
        return self._layout.rows if self._layout else []

    @property
    def _row(self) -> Row:
        return self._rows[self._cursor] if self._rows else Row()

    def _row_of(self, index: int) -> int:
        return next((at for at, row in enumerate(self._rows) if index in row[:2]), 0)

    def _draw_row(self, layout: Layout, row: Row, selected: bool) -> Content:
        bar = text("▌", ACTIVE if self.has_class("current") else MUTED)
        mark, words = bar if selected else text(" "), row.words
        if words is None and row.new is not None and layout.line(row.new).kind == "hunk":
            words = text(visible(layout.line(row.new).text), ACTIVE)
        if words is not None:
            words = words.truncate(layout.width - 1, ellipsis=True, pad=True)
            return mark + (words.stylize_before(CURSOR) if selected else words)
        if not layout.split:
            return mark + self._side(layout, row.new, row.part, False, selected)
        on_old = row.new is None or (self.on_old_side and row.old is not None)
        old = self._side(layout, row.old, row.part, True, selected and on_old)
        new = self._side(layout, row.new, row.part, False, selected and not on_old)
        between = bar if selected and not on_old else text("│", "$panel")
        return (mark if on_old else text(" ")) + old + between + new

    def _side(
        self, layout: Layout, index: int | None, part: int, old: bool, selected: bool
    ) -> Content:
        if index is None:
            return Content.blank(layout.half)
        line = layout.line(index)
        sign, colour, background = _LOOKS.get(line.kind, _LOOKS["context"])
        if line.kind == "note":
            body = text("" if part else line.text, f"italic {MUTED}").pad_left(layout.digits + 2)
        else:
            pieces = folded(line, coloured(line, self.language), layout.code_width)
            number = line.old if old or line.kind == "removed" else line.new
            label = ("↪" if part < len(pieces) else "") if part else str(number)
            body = text(label.rjust(layout.digits), "bold" if selected else MUTED)
            body += text(" " + (" " if part else sign), colour)
            body += pieces[part] if part < len(pieces) else NOTHING
        body = body.truncate(layout.half, ellipsis=True, pad=True)
        return body.stylize_before(CURSOR if selected else background)
