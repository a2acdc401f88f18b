"""Terminals as clients see them: what runs in one, what it shows, and what is typed into it."""

import os
from enum import IntFlag
from typing import Literal

from quarterdeck.model.record import Record

MAX_TERMINALS = 64
MAX_COLUMNS, MAX_ROWS = 1000, 500
MAX_INPUT_BYTES = 8 * 1024 * 1024  # typed or pasted, and not yet read by the program
SCROLLBACK_ROWS = 10_000

CoreName = Literal["ghostty", "pyte"]
CursorShape = Literal["block", "underline", "bar"]

# A colour is DEFAULT_COLOUR, a palette index below 256, or RGB | 0xRRGGBB.
DEFAULT_COLOUR = -1
RGB = 1 << 24
# Attribute n is bit n of a pen's attributes.
ATTRIBUTES = ("bold", "dim", "italic", "underline", "blink", "reverse", "conceal", "strike")

# Plain tuples, because a busy screen makes thousands of them each second.
Pen = tuple[int, int, int]  # foreground, background, attributes
Run = tuple[str, int, Pen]  # text, the cells it covers, and how it is drawn
Row = tuple[Run, ...]  # may stop short of the right edge

PLAIN: Pen = (DEFAULT_COLOUR, DEFAULT_COLOUR, 0)


class Modifier(IntFlag):
    """The bits that xterm's and kitty's key encodings share."""

    SHIFT = 1
    ALT = 2
    CTRL = 4
    SUPER = 8


class Key(Record, frozen=True):
    name: str  # one character, or a name such as "enter", "pageup" or "f5"
    modifiers: int = 0


class Cursor(Record, frozen=True):
    x: int = 0
    y: int = 0
    visible: bool = True
    shape: CursorShape = "block"


class Frame(Record, frozen=True):
    """A screenful. Rows that it leaves out are as they were in the stream's previous frame."""

    columns: int
    rows: int
    changed: dict[int, Row]
    cursor: Cursor
    history: int  # how many rows of scrollback there are
    top: int  # the first row shown, counted from the oldest; equal to `history` when live


class TerminalInfo(Record, frozen=True, omit_defaults=False):
    id: int
    argv: tuple[str, ...]
    cwd: str
    pid: int
    core: CoreName
    columns: int
    rows: int
    opened_at: float
    ended_at: float | None = None
    exit_code: int | None = None  # negative for a signal

    @property
    def running(self) -> bool:
        return self.exit_code is None

    @property
    def name(self) -> str:
        return os.path.basename(self.argv[0])

    @property
    def state(self) -> str:
        if self.exit_code is None:
            return "running"
        return f"exit {self.exit_code}" if self.exit_code >= 0 else f"signal {-self.exit_code}"


def text_of(row: Row) -> str:
    return "".join(text for text, _, _ in row).rstrip(" ")
