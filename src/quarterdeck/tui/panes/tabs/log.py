"""The end of a task's log."""

from typing import NamedTuple

from quarterdeck.model.log import LogKind, LogPage
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, text

TAIL_BYTES = 256 * 1024
MAX_LINES = 10_000
MAX_LINE_CHARACTERS = 4000

# The mark, its colour, and the colour of the words.
_LOOKS: dict[LogKind, tuple[str, str, str]] = {
    "text": (" ", "", ""),
    "prompt": ("»", "$accent", "$accent"),
    "tool": ("▸", ACTIVE, ACTIVE),
    "output": ("│", "$panel", MUTED),
    "note": ("·", MUTED, MUTED),
    "pass": ("✓", GOOD, GOOD),
    "fail": ("✗", BAD, BAD),
}


class _Row(NamedTuple):
    package: str
    kind: LogKind
    words: str
    starts_entry: bool


def clipped(line: str) -> str:
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    return f"{line[:MAX_LINE_CHARACTERS]}… (the line is cut here)"


class LogLines:
    def __init__(self, task_id: int, package_width: int = 0) -> None:
        """Lines name their package in a column of `package_width`, if that is not zero."""
        self._task_id, self._package_width = task_id, package_width
        self._rows: list[_Row] = []
        self._speaking: dict[str, int] = {}  # the row on which each package's speech goes on
        self._partial = False

    def add(self, page: LogPage) -> int:
        """Returns how many lines were dropped from the start to make room."""
        rows = self._rows
        self._partial = self._partial or (not rows and page.start > 0)
        for entry in page.entries:
            package, kind = entry.package, entry.kind
            speaking = self._speaking.pop(package, None)
            lines = (entry.text if kind == "text" else entry.text.rstrip("\n")).split("\n")
            if kind == "text" and speaking is not None:
                words = clipped(rows[speaking].words + lines.pop(0))
                rows[speaking] = rows[speaking]._replace(words=words)
                if not lines:
                    self._speaking[package] = speaking
                    continue
            ends_line = kind == "text" and not lines[-1]
            if ends_line:
                lines.pop()
            rows += (_Row(package, kind, clipped(line), not n) for n, line in enumerate(lines))
            if kind == "text" and not ends_line:
                self._speaking[package] = len(rows) - 1
        dropped = max(len(rows) - MAX_LINES, 0)
        if dropped:
            del rows[:dropped]
            self._speaking = {
                p: row - dropped for p, row in self._speaking.items() if row >= dropped
            }
            self._partial = True
        return dropped

    def latest(self, limit: int) -> list[Line]:
        """The last lines that say something, with only the first line of a prompt or an output."""
        found: list[Line] = []
        for row in reversed(self._rows):
            if len(found) >= limit:
                break
            if row.words.strip() and (row.starts_entry or row.kind not in ("prompt", "output")):
                found.append(self._line(row)._replace(wraps=row.kind != "output"))
        return found[::-1]

    def __len__(self) -> int:
        return len(self._rows) + self._partial

    def __getitem__(self, index: int) -> Line:
        if self._partial and not index:
            return Line(text(f"Earlier lines are left out: qd log {self._task_id} has all.", MUTED))
        return self._line(self._rows[index - self._partial])

    def _line(self, row: _Row) -> Line:
        mark, mark_colour, colour = _LOOKS[row.kind]
        lead = text(f"{mark} " if row.starts_entry or row.kind == "output" else "  ", mark_colour)
        if width := self._package_width:
            lead = text(row.package, MUTED).truncate(width, ellipsis=True, pad=True) + " " + lead
        return Line(text(row.words, colour), lead)
