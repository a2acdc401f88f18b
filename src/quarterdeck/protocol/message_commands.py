"""Commands for talking to a package's agent. `package` may be left out where that is clear."""

from quarterdeck.model.log import LogHit
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call


class Send(Call[Task], frozen=True):
    """The reply has the message as its last. For a landed task that is a new task."""

    roles, once = OPERATOR, True
    task: int
    text: str
    package: str | None = None
    now: bool = False  # stop the running turn for it
    native: bool = False  # confirms again that it has no sandbox


class EditMessage(Call[Task], frozen=True):
    roles, once = OPERATOR, True
    task: int
    message: int
    text: str


class WithdrawMessage(Call[Task], frozen=True):
    roles, once = OPERATOR, True
    task: int
    message: int


class SendNow(Call[Task], frozen=True):
    """A queued message stops the running turn; a rejected or unknown one goes again."""

    roles, once = OPERATOR, True
    task: int
    message: int
    native: bool = False


class Interrupt(Call[Task], frozen=True):
    """Stop the current turn and nothing else. Replies when it is over."""

    roles, once = DELEGATORS, True
    task: int
    package: str | None = None


class SearchLog(Call[list[LogHit]], frozen=True):
    """The last 200 lines that hold the text in any case, newest first."""

    roles = DELEGATORS
    task: int
    query: str
