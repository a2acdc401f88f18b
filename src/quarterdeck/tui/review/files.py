"""The pane that lists the changed files."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.geometry import Size

from quarterdeck.model.review import ChangedFile, FilePage
from quarterdeck.model.text import visible
from quarterdeck.tui.canvas import Canvas, window
from quarterdeck.tui.look import ACTIVE, BAD, GOOD, MUTED, WARN, list_row, spread, text
from quarterdeck.tui.review.notes import Notes

_LETTERS = {
    "added": ("A", GOOD),
    "modified": ("M", WARN),
    "deleted": ("D", BAD),
    "renamed": ("R", ACTIVE),
    "retyped": ("T", WARN),
}


def tally(added: int | None, removed: int | None) -> Content:
    parts = ((added, "+", GOOD), (removed, "−", BAD))
    return text(" ").join(text(f"{sign}{n:,}", colour) for n, sign, colour in parts if n)


def counts(file: ChangedFile) -> Content:
    if file.binary:
        return text("binary", MUTED)
    only_mode = file.added == file.removed == 0 and file.status == "modified"
    return text("mode", MUTED) if only_mode else tally(file.added, file.removed)


def shortened(path: str, width: int) -> Content:
    """A path's end tells more than its start."""
    name = text(visible(path).replace("\n", "\\n").replace("\t", "\\t"))
    if name.cell_length <= width:
        return name
    name = name[-max(width, 1) :]
    while name and name.cell_length >= width:
        name = name[1:]
    return text("…") + name


class FilesPane(Canvas):
    def __init__(self, moved: Callable[[int], None]) -> None:
        super().__init__(id="files", classes="pane")
        self._moved = moved
        self.page = FilePage((), 0, 0)
        self.notes = Notes(None, {})
        self.cursor = self._top = 0
        self.search, self.searching = "", False

    @property
    def selected(self) -> ChangedFile | None:
        return self.file(self.cursor)

    def file(self, index: int) -> ChangedFile | None:
        at = index - self.page.start
        return self.page.files[at] if 0 <= at < len(self.page.files) else None

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(min(self.page.total, viewport.height), 1)

    def move(self, rows: int) -> None:
        self._moved(self.cursor + rows)

    def captions(self) -> tuple[Content, Content]:
        title, total = text("Files"), self.page.total
        if self.search or self.searching:
            title += text(f"  /{self.search}{'▏' * self.searching}", "not bold $foreground")
        elif lines := tally(self.page.added, self.page.removed):
            title += text("  ") + lines.stylize("not bold")
        return title, text(f"{self.cursor + 1:,} of {total:,}" if total else "")

    def draw(self) -> Sequence[Content]:
        shown = window(self._top, self.cursor, self.size.height, self.page.total)
        self._top = shown.start
        rows = [list_row(self._row(self.file(index)), index == self.cursor) for index in shown]
        return rows or [text(" No file matches." if self.search else "", MUTED)]

    def _row(self, file: ChangedFile | None) -> Content:
        if file is None:
            return text("…", MUTED)
        width = self.size.width - 2
        right = text(" ").join(
            filter(None, (self.notes.marks(file.path, file.old_path), counts(file)))
        )
        name = shortened(file.path, width - right.cell_length - 3)
        name = name.stylize(MUTED, 0, name.plain.rfind("/") + 1)
        return spread(text(*_LETTERS[file.status]) + " " + name, right, width) + " "
