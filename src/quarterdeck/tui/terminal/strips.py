"""Turning a terminal's rows into Textual's strips."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.cells import set_cell_size
from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as ThemeColor
from textual.filter import LineFilter
from textual.strip import Strip

from quarterdeck.model.terminal import ATTRIBUTES, DEFAULT_COLOUR, PLAIN, RGB, Pen, Row

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Strips:
    """Holds the theme's part in the result, so a change of theme takes a new one."""

    def __init__(self, base: Style, background: ThemeColor, filters: Sequence[LineFilter]) -> None:
        self._base, self._background, self._filters = base, background, filters
        self._style = lru_cache(4096)(self._make_style)

    def of(self, row: Row, width: int) -> Strip:
        segments, used = [], 0
        for text, cells, pen in row:
            if not (text.isascii() and text.isprintable()):
                # Where Rich measures a character otherwise, the columns after it must not shift.
                text = set_cell_size(_CONTROL.sub(" ", text), cells)
            segments.append(Segment(text, self._style(pen)))
            used += cells
        if used < width:
            segments.append(Segment(" " * (width - used), self._style(PLAIN)))
        strip = Strip(segments, max(used, width))
        return strip.crop(0, width) if used > width else strip

    def _make_style(self, pen: Pen) -> Style | None:
        foreground, background, attributes = pen
        words = [name for bit, name in enumerate(ATTRIBUTES) if attributes >> bit & 1]
        style = self._base + Style.from_color(_colour(foreground), _colour(background))
        segments = [Segment(" ", style + Style.parse(" ".join(words)))]
        for line_filter in self._filters:
            segments = line_filter.apply(segments, self._background)
        return segments[0].style


def _colour(colour: int) -> Color | None:
    if colour == DEFAULT_COLOUR:
        return None
    return Color.from_rgb(*(colour ^ RGB).to_bytes(3)) if colour & RGB else Color.from_ansi(colour)
