"""Terminals as clients see them: what runs in one, what it shows, and what is typed into it."""

import os
import re
import sys
from enum import IntEnum, IntFlag
from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.model.record import Record

MAX_TERMINALS = 64
MAX_COLUMNS, MAX_ROWS = 1000, 500
MAX_INPUT_BYTES = 8 * 1024 * 1024  # typed or pasted, and not yet read by the program
SCROLLBACK_ROWS = 10_000
MAX_NAME = 80
WHEEL_UP, WHEEL_DOWN, WHEEL_ROWS = 64, 65, 3
UNCONFINED = "outside sandbox, approvals and ledger"

CoreName = Literal["ghostty", "pyte"]
CursorShape = Literal["block", "underline", "bar"]
# A block stands for the operator's own choice of cursor.
CURSOR_STYLES = {"block": "\x1b[0 q", "underline": "\x1b[4 q", "bar": "\x1b[6 q"}

# A colour is DEFAULT_COLOUR, a palette index below 256, or RGB | 0xRRGGBB.
DEFAULT_COLOUR = -1
RGB = 1 << 24
# Attribute n is bit n of a pen's attributes.
ATTRIBUTES = ("bold", "dim", "italic", "underline", "blink", "reverse", "conceal", "strike")
ATTRIBUTE_CODES = (1, 2, 3, 4, 5, 7, 8, 9)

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


class Mode(IntEnum):
    """The DEC private modes that change what is sent to a program."""

    APPLICATION_CURSOR_KEYS = 1
    MOUSE_CLICKS = 1000
    MOUSE_DRAGS = 1002
    MOUSE_MOVES = 1003
    FOCUS_REPORTS = 1004
    MOUSE_SGR = 1006
    BRACKETED_PASTE = 2004


class Key(Record, frozen=True):
    name: str  # one character, or a name such as "enter", "pageup" or "f5"
    modifiers: int = 0


class Mouse(Record, frozen=True):
    action: Literal["press", "release", "move"]
    button: Annotated[int, Meta(ge=0, le=67)] | None  # xterm's: 0 is left, 64 and up the wheel
    x: Annotated[int, Meta(ge=0, lt=MAX_COLUMNS)]
    y: Annotated[int, Meta(ge=0, lt=MAX_ROWS)]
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
    modes: tuple[int, ...] = ()  # those of Mode that are set
    kitty_flags: int = 0

    @property
    def wants_mouse(self) -> bool:
        return any(Mode.MOUSE_CLICKS <= mode <= Mode.MOUSE_MOVES for mode in self.modes)


class Transcript(Record, frozen=True):
    """Scrollback and screen as they were at one moment."""

    id: int
    lines: list[str]  # one a row, ending in a newline unless it runs on into the next


class Target(Record, frozen=True):
    """An installed agent's own interface, or its login."""

    agent: str
    login: bool
    label: str
    argv: tuple[str, ...]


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
    label: str = ""  # the name that it was given
    title: str = ""  # the one that was set under the present job
    job: str = ""  # the program that a shell has in the foreground
    bell: bool = False  # it rang since anyone typed in it
    task: int | None = None  # it was opened in this task's worktree
    taken_over: bool = False  # on the conversation of the task's agent

    @property
    def running(self) -> bool:
        return self.exit_code is None

    @property
    def name(self) -> str:
        return self.label or self.title or self.job or os.path.basename(self.argv[0])

    @property
    def holds_this_process(self) -> bool:
        """A client that showed such a terminal would read back every key that it sent."""
        return sys.platform != "win32" and self.running and os.getsid(0) == self.pid

    @property
    def state(self) -> str:
        if self.exit_code is None:
            return "running"
        return f"exit {self.exit_code}" if self.exit_code >= 0 else f"signal {-self.exit_code}"


def text_of(row: Row) -> str:
    return "".join(text for text, _, _ in row).rstrip(" ")


def printable(text: str) -> str:
    """A cell may hold a control character, which must never reach the outer terminal."""
    return text if text.isprintable() else re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
