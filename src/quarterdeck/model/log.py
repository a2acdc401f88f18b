"""A task's log: what its agents said and did, and what Quarterdeck did around them."""

from typing import Literal

from quarterdeck.model.record import Record

# "text" is the agent's streamed speech: consecutive entries of one package join with no break.
# Every other kind is a line, or several, of its own.
LogKind = Literal["text", "prompt", "tool", "output", "plan", "note", "pass", "fail"]


class LogEntry(Record, frozen=True):
    at: float
    package: str
    kind: LogKind
    text: str  # free of control characters


class LogPage(Record, frozen=True):
    """Entries, and the byte offsets in the log at which they start and end."""

    entries: tuple[LogEntry, ...]
    start: int
    end: int


class LogHit(Record, frozen=True):
    """A line that was searched for: row `row` of the entry at the byte offset `start`."""

    start: int
    row: int
    package: str
    line: str  # the part of it around the match
