"""How much scrollback libghostty keeps, and by which of its two limits."""

from collections.abc import Callable

from quarterdeck.model.terminal import SCROLLBACK_ROWS

MAX_BYTES = 32 * 1024 * 1024
# Scrollback is dropped a page at a time, so a page more is asked for than is promised.
_PAGE_CELLS = 50_000
_PLAIN_CELL_BYTES = 9  # with its share of the page's tables

Apply = Callable[[int | None, int], None]  # rows, if they are limited, and bytes


class Limits:
    """At the row limit each new page is fresh memory, which is most of the cost of a flood.

    At the byte limit the oldest is reused. But only for plain text do bytes tell how many rows
    are kept, so that limit takes over when all other text has scrolled out.
    """

    def __init__(self, columns: int, rows: int, apply: Apply) -> None:
        self._apply = apply
        self.resize(columns, rows)

    def resize(self, columns: int, rows: int) -> None:
        self._rows = SCROLLBACK_ROWS + _PAGE_CELLS // columns
        cells = (SCROLLBACK_ROWS + rows) * (columns + 1) + 2 * _PAGE_CELLS
        self._plain_bytes = min(cells * _PLAIN_CELL_BYTES, MAX_BYTES)
        self._lines_to_go = self._lines_held = self._rows + rows
        self._apply(self._rows, MAX_BYTES)

    def after(self, data: bytes, on_alternate: Callable[[], bool]) -> None:
        if b"\x1b" in data or not data.isascii():
            if self._lines_to_go <= 0:
                self._apply(self._rows, MAX_BYTES)
            self._lines_to_go = self._lines_held
        elif self._lines_to_go > 0 and not on_alternate():
            self._lines_to_go -= data.count(b"\n")
            if self._lines_to_go <= 0:
                self._apply(None, self._plain_bytes)
