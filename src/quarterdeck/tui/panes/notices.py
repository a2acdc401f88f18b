"""Rows above the footer, for long work and for what happened meanwhile. They cover nothing."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.geometry import Size

from quarterdeck.tui.canvas import Canvas, Line


class Notices(Canvas):
    def __init__(self, lines: Callable[[], Sequence[Line]]) -> None:
        super().__init__(id="notices", classes="hidden")
        self._lines, self._height = lines, 0

    def changed(self) -> None:
        """Only another height lays the panes out again."""
        height = len(self._rows(self.app.size.width - 2))
        if height != self._height:
            self._height = height
            self.set_class(not height, "hidden")
            self.refit()
        if height:
            self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._height

    def draw(self) -> Sequence[Content]:
        return self._rows(self.size.width)

    def _rows(self, width: int) -> list[Content]:
        return [row for line in self._lines() for row in line.rows(width)]
