"""A unified diff, coloured a line at a time as it comes into view."""

from quarterdeck.model.text import count, visible
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, WARN, text
from quarterdeck.tui.panes.tabs.log import clipped

MAX_LINES = 100_000
MAX_CHARACTERS = 16_000_000

_FILE = "diff --git "
_COLOURS = {"+": GOOD, "-": BAD, " ": ""}


class DiffLines:
    def __init__(self, task_id: int) -> None:
        self._task_id = task_id
        self._lines: list[str] = []
        self._in_header = False
        self._characters = self._files = self._added = self._removed = 0
        self.full = False

    def add(self, piece: str) -> None:
        for line in piece.removesuffix("\n").split("\n") if piece else ():
            if len(self._lines) >= MAX_LINES or self._characters >= MAX_CHARACTERS:
                self.full = True
                return
            if line.startswith(_FILE):
                self._in_header = True
                self._files += 1
                self._lines.append("")
            elif line.startswith("@@"):
                self._in_header = False
            elif self._in_header:
                if line.startswith(("index ", "--- ", "+++ ")):
                    continue
            else:
                self._added += line.startswith("+")
                self._removed += line.startswith("-")
            self._lines.append(line := clipped(line))
            self._characters += len(line)

    def __len__(self) -> int:
        return 1 + len(self._lines) + self.full

    def __getitem__(self, index: int) -> Line:
        if self.full and index in (0, len(self) - 1):
            rest = f"qd diff {self._task_id} has all."
            return Line(text(f"This is the first {len(self._lines):,} lines: {rest}", WARN))
        if not index:
            return self._summary()
        # A reviewer must see what a terminal would hide.
        line = visible(self._lines[index - 1].removesuffix("\r"))
        if line.startswith(_FILE):
            return Line(text(_file_name(line), "bold"))
        if line[:1] in _COLOURS:
            return Line(text(line[1:], _COLOURS[line[0]]), text(line[0], _COLOURS[line[0]]))
        return Line(text(line, ACTIVE if line.startswith("@@") else MUTED))

    def _summary(self) -> Line:
        if not self._files:
            return Line(text("No changes.", MUTED))
        changes = text(f"  +{self._added:,}", GOOD) + text(f" −{self._removed:,}", BAD)
        return Line(text(count(self._files, "file")) + changes)


def _file_name(header: str) -> str:
    """The path, when both sides name the same one; a rename keeps both."""
    sides = header.removeprefix(_FILE)
    path = sides[2 : len(sides) // 2]
    return path if sides == f"a/{path} b/{path}" else sides
