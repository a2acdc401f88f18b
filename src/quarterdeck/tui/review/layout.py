"""A page of a diff as rows of the screen. Nothing is coloured here, only measured."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

from textual.content import Content

from quarterdeck.model.review import ChangedFile, DiffLine, LinePage
from quarterdeck.model.text import visible
from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.look import MUTED, WARN, text
from quarterdeck.tui.review.notes import LOOKS, Note

TAB_CELLS = 4
_MODES = {"100644": "a plain file", "100755": "executable", "120000": "a link"}


class Row(NamedTuple):
    """`old` and `new` are places in the file's diff. A unified row has the same in both."""

    old: int | None = None
    new: int | None = None
    part: int = 0  # which piece of a line that is folded
    words: Content | None = None  # for a row that is not code
    note: Note | None = None


def is_plain(line: DiffLine) -> bool:
    return not line.cut and line.text.isascii() and line.text.isprintable()


def shown_code(line: DiffLine) -> str:
    """With all that a terminal would hide spelled out, but for the end of a CRLF line."""
    return visible(line.text.removesuffix("\r")).expandtabs(TAB_CELLS)


def folded(line: DiffLine, code: Content, width: int) -> list[Content]:
    if line.cut:
        code += text("… (the line is cut here)", WARN)
    elif line.text.endswith("\r"):
        code += text("␍", MUTED)
    return code.fold(width) if code.cell_length > width else [code]


class Layout:
    def __init__(
        self, file: ChangedFile, page: LinePage, notes: Sequence[Note], width: int, split: bool
    ) -> None:
        self.page, self.width = page, width
        self.split = split and file.status not in ("added", "deleted")
        highest = max((max(line.old, line.new) for line in page.lines), default=0)
        self.digits = max(len(str(highest)), 3)
        self.half = (width - 2) // 2 if self.split else width - 1
        self.code_width = max(self.half - self.digits - 2, 2)
        self._pinned: defaultdict[int | None, list[Note]] = defaultdict(list)
        loose = self._pin(notes)
        self.rows: list[Row] = []
        if not page.start:
            self.rows += self._words(_facts(file, page), MUTED, text(""), Row())
            for note in loose:
                self.rows += self._note(note, Row())
        for old, new in self._pairs():
            self.rows += self._rows(old, new)

    def line(self, index: int) -> DiffLine:
        return self.page.lines[index - self.page.start]

    def _pin(self, notes: Sequence[Note]) -> list[Note]:
        """Returns those that belong at the top: on the file, or on a line that the diff lacks."""
        numbered: defaultdict[int, list[Note]] = defaultdict(list)
        for note in notes:
            numbered[note.spot.line].append(note)
        loose = dict.fromkeys(notes)
        for index, line in enumerate(self.page.lines if notes else (), self.page.start):
            for note in numbered.get(line.old if line.kind == "removed" else line.new, ()):
                if note.is_on(line):
                    self._pinned[index].append(note)
                    loose.pop(note, None)
        return list(loose)

    def _pairs(self) -> Iterator[tuple[int | None, int | None]]:
        indexes = range(self.page.start, self.page.start + len(self.page.lines))
        for changed, run in groupby(indexes, lambda i: self.split and self._is_change(i)):
            if not changed:
                yield from ((index, index) for index in run)
                continue
            sides: dict[str, list[int]] = {"removed": [], "added": []}
            side = "removed"
            for index in run:  # a note stays on the side of the line that it follows
                side = kind if (kind := self.line(index).kind) in sides else side
                sides[side].append(index)
            yield from zip_longest(*sides.values())

    def _is_change(self, index: int) -> bool:
        return self.line(index).kind not in ("context", "hunk")

    def _rows(self, old: int | None, new: int | None) -> Iterator[Row]:
        for part in range(max(self._height(old), self._height(new) if new != old else 0)):
            yield Row(old, new, part)
        for index in (old,) if old == new else (old, new):
            for note in self._pinned.get(index, ()):
                yield from self._note(note, Row(index, index))

    def _height(self, index: int | None) -> int:
        if index is None:
            return 0
        line = self.line(index)
        if line.kind in ("hunk", "note") or (is_plain(line) and len(line.text) <= self.code_width):
            return 1
        return len(folded(line, Content(shown_code(line)), self.code_width))

    def _note(self, note: Note, row: Row) -> Iterator[Row]:
        mark, colour = LOOKS[note.kind]
        loose = row.new is None
        place = f"line {note.spot.line}: " if loose and note.spot.line else ""
        label = "" if note.kind == "comment" else f"{note.kind}: "
        indent = self.digits + (self.half + 1) * (self.split and not note.spot.removed)
        lead = text(f"{mark} ", colour).pad_left(0 if loose else indent)
        return self._words(label + place + note.words, colour, lead, row._replace(note=note))

    def _words(self, words: str, colour: str, lead: Content, row: Row) -> Iterator[Row]:
        for line in paragraphs(visible(words), colour, lead) if words else ():
            yield from (row._replace(words=each) for each in line.rows(self.width - 1))


def _facts(file: ChangedFile, page: LinePage) -> str:
    """What the lines cannot say."""
    old, new = (_MODES.get(mode, "a submodule") for mode in (file.old_mode, file.new_mode))
    facts = [f"Renamed from {file.old_path}"] if file.old_path else []
    if file.status == "added" and file.new_mode:
        facts.append(f"It is {new} (mode {file.new_mode}).")
    elif file.status == "deleted" and file.old_mode:
        facts.append(f"It was {old} (mode {file.old_mode}).")
    elif file.new_mode:
        facts.append(f"It was {old} and is now {new} (mode {file.old_mode} → {file.new_mode}).")
    if page.binary:
        facts.append(f"A binary file, {file.status}. Its content is not shown.")
    elif not page.total:
        empty = file.status in ("added", "deleted")
        facts.append(f"An empty file, {file.status}." if empty else "Its content is the same.")
    return "\n".join(facts)
