"""One terminal's screen: it watches while there is room to show it, and paints what changes."""

from contextlib import aclosing, suppress
from functools import partial

from rich.console import Console
from rich.control import Control
from textual._compositor import CompositorUpdate
from textual.errors import NoWidget
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.terminal import MAX_COLUMNS, MAX_ROWS, PLAIN, Cursor, Frame, Row
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.terminal_commands import ReadScreen, ResizeTerminal, WatchScreen
from quarterdeck.tui.terminal.strips import Strips
from quarterdeck.tui.work import in_background

# Less than this is a folded pane, and no size to give a program.
MIN_COLUMNS, MIN_ROWS = 10, 2
EMPTY = "No terminals. Press t to open a shell."

_NO_FRAME = Frame(0, 0, {}, Cursor(visible=False), 0, 0)
_HIDE_CURSOR = "\x1b[?25l\x1b[0 q"
# A block stands for the operator's own choice of cursor.
_SHOW_CURSOR = {"block": "\x1b[0 q", "underline": "\x1b[4 q", "bar": "\x1b[6 q"}


class _Rows(CompositorUpdate):
    """Strips to write at places on the outer terminal."""

    def __init__(self, placed: list[tuple[int, int, Strip]]) -> None:
        self._placed = placed

    def render_segments(self, console: Console) -> str:
        return "".join(
            Control.move_to(x, y).segment.text + strip.render(console)
            for x, y, strip in self._placed
        )


