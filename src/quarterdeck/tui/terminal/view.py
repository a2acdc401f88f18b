"""One terminal on show: its live screen while there is room for it, or its scrollback."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial
from textwrap import wrap

from msgspec.structs import replace
from textual.geometry import Size
from textual.message import Message

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.terminal import ATTRIBUTES, MAX_COLUMNS, MAX_ROWS, Cursor, Frame, Pen, Row
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.terminal_commands import HoldTranscript, ReadScreen, WatchScreen
from quarterdeck.tui.keymap import key
from quarterdeck.tui.terminal.driver import output_of
from quarterdeck.tui.terminal.reader import Mark, Reader
from quarterdeck.tui.terminal.strips import marked
from quarterdeck.tui.terminal.surface import Surface
from quarterdeck.tui.work import in_background

# Less than this is a folded pane, and no size to give a program.
MIN_COLUMNS, MIN_ROWS = 10, 2
SMALL_FRAME_ROWS = 3  # an echo or a spinner, which never waits for the link
EMPTY = "No terminals. {} opens a shell, and {} an agent or any command."

_NO_FRAME = Frame(0, 0, {}, Cursor(visible=False), 0, 0)
_REVERSE, _UNDERLINE = (1 << ATTRIBUTES.index(name) for name in ("reverse", "underline"))
_MARKS: dict[Mark, Pen] = {
    "match": (221, -1, _REVERSE),
    "selection": (111, -1, _REVERSE),
    "caret": (231, -1, _REVERSE | _UNDERLINE),
}
_MARKS_ON_ANY: dict[Mark, Pen] = {
    "match": (3, -1, _REVERSE),
    "selection": (-1, -1, _REVERSE),
    "caret": (6, -1, _REVERSE | _UNDERLINE),
}

Step = Callable[[Reader], object]


class TerminalView(Surface):
    class Changed(Message):
        """Its room, or what is being read in it."""

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.terminal: int | None = None
        self.frame = _NO_FRAME
        self.first_row = 0  # of the live screen, where that is taller than the view
        self.reader: Reader | None = None
        self.selecting = False  # the keyboard moves a caret
        self.query_typed: str | None = None  # a search, while it is being typed
        self._client = client
        self._rows: list[Row] = []
        self._steps: list[Step] = []  # asked for while the transcript is on its way
        self._transcript = 0
        self._pages: dict[int, Row] = {}
        self._room: Size | None = None
        self._has_cursor = False

    @property
    def room(self) -> Size | None:
        """The size to give the program, or None when folded or hidden."""
        width, height = self.size
        if width < MIN_COLUMNS or height < MIN_ROWS:
            return None
        return Size(min(width, MAX_COLUMNS), min(height, MAX_ROWS))

    @property
    def reading(self) -> bool:
        return bool(self.reader or self._steps)

    def show(self, terminal: int | None) -> None:
        """Watch that terminal afresh. What is on show stays until its first frame arrives."""
        self.terminal = terminal
        if terminal is None:
            self.frame, self._rows = _NO_FRAME, []
        self.go_live()

    def give_cursor(self, has_cursor: bool) -> None:
        """Whether the outer terminal's cursor stands at the program's caret."""
        if has_cursor != self._has_cursor:
            self._has_cursor = has_cursor
            self._paint()

    def go_live(self) -> None:
        self.workers.cancel_node(self)
        self.reader, self.selecting, self._steps, self._pages = None, False, [], {}
        self.query_typed = None
        self._room = self.room
        self.post_message(self.Changed())
        if self.terminal is not None and self._room:
            in_background(self, partial(self._watch, self.terminal), "watch")
        else:
            self._paint()

    def read(self, step: Step) -> None:
        """Do something in the scrollback, which holds still from the first step on."""
        if self.reader:
            step(self.reader)
            self._show_reader()
        elif self.terminal is not None and self._room:
            if not self._steps:
                in_background(self, partial(self._hold, self.terminal), "watch")
            self._steps.append(step)
            self.post_message(self.Changed())

    def scroll_rows(self, rows: int) -> None:
        if self.reading or (rows < 0 and self.frame.history + self.first_row):
            self.read(lambda reader: reader.scroll(rows))

    def fit(self) -> None:
        """Start or stop the watch, as the room now allows."""
        before, self._room = self._room, self.room
        if before == self._room:
            return
        if not (before and self._room):
            self.go_live()
            return
        self.post_message(self.Changed())
        if self.reader:
            self.reader.height = self._room.height
            self._show_reader()
        else:
            self._paint()

    def on_resize(self) -> None:
        self.fit()

    def on_show(self) -> None:
        self.fit()

    def on_hide(self) -> None:
        self.fit()

    async def _watch(self, terminal: int) -> None:
        # The pane learns of a closed terminal or a lost daemon from the list of terminals.
        with suppress(QuarterdeckError):
            async with aclosing(self._client.stream(WatchScreen(terminal))) as frames:
                async for frame in frames:
                    # The daemon makes no frame while this one waits, so a slow link skips them.
                    large = len(frame.changed) > SMALL_FRAME_ROWS
                    if large and (output := output_of(self.app)):
                        await output.until_received()
                    self._take(frame)
                    if output := output_of(self.app):
                        if large:
                            output.ask_for_receipt()
                        await output.caught_up.wait()

    def _take(self, frame: Frame) -> None:
        self.frame = frame
        if len(self._rows) != frame.rows:
            self._rows = [()] * frame.rows
        for y, row in frame.changed.items():
            self._rows[y] = row
        self._paint()

    async def _hold(self, terminal: int) -> None:
        try:
            async with aclosing(self._client.stream(HoldTranscript(terminal))) as held:
                async for transcript in held:
                    self._transcript, lines = transcript.id, transcript.lines
                    home = min(
                        max(len(lines) - self.frame.rows, 0) + self.first_row, len(lines) - 1
                    )
                    reader = self.reader = Reader(lines, home, self.size.height)
                    steps, self._steps = self._steps, []
                    for step in steps:
                        step(reader)
                    self._show_reader()
        except QuarterdeckError as error:
            if not self.reader:
                self.notify(error.message, severity="error", markup=False)
            self.go_live()

    def _show_reader(self) -> None:
        if not (reader := self.reader):
            return
        if reader.caret is None and reader.top >= reader.home and not self.selecting:
            self.go_live()
        elif all(y in self._pages for y in reader.rows):
            self._paint()
        else:
            in_background(self, partial(self._read_pages, reader), "pages")
        self.post_message(self.Changed())

    async def _read_pages(self, reader: Reader) -> None:
        with suppress(QuarterdeckError):
            for y in reader.rows:
                if y not in self._pages and self.terminal is not None:
                    page = await self._client.call(ReadScreen(self.terminal, y, self._transcript))
                    self._pages |= {page.top + n: row for n, row in page.changed.items()}
            self._paint()

    def _paint(self) -> None:
        if not self.is_running:
            return
        cursor = self.frame.cursor
        if self.terminal is None:
            rows = _wrapped(EMPTY.format(key("shell"), key("terminal")), self.size.width)
        elif self.reader:
            rows, cursor = (
                [self._read_row(self.reader, y) for y in self.reader.rows],
                _NO_FRAME.cursor,
            )
        else:
            self.first_row = self._first_live_row()
            rows = self._rows[self.first_row :]
            if self.first_row:
                cursor = replace(cursor, y=cursor.y - self.first_row)
        self.paint(rows, cursor if self._has_cursor else None)

    def _first_live_row(self) -> int:
        """As far down as shows the last of the text, without losing the cursor."""
        if not self._room or len(self._rows) <= self._room.height:
            return 0
        caret = self.frame.cursor.y
        last = max((y for y, row in enumerate(self._rows) if row), default=0)
        return min(max(max(last, caret) + 1 - self._room.height, 0), caret)

    def _read_row(self, reader: Reader, y: int) -> Row:
        row = self._pages.get(y, ())
        for start, end, mark in reader.marks(y):
            row = marked(row, start, end, (_MARKS if self.on_dark else _MARKS_ON_ANY)[mark])
        return row


def _wrapped(notice: str, width: int) -> list[Row]:
    return [
        ((f" {line}", len(line) + 1, (245, -1, 0)),) for line in wrap(notice, max(width - 2, 1))
    ]
