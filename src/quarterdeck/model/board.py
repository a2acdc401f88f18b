"""A project's board: what its agents and the operator tell each other."""

from typing import Literal

from quarterdeck.model.record import Record
from quarterdeck.model.text import one_line

OPERATOR, EVERYONE = "operator", "all"


class Peer(Record, frozen=True, omit_defaults=False):
    """An agent that is on the board now."""

    name: str  # `TASK/PACKAGE`, or the agent's id and a suffix for one in a terminal
    agent: str
    task: int | None = None


class Posted(Record, frozen=True, omit_defaults=False, tag_field="kind"):
    id: int
    project: str
    at: float
    author: str  # a peer's name, or OPERATOR
    text: str

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def body(self) -> str:
        return self.text

    @property
    def summary(self) -> str:
        return one_line(self.text, 200)

    @property
    def standing(self) -> str:
        """Where it stands, in a few words."""
        return ""

    @property
    def active(self) -> bool:
        """It still asks something of somebody."""
        return False


class Letter(Posted, frozen=True, tag="message"):
    to: str
    unread: tuple[str, ...] = ()  # those whose turn has not taken all of it
    expired: bool = False  # it is offered to them no more

    @property
    def standing(self) -> str:
        if not self.unread:
            return f"to {self.to}" + ", read" * (self.to != OPERATOR)
        many = f"{len(self.unread)} " * (self.to == EVERYONE)
        return f"to {self.to}, {many}{'never read' if self.expired else 'unread'}"

    @property
    def active(self) -> bool:
        return bool(self.unread) and not self.expired


class Lock(Posted, frozen=True, tag="lock"):
    """Its author holds it, and its text says why."""

    path: str  # from the top of the repository, which is "."
    released: bool = False

    @property
    def body(self) -> str:
        return f"{self.path}\n{self.text}".strip()

    @property
    def summary(self) -> str:
        return f"{self.path}  {one_line(self.text, 200)}".strip()

    @property
    def standing(self) -> str:
        return "released" if self.released else "held"

    @property
    def active(self) -> bool:
        return not self.released

    def overlaps(self, path: str) -> bool:
        outer, inner = sorted((f"{self.path}/", f"{path}/"), key=len)
        return "." in (path, self.path) or inner.startswith(outer)


class Handoff(Posted, frozen=True, tag="handoff"):
    """Its text is the work done."""

    tests: str
    risks: str

    @property
    def body(self) -> str:
        return f"Work: {self.text}\nTests: {self.tests}\nRisks: {self.risks}"


class Evidence(Posted, frozen=True, tag="evidence"):
    """What a peer says that it saw. Only the project's checks pass work."""

    item: int | None = None

    @property
    def standing(self) -> str:
        return f"on item {self.item}" if self.item else "unchecked"


class Item(Posted, frozen=True, tag="item"):
    state: Literal["open", "claimed", "reported", "closed"] = "open"
    holder: str | None = None

    @property
    def standing(self) -> str:
        held = self.state in ("claimed", "reported")
        return f"{self.state} by {self.holder}" if held else self.state

    @property
    def active(self) -> bool:
        return self.state != "closed"


Entry = Letter | Lock | Handoff | Evidence | Item


class BoardView(Record, frozen=True, omit_defaults=False):
    project: str
    peers: tuple[Peer, ...]
    entries: tuple[Entry, ...]  # locks, then unclosed items, then the rest with the newest first
    cut: tuple[int, ...] = ()  # the entries whose text is only its start