class TerminalView(Widget):
    ALLOW_SELECT = False

    class Scrolled(Message):
        """`rows_back` has changed."""

    def __init__(self, client: Client) -> None:
        super().__init__()
        self.terminal: int | None = None
        self._client = client
        self._frame = _NO_FRAME
        self._rows: dict[int, Row] = {}
        self._painted: dict[int, Strip] = {}
        self._strips: Strips | None = None
        self._top: int | None = None  # the page of scrollback on show, or None when live
        self._watched_at: Size | None = None
        self._has_cursor = False
        self._cursor_sequence = _HIDE_CURSOR

    @property
    def room(self) -> Size | None:
        """The size to give the program, or None when folded or hidden."""
        width, height = self.size
        if width < MIN_COLUMNS or height < MIN_ROWS:
            return None
        return Size(min(width, MAX_COLUMNS), min(height, MAX_ROWS))

    @property
    def rows_back(self) -> int:
        return 0 if self._top is None else max(self._frame.history - self._top, 0)

    def show(self, terminal: int | None) -> None:
        """Watch that terminal afresh. What is on show stays until its first frame arrives."""
        self.terminal = terminal
        if terminal is None:
            self._frame, self._rows = _NO_FRAME, {}
        self._repaint()
        self._go_live()

    def give_cursor(self, has_cursor: bool) -> None:
        """Whether the outer terminal's cursor stands at the program's caret."""
        self._has_cursor = has_cursor
        self._place_cursor()
        self.refresh()

    def prepare_for_input(self) -> None:
        """Typing returns to the live screen, and takes the size back from any other client."""
        if self._top is not None:
            self._go_live()
        elif self._watched_at not in (None, (self._frame.columns, self._frame.rows)):
            self._claim_size()

    def scroll_back(self, rows: int) -> None:
        """Negative goes towards the live screen."""
        history = self._frame.history
        top = max((history if self._top is None else self._top) - rows, 0)
        if top < history and self.terminal is not None:
            self._top = top
            in_background(self, partial(self._read_page, self.terminal, top), "watch")
        elif self._top is not None:
            self._go_live()

    def fit(self) -> None:
        """Start, stop or resize the watch, as the room now allows."""
        if self.room != self._watched_at:
            self._repaint()
            self._go_live()

    def on_resize(self) -> None:
        self._repaint()
        self.fit()

    def on_show(self) -> None:
        self.fit()

    def on_hide(self) -> None:
        self.fit()

    def on_unmount(self) -> None:
        self._set_cursor(_HIDE_CURSOR)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips = None
        self._painted.clear()

    def render_line(self, y: int) -> Strip:
        return self._strip(y, self.size.width)

    def render_lines(self, crop: Region) -> list[Strip]:
        """The view has no border or padding, so Textual's styling pass has nothing to add."""
        width = self.size.width
        return [self._strip(y, width).crop(crop.x, crop.right) for y in crop.line_range]

    def _strip(self, y: int, width: int) -> Strip:
        strip = self._painted.get(y)
        if strip is None or strip.cell_length != width:
            if self._strips is None:
                background = self.background_colors[1]
                self._strips = Strips(self.rich_style, background, self.get_line_filters())
            row = self._rows.get(y, ())
            if self.terminal is None and y == 0:
                row = ((EMPTY, len(EMPTY), PLAIN),)
            strip = self._painted[y] = self._strips.of(row, width)
        return strip

    def _repaint(self) -> None:
        self._painted.clear()
        self.refresh()

    def _go_live(self) -> None:
        self.workers.cancel_node(self)
        if self._top is not None:
            self._top = None
            self.post_message(self.Scrolled())
        self._watched_at = self.room
        if self.terminal is not None and self._watched_at:
            self._claim_size()
            in_background(self, partial(self._watch, self.terminal), "watch")

    def _claim_size(self) -> None:
        if self.terminal is not None and self._watched_at:
            self._client.send(ResizeTerminal(self.terminal, *self._watched_at))

    async def _watch(self, terminal: int) -> None:
        # The pane learns of a closed terminal or a lost daemon from the list of terminals.
        with suppress(QuarterdeckError):
            async with aclosing(self._client.stream(WatchScreen(terminal))) as frames:
                async for frame in frames:
                    self._take(frame)
                    # On a slow link the next frame is not asked for until this one has left.
                    if output := getattr(self.app._driver, "output", None):
                        await output.caught_up.wait()

    async def _read_page(self, terminal: int, top: int) -> None:
        with suppress(QuarterdeckError):
            self._take(await self._client.call(ReadScreen(terminal, top)))
            self.post_message(self.Scrolled())

    def _take(self, frame: Frame) -> None:
        if len(frame.changed) == frame.rows != self._frame.rows:
            self._rows.clear()
            self._repaint()
        self._frame = frame
        changed = [y for y, row in frame.changed.items() if self._rows.get(y) != row]
        self._rows.update(frame.changed)
        for y in changed:
            self._painted.pop(y, None)
        self._place_cursor()
        self._paint(changed)

    def _paint(self, rows: list[int]) -> None:
        """Write uncovered rows now: the compositor waits for a timer, then visits every pane."""
        screen, region = self.screen, self.region
        placed = []
        direct = screen is self.app.screen and not (
            self.app._batch_count or screen._layout_required
        )
        for y in rows:
            if y >= region.height:
                continue
            if direct and self._uncovered(region, region.y + y):
                placed.append((region.x, region.y + y, self._strip(y, region.width)))
            else:
                self.refresh(Region(0, y, region.width, 1))
        if direct:
            self.app._display(screen, _Rows(placed))  # type: ignore[arg-type]

    def _uncovered(self, region: Region, y: int) -> bool:
        """Whether no other widget, such as a toast, starts, ends or lies on that row of ours."""
        compositor = self.screen._compositor
        try:
            if compositor.get_widget_at(region.x, y)[0] is not self:
                return False
        except NoWidget:
            return False
        return not any(region.x < cut < region.right for cut in compositor.cuts[y])

    def _place_cursor(self) -> None:
        cursor = self._frame.cursor
        if self._has_cursor:
            self.app.cursor_position = self.region.offset + Offset(cursor.x, cursor.y)
        shown = self._has_cursor and cursor.visible
        self._set_cursor(_SHOW_CURSOR[cursor.shape] + "\x1b[?25h" if shown else _HIDE_CURSOR)

    def _set_cursor(self, sequence: str) -> None:
        if sequence != self._cursor_sequence and self.app._driver:
            self._cursor_sequence = sequence
            self.app._driver.write(sequence)
