"""The commands of terminals. A terminal is outside every sandbox, so all are the operator's."""

from quarterdeck.model.terminal import CoreName, Frame, Key, Mouse, Target, TerminalInfo, Transcript
from quarterdeck.protocol.commands import OPERATOR, Call, Stream


class OpenTerminal(Call[TerminalInfo], frozen=True):
    roles = OPERATOR
    cwd: str
    argv: tuple[str, ...] = ()  # the login shell when empty
    columns: int = 120
    rows: int = 40
    core: CoreName | None = None  # as the settings say when unset
    label: str = ""
    board: bool = False  # the program is an agent, and joins its project's board


class OpenInWorktree(Call[TerminalInfo], frozen=True):
    """A shell or a command; or, to take over, the agent's own interface on its conversation."""

    roles = OPERATOR
    task: int
    package: str | None = None  # may be left out when only one has a worktree
    take_over: bool = False
    argv: tuple[str, ...] = ()
    columns: int = 120
    rows: int = 40
    core: CoreName | None = None
    label: str = ""
    board: bool = False


class ListTargets(Call[list[Target]], frozen=True):
    roles = OPERATOR


class RenameTerminal(Call[TerminalInfo], frozen=True):
    roles = OPERATOR
    terminal: int
    label: str  # empty gives the tab back to the program's title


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
    transcript: int | None = None  # read this, and not the terminal as it is now


class HoldTranscript(Stream[Transcript], frozen=True):
    """One item, whose pages can be read for as long as the stream is open."""

    roles = OPERATOR
    terminal: int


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


class SendMouse(Call[None], frozen=True):
    """Passed on if the program has asked for such events."""

    roles = OPERATOR
    terminal: int
    mouse: Mouse


class SendFocus(Call[None], frozen=True):
    """Passed on if the program has asked. Either way it answers the bell."""

    roles = OPERATOR
    terminal: int
    focused: bool


class SendPaste(Call[None], frozen=True):
    roles = OPERATOR
    terminal: int
    text: str


class SendBytes(Call[None], frozen=True):
    """Reaches the program as it is."""

    roles = OPERATOR
    terminal: int
    data: bytes
