"""What the engine and an adapter know of each other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from quarterdeck.agents.tool_server import ToolServer
from quarterdeck.config.rules import RuleSet
from quarterdeck.model.money import Usage, Window
from quarterdeck.model.plan import Capabilities, Route
from quarterdeck.model.status import Reason
from quarterdeck.system.environment import Environment
from quarterdeck.system.process import Child

ANSWER_CHARACTERS = 50_000  # the last of them are kept

# Runs a command line with these variables added to the turn's, confined as the agent is.
Starter = Callable[[Sequence[str], Environment], AbstractAsyncContextManager[Child]]

DENIED = "The operator denied this."  # and gave no reason


@dataclass(frozen=True)
class Image:
    media_type: str
    data: str  # base64

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"

    @property
    def anthropic_block(self) -> dict[str, object]:
        source = {"type": "base64", "media_type": self.media_type, "data": self.data}
        return {"type": "image", "source": source}


@dataclass(frozen=True)
class Step:
    """One line of an agent's own plan."""

    text: str
    state: Literal["open", "active", "done"]

    @classmethod
    def of(cls, text: str, status: str) -> "Step":
        """From a status as the protocols spell it."""
        if status in ("in_progress", "inProgress"):
            return cls(text, "active")
        return cls(text, "done" if status in ("completed", "deleted") else "open")


@dataclass(frozen=True)
class Turn:
    """One prompt, given to a new process."""

    route: Route
    prompt: str
    workspace: str  # the top of the worktree
    cwd: str  # the project within it
    env: Environment  # what the process gets, before the adapter's additions
    sandboxed: bool  # False is --native: the vendor's normal environment
    unattended: bool = False
    session: str | None = None  # the conversation to resume, and no other
    read_only: bool = False
    images: tuple[Image, ...] = ()
    board: ToolServer | None = None
    confines_itself: bool = False  # no sandbox of ours surrounds it, so it turns on its own
    spent: int = 0  # nano-dollars already booked for that conversation
    history: str = ""  # a folder for the conversations that no agent keeps itself
    restricted: tuple[RuleSet, ...] = ()  # what it must ask for, where it can be told so
    guards_environment: bool = True  # the same, for commands that print the environment


@dataclass(frozen=True)
class Permission:
    kind: Literal["command", "edit", "read", "fetch", "other"]
    tool: str
    detail: str  # all that would be allowed: the shell command, the diff or the tool's input
    paths: tuple[str, ...] = ()  # absolute, for an edit or a read
    cwd: str | None = None  # where a command would run, if the vendor says
    urls: tuple[str, ...] = ()  # of a fetch
    command: str = ""  # of a request that is more than a plain command
    complete: bool = True  # False if the agent did not say what it would do


@dataclass(frozen=True)
class Decision:
    allowed: bool
    message: str = ""  # why not


@dataclass(frozen=True)
class TurnEnd:
    answer: str = ""  # the agent's closing words
    failure: Reason | None = None
    message: str = ""  # the cause of a failure, and what to do about it
    resets_at: float | None = None  # of a limit, if the refusal says


class Host(Protocol):
    """The engine, as an adapter sees it. Cancelling a pending request withdraws it."""

    def alive(self) -> None:
        """The agent wrote something, whatever it was."""

    def text(self, delta: str) -> None: ...

    def tool_call(self, summary: str) -> None: ...

    def tool_output(self, output: str) -> None: ...

    def plan(self, steps: Sequence[Step]) -> None:
        """The agent's whole plan, each time that it changes."""

    def windows(self, windows: Sequence[Window]) -> None:
        """How much of its subscription is used."""

    def note(self, message: str) -> None:
        """Worth a line in the log: a retry, a skipped line, a limit."""

    def session(self, session_id: str) -> None:
        """The conversation exists and holds the prompt, so a later process can resume it."""

    def usage_so_far(self, usage: tuple[Usage, ...]) -> None:
        """All seen since the last `usage`. It is booked as partial if no `usage` follows."""

    def usage(self, usage: tuple[Usage, ...]) -> None:
        """A final figure, never reported before. It replaces `usage_so_far`."""

    async def permission(self, request: Permission) -> Decision: ...

    async def question(self, text: str, options: tuple[str, ...]) -> str | None:
        """The operator's answer, or None if they decline to give one."""


class Adapter(ABC):
    """Speaks one wire protocol, for one turn."""

    can: ClassVar[Capabilities] = Capabilities()  # a vendor's data file may say otherwise

    def __init__(self, turn: Turn, host: Host) -> None:
        self.turn = turn
        self.host = host
        self.prompted = True  # False while it is sure that the prompt has not left

    @abstractmethod
    async def take(self, start: Starter) -> TurnEnd:
        """Carry out the turn. Cancelling it interrupts the agent."""

    async def steer(self, text: str, images: Sequence[Image] = ()) -> bool:
        """Add to the running turn. True once the conversation holds it; False if it never will."""
        return False


class ProcessAdapter(Adapter):
    """For an agent that is a program, of which each turn starts a new process."""

    async def take(self, start: Starter) -> TurnEnd:
        async with start(self.argv(), self.environment()) as child:
            return await self.converse(child)

    @abstractmethod
    def argv(self) -> list[str]: ...

    def environment(self) -> dict[str, str]:
        """Variables to add to the turn's."""
        return {}

    @abstractmethod
    async def converse(self, child: Child) -> TurnEnd:
        """Send the prompt and report until the turn is over and the process has wound down.

        When cancelled, it interrupts the agent by protocol and collects its last usage, for two
        seconds at most, before it lets the cancellation through.
        """
