"""The operator's side of a board. `project` is any folder within the repository."""

from quarterdeck.model.board import BoardView, Entry, Item, Letter, Lock
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call, Stream


class WatchBoard(Stream[BoardView], frozen=True):
    """The board, now and after each change."""

    roles = DELEGATORS
    project: str


class ReadEntry(Call[Entry], frozen=True):
    roles = DELEGATORS
    project: str
    entry: int


class PostMessage(Call[Letter], frozen=True):
    roles, once = OPERATOR, True
    project: str
    to: str
    text: str


class AddItem(Call[Item], frozen=True):
    roles, once = OPERATOR, True
    project: str
    text: str


class CloseItem(Call[Item], frozen=True):
    roles, once = OPERATOR, True
    project: str
    item: int


class ReleaseLock(Call[Lock], frozen=True):
    roles, once = OPERATOR, True
    project: str
    lock: int
