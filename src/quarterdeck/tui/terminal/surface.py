"""A widget of terminal rows, which writes those that change straight to the outer terminal."""

from collections.abc import Sequence
from itertools import zip_longest

from rich.color import ColorSystem
from textual._compositor import Compositor
from textual.errors import NoWidget
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from quarterdeck.model.terminal import Cursor, Row
from quarterdeck.tui.terminal.driver import show_cursor
from quarterdeck.tui.terminal.strips import Strips


class Surface(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._shown: Sequence[Row] = ()
        self._rendered: dict[int, tuple[Row, Strip]] = {}
        self._themed: Strips | None = None
        self._layout_seen: object = None
        self._place = Region()
        self._uncovered: set[int] = set()

    def paint(self, rows: Sequence[Row], cursor: Cursor | None = None) -> None:
        """The compositor would wait for a timer and then visit every pane."""
        app, screen, before = self.app, self.screen, self._shown
        self._shown = rows
        direct = screen is app.screen and not (app._batch_count or screen._layout_required)
        self._survey(screen._compositor)
        left, top, width, height = self._place
        parts: list[str] = []
        for y, (row, old) in enumerate(zip_longest(rows[:height], before[:height], fillvalue=())):
            if row is old or row == old:
                continue
            if direct and y in self._uncovered:
                parts += f"\x1b[{top + y + 1};{left + 1}H", self._strips.written(row, width)
            else:
                self.refresh(Region(0, y, width, 1))
        if cursor:
            x, y = min(cursor.x, width - 1), min(max(cursor.y, 0), height - 1)
            app.cursor_position = Offset(left + x, top + y)
            show_cursor(app, cursor.shape if cursor.visible else None)
        if direct and (parts or cursor) and (driver := app._driver):
            x, y = app.cursor_position
            written = f"{''.join(parts)}\x1b[m\x1b[{y + 1};{x + 1}H"
            driver.write(f"\x1b[?2026h{written}\x1b[?2026l" if app._sync_available else written)
            driver.flush()
            app.post_display_hook()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._themed = None
        self._rendered.clear()

    def render_line(self, y: int) -> Strip:
        return self._strip(y, self.size.width)

    def render_lines(self, crop: Region) -> list[Strip]:
        """There is no border or padding, so Textual's styling pass has nothing to add."""
        width = self.size.width
        return [self._strip(y, width).crop(crop.x, crop.right) for y in crop.line_range]

    @property
    def on_dark(self) -> bool:
        theme = self.app.current_theme
        return theme.dark and not theme.ansi

    @property
    def _strips(self) -> Strips:
        if self._themed is None:
            colours = self.app.console._color_system or ColorSystem.TRUECOLOR
            background = self.background_colors[1]
            filters = self.get_line_filters()
            self._themed = Strips(self.rich_style, background, filters, colours, self.on_dark)
        return self._themed

    def _strip(self, y: int, width: int) -> Strip:
        row = self._shown[y] if y < len(self._shown) else ()
        known = self._rendered.get(y)
        if not known or known[0] != row or known[1].cell_length != width:
            known = self._rendered[y] = row, self._strips.of(row, width)
        return known[1]

    def _survey(self, compositor: Compositor) -> None:
        """Find the rows that no other widget, such as a toast, starts, ends or lies on."""
        if (cuts := compositor.cuts) is self._layout_seen:  # each layout makes them anew
            return
        self._layout_seen, self._place, self._uncovered = cuts, self.region, set()
        left, top, width, height = self._place
        for y in range(height):
            try:
                ours = compositor.get_widget_at(left, top + y)[0] is self
            except NoWidget:
                continue
            if ours and not any(left < cut < left + width for cut in cuts[top + y]):
                self._uncovered.add(y)
