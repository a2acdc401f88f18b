"""Turning a terminal's rows into Textual's strips, or straight into what is written."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from rich.cells import cell_len, set_cell_size
from rich.color import Color, ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color as ThemeColor
from textual.filter import LineFilter
from textual.strip import Strip

from quarterdeck.model.look import Characters, spelt
from quarterdeck.model.terminal import (
    ATTRIBUTE_CODES,
    ATTRIBUTES,
    DEFAULT_COLOUR,
    PLAIN,
    RGB,
    Pen,
    Row,
    Run,
    printable,
)
from quarterdeck.tui.themes import Respell

# For the dark theme: the sixteen that the ghostty core reports.
# Textual's own would draw red and magenta alike.
_PALETTE = (
    *(0x1D1F21, 0xCC6666, 0xB5BD68, 0xF0C674, 0x81A2BE, 0xB294BB, 0x8ABEB7, 0xC5C8C6),
    *(0x666666, 0xD54E53, 0xB9CA4A, 0xE7C547, 0x7AA6DA, 0xC397D8, 0x70C0B1, 0xEAEAEA),
)


class Strips:
    """Holds the theme's part in the result, so a change of theme takes a new one."""

    def __init__(
        self,
        base: Style,
        background: ThemeColor,
        filters: Sequence[LineFilter],
        colours: ColorSystem,
        own_palette: bool = True,
    ) -> None:
        self._base, self._background, self._filters = base, background, filters
        self._colours, self._palette = colours, _PALETTE if own_palette else ()
        spellings = (each.characters for each in filters if isinstance(each, Respell))
        self._characters: Characters = next(spellings, "unicode")
        self._style = lru_cache(4096)(self._make_style)
        self._codes = lru_cache(4096)(self._make_codes)
        self._change = lru_cache(4096)(self._make_change)

    def of(self, row: Row, width: int) -> Strip:
        return Strip(
            [
                Segment(text, self._style(pen))
                for text, pen in _fitted(row, width, self._characters)
            ],
            width,
        )

    def written(self, row: Row, width: int) -> str:
        """A third of the bytes of a rendered strip, since only changes of style are spelt out."""
        parts: list[str] = []
        last = None
        for text, pen in _fitted(row, width, self._characters):
            parts += self._change(last, pen), text
            last = pen
        return "".join(parts)

    def _make_style(self, pen: Pen) -> Style:
        foreground, background, attributes = pen
        words = [name for bit, name in enumerate(ATTRIBUTES) if attributes >> bit & 1]
        ink, paper = (_colour(each, self._palette) for each in (foreground, background))
        style = self._base + Style.from_color(ink, paper)
        segments = [Segment(" ", style + Style.parse(" ".join(words)))]
        for line_filter in self._filters:
            segments = line_filter.apply(segments, self._background)
        return segments[0].style or Style()

    def _make_codes(self, pen: Pen) -> tuple[str, ...]:
        style = self._style(pen)
        on = (
            c for name, c in zip(ATTRIBUTES, ATTRIBUTE_CODES, strict=True) if getattr(style, name)
        )
        grounds = (
            ";".join((colour or Color.default()).downgrade(self._colours).get_ansi_codes(fore))
            for colour, fore in ((style.color, True), (style.bgcolor, False))
        )
        return ";".join(map(str, (0, *on))), *grounds

    def _make_change(self, last: Pen | None, pen: Pen) -> str:
        codes = self._codes(pen)
        if last and (before := self._codes(last))[0] == codes[0]:
            codes = tuple(new for old, new in zip(before, codes, strict=True) if old != new)
        return f"\x1b[{';'.join(codes)}m" if codes else ""


def marked(row: Row, start: int, end: int, pen: Pen) -> Row:
    """The row with the cells from `start` up to `end` drawn in another pen."""
    runs: list[Run] = []
    x, lacking = 0, end - sum(cells for _, cells, _ in row)
    for text, cells, own in (*row, (" " * lacking, lacking, PLAIN)) if lacking > 0 else row:
        if x + cells <= start or x >= end:
            runs.append((text, cells, own))
        elif start <= x and x + cells <= end:
            runs.append((text, cells, pen))
        else:
            pieces = Segment.divide([Segment(text)], [max(start - x, 0), end - x, end + cells])
            for piece, drawn_in in zip(pieces, (own, pen, own), strict=False):
                runs += [(each.text, cell_len(each.text), drawn_in) for each in piece]
        x += cells
    return tuple(runs)


def _fitted(row: Row, width: int, characters: Characters) -> Iterator[tuple[str, Pen]]:
    """Exactly `width` cells."""
    for text, cells, pen in row:
        if cells > width or not (text.isascii() and text.isprintable()):
            # Where Rich measures a character otherwise, the columns after it must not shift.
            text = set_cell_size(spelt(printable(text), characters), min(cells, width))
        yield text, pen
        if (width := width - cells) <= 0:
            return
    yield " " * width, PLAIN


def _colour(colour: int, palette: Sequence[int]) -> Color | None:
    if colour == DEFAULT_COLOUR:
        return None
    if colour < len(palette):
        colour = RGB | palette[colour]
    return Color.from_rgb(*(colour ^ RGB).to_bytes(3)) if colour & RGB else Color.from_ansi(colour)
