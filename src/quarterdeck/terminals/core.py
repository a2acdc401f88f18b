"""The emulator behind a terminal: bytes in, rows out. Two libraries stand behind one interface."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol, Self

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import PLAIN, CoreName, Cursor, Pen, Row, Run

SYNCHRONISED_UPDATE = 2026

Reply = Callable[[bytes], None]


class Core(Protocol):
    name: CoreName
    title: str  # as the program set it
    rang: bool  # set by the bell, and cleared by whoever hears it

    def __init__(self, columns: int, rows: int, reply: Reply) -> None:
        """`reply` is given the answers to the program's queries."""

    def feed(self, data: bytes) -> None:
        """Takes any bytes, cut anywhere, and never raises."""

    def resize(self, columns: int, rows: int) -> None: ...

    def screen(self) -> list[Row]:
        """The live rows. Costs in proportion to what changed since the last call."""

    def page(self, top: int) -> list[Row]:
        """A screenful from row `top`, where 0 is the oldest row and `history()` the live screen."""

    def history(self) -> int:
        """Rows of scrollback; none while the alternate screen is on."""

    def lines(self) -> list[str]:
        """The text of every row, ending in a newline unless it runs on into the next."""

    def copy(self) -> Self:
        """One with the same rows and scrollback, for reading while this one goes on."""

    def on_alternate(self) -> bool: ...

    def cursor(self) -> Cursor: ...

    def mode(self, number: int) -> bool:
        """Whether the program has set that DEC private mode."""

    def modes(self) -> tuple[int, ...]:
        """Those of Mode that are set."""

    def kitty_flags(self) -> int:
        """What the program has asked for of the kitty keyboard protocol."""


def core_class(name: CoreName | None = None) -> type[Core]:
    """The named core, or the fastest there is. The first call imports it, which is slow."""
    if name != "pyte":
        with suppress(ImportError, OSError):
            from quarterdeck.terminals.ghostty_core import GhosttyCore

            return GhosttyCore
    if name == "ghostty":
        raise Refused("no_core", "The ghostty core needs pyghostty, which cannot be loaded here.")
    from quarterdeck.terminals.pyte_core import PyteCore

    return PyteCore


def row_of(cells: Iterable[Run]) -> Row:
    """Join single cells into runs, and drop the blanks at the end.

    A cluster of several code points keeps a run of its own: programs disagree about its width,
    and the painter can then correct it alone.
    """
    runs: list[Run] = []
    text, width = "", 0
    pen: Pen | None = None
    for cell in cells:
        character, covered, cell_pen = cell
        if cell_pen == pen and len(character) == 1:
            text += character
            width += covered
            continue
        if pen:
            runs.append((text, width, pen))
        if len(character) == 1:
            text, width, pen = cell
        else:
            runs.append(cell)
            pen = None
    if pen == PLAIN:
        kept = text.rstrip(" ")
        text, width = kept, width - len(text) + len(kept)
    if pen and text:
        runs.append((text, width, pen))
    return tuple(runs)
