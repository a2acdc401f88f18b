"""The table of routes, and what is said of one."""

from collections.abc import Callable, Sequence

from textual.content import Content

from quarterdeck.model.routing import RouteRow, Routes
from quarterdeck.model.routing_text import COLUMNS, policy, row_cells, row_details
from quarterdeck.tui.canvas import CursorList, Line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import GOOD, MUTED, WARN, list_row, text
from quarterdeck.tui.typed import matches

_WIDEST = (18, 12, 24, 7, 8)
_NUMBERS = (3, 4)


class RouteList(CursorList):
    routes: Routes | None = None
    shown: Sequence[RouteRow] = ()
    wanted, filtering = "", False

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="table", classes="pane", moved=moved)

    @property
    def selected(self) -> RouteRow | None:
        return self.shown[self.cursor] if self.shown else None

    def update(self, routes: Routes, name: str | None = None) -> None:
        name = name or (self.selected.name if self.selected else None)
        self.routes, at = routes, self.cursor
        self.narrow(self.wanted)
        self.move(next((n for n, row in enumerate(self.shown) if row.name == name), at))

    def narrow(self, wanted: str) -> None:
        rows, self.wanted = self.routes.rows if self.routes else (), wanted
        self.shown = [
            r for r in rows if matches(wanted, " ".join((*row_cells(r), *r.values.values())))
        ]
        self.jump(False)

    def length(self) -> int:
        return len(self.shown)

    def captions(self) -> tuple[Content, Content]:
        wanted = f"  /{self.wanted}{'▏' * self.filtering}" * bool(self.wanted or self.filtering)
        return text(f"Routes{wanted}"), text(policy(self.routes) if self.routes else "")

    def draw(self) -> Sequence[Content]:
        if not self.shown:
            none = (
                f"No agent is installed: {key('agents')} on the deck installs one."
                if self.routes
                else ""
            )
            return [text(f" {'Nothing matches.' if self.wanted else none}", MUTED)]
        cells = [row_cells(row) for row in self.shown]
        widths = [
            min(max(text(row[at]).cell_length for row in (COLUMNS, *cells)), most)
            for at, most in enumerate(_WIDEST)
        ]
        visible = self.in_view(self.size.height - 1)
        drawn = [list_row(self._row(COLUMNS, widths, MUTED, MUTED), False)]
        for at in visible:
            colour = WARN if self.shown[at].problem else GOOD
            drawn.append(list_row(self._row(cells[at], widths, "", colour), at == self.cursor))
        return drawn

    def _row(self, cells: Sequence[str], widths: Sequence[int], style: str, last: str) -> Content:
        parts = [
            text(cell.rjust(width) if at in _NUMBERS else cell, style).truncate(
                width, ellipsis=True, pad=True
            )
            for at, (cell, width) in enumerate(zip(cells, widths, strict=False))
        ]
        row = text("  ").join([*parts, text(cells[-1], last)])
        return row.truncate(self.size.width - 1, ellipsis=True, pad=True)


def route_lines(row: RouteRow) -> list[Line]:
    return [Line(text(value), text(label.ljust(10), MUTED)) for label, value in row_details(row)]
