"""A stretch of a task's log, of bounded size, that can grow at either end."""

import re
from collections import deque
from typing import NamedTuple

from quarterdeck.model.log import LogEntry, LogKind, LogPage
from quarterdeck.model.task import COMBINED, LANDING
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, text
from quarterdeck.tui.panes.tabs import markdown

TAIL_BYTES = 96 * 1024  # longer than any entry, and within one page
HELD_BYTES = 512 * 1024
MAX_LINE_CHARACTERS = 4000

# The mark, its colour, and the colour of the words.
_WHOLE_TASK = {COMBINED: "all", LANDING: "all"}  # their own names seldom fit the column
_LOOKS: dict[LogKind, tuple[str, str, str]] = {
    "text": (" ", "", ""),
    "prompt": ("»", "$accent", "$accent"),
    "tool": ("▸", ACTIVE, ACTIVE),
    "output": ("│", "$panel", MUTED),
    "plan": ("≡", ACTIVE, ""),
    "note": ("·", MUTED, MUTED),
    "pass": ("✓", GOOD, GOOD),
    "fail": ("✗", BAD, BAD),
}


class _Row(NamedTuple):
    package: str
    kind: LogKind
    words: str
    starts_entry: bool
    fence: str = ""  # in speech, the code fence that is open before this row


def clipped(line: str) -> str:
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    return f"{line[:MAX_LINE_CHARACTERS]}… (the line is cut here)"


class _Held(NamedTuple):
    start: int
    rows: int


class LogLines:
    def __init__(self, package_width: int = 0) -> None:
        """Lines name their package in a column of `package_width`, if that is not zero."""
        self._package_width = package_width
        self._rows: list[_Row] = []
        self._pages: deque[_Held] = deque()
        self._speaking: dict[str, int] = {}  # the row on which each package's speech goes on
        self._spoken: dict[str, _Row] = {}  # the last row of each package's speech
        self.marked = ""  # what was searched for
        self.end = 0  # in the log's bytes, like `start`

    @property
    def start(self) -> int:
        return self._pages[0].start if self._pages else 0

    def copy(self) -> "LogLines":
        twin = LogLines(self._package_width)
        twin._rows, twin._pages = self._rows.copy(), self._pages.copy()
        twin._speaking, twin.end = self._speaking.copy(), self.end
        return twin

    def add(self, page: LogPage) -> int:
        """Returns how many lines were dropped from the start to make room."""
        before = len(self._rows)
        for entry in page.entries:
            self._add(entry)
        self._pages.append(_Held(page.start, len(self._rows) - before))
        self.end, dropped = page.end, 0
        while len(self._pages) > 1 and self.end - self._pages[1].start >= HELD_BYTES:
            dropped += self._pages.popleft().rows
        del self._rows[:dropped]
        self._speaking = {p: row - dropped for p, row in self._speaking.items() if row >= dropped}
        return dropped

    def add_before(self, page: LogPage) -> int:
        """Returns how many lines it added. Room is made at the end."""
        earlier = LogLines()
        earlier.add(page)
        self._rows[:0] = earlier._rows
        self._pages.extendleft(earlier._pages)
        while self._pages[-1].start - self.start >= HELD_BYTES:
            last = self._pages.pop()
            del self._rows[len(self._rows) - last.rows :]
            self.end = last.start
        self._speaking = {}
        return len(earlier)

    def _add(self, entry: LogEntry) -> None:
        rows, package, kind = self._rows, entry.package, entry.kind
        speaking = self._speaking.pop(package, None)
        lines = (entry.text if kind == "text" else entry.text.rstrip("\n")).split("\n")
        if kind == "text" and speaking is not None:
            words = clipped(rows[speaking].words + lines.pop(0))
            self._spoken[package] = rows[speaking] = rows[speaking]._replace(words=words)
            if not lines:
                self._speaking[package] = speaking
                return
        ends_line = kind == "text" and not lines[-1]
        if ends_line:
            lines.pop()
        if kind != "text":
            rows += (_Row(package, kind, clipped(line), not n) for n, line in enumerate(lines))
            self._spoken.pop(package, None)
            return
        for line in lines:
            last = self._spoken.get(package)
            fence = markdown.fence_after(last.words, last.fence) if last else ""
            rows.append(_Row(package, kind, clipped(line), True, fence))
            self._spoken[package] = rows[-1]
        if not ends_line:
            self._speaking[package] = len(rows) - 1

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
        return len(self._rows)

    def __getitem__(self, index: int) -> Line:
        return self._line(self._rows[index])

    def _line(self, row: _Row) -> Line:
        mark, mark_colour, colour = _LOOKS[row.kind]
        lead = text(f"{mark} " if row.starts_entry or row.kind == "output" else "  ", mark_colour)
        if width := self._package_width:
            name = _WHOLE_TASK.get(row.package, row.package)
            lead = text(name, MUTED).truncate(width, ellipsis=True, pad=True) + " " + lead
        line = Line(text(row.words, colour))
        if row.kind == "text":
            line = markdown.rendered(row.words, row.fence)
        elif row.kind == "plan":
            line = markdown.step(row.words)
        body = line.body
        if self.marked:
            body = body.highlight_regex(re.compile(re.escape(self.marked), re.I), style="reverse")
        return Line(body, lead + line.lead)
