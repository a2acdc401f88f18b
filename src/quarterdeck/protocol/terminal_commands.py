"""The commands of terminals. A terminal is outside every sandbox, so all are the operator's."""

from quarterdeck.model.terminal import CoreName, Frame, Key, TerminalInfo
from quarterdeck.protocol.commands import OPERATOR, Call, Stream


class OpenTerminal(Call[TerminalInfo], frozen=True):
    roles = OPERATOR
    cwd: str
    argv: tuple[str, ...] = ()  # the login shell when empty
    columns: int = 120
    rows: int = 40
    core: CoreName | None = None  # the fastest there is when unset


class CloseTerminal(Call[TerminalInfo], frozen=True):
    """Replies once the program and its offspring are gone."""

    roles = OPERATOR
    terminal: int


class ListTerminals(Call[list[TerminalInfo]], frozen=True):
    roles = OPERATOR


class WatchTerminals(Stream[list[TerminalInfo]], frozen=True):
    """The whole list, now and after each change."""

    roles = OPERATOR


class WatchScreen(Stream[Frame], frozen=True):
    """Every row, then the rows that changed. Ends when the terminal is closed."""

    roles = OPERATOR
    terminal: int


class ReadScreen(Call[Frame], frozen=True):
    """Every row of the screen, or of the page of scrollback that starts at row `top`."""

    roles = OPERATOR
    terminal: int
    top: int | None = None


class ResizeTerminal(Call[None], frozen=True):
    roles = OPERATOR
    terminal: int
    columns: int
    rows: int


class SendKey(Call[None], frozen=True):
    """Encoded by the daemon, which alone knows what the program last asked for."""

    roles = OPERATOR
    terminal: int
    key: Key


class SendPaste(Call[None], frozen=True):
    roles = OPERATOR
    terminal: int
    text: str


class SendBytes(Call[None], frozen=True):
    """Reaches the program as it is."""

    roles = OPERATOR
    terminal: int
    data: bytes
