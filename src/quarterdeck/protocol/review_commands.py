"""The commands of review. None keeps state in the daemon: a span names two commits."""

from typing import Annotated

from msgspec import Meta

from quarterdeck.model.log import LogPage
from quarterdeck.model.review import ChangedFile, FilePage, LinePage, Scope, Span
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call, Stream

Count = Annotated[int, Meta(ge=0)]


class ListScopes(Call[list[Scope]], frozen=True):
    """The whole work so far, each package's in a team, then each round. Empty before a start."""

    roles = DELEGATORS
    task: int


class ListChanges(Call[FilePage], frozen=True):
    roles = DELEGATORS
    task: int
    span: Span
    start: Count = 0
    limit: Count | None = None
    matching: str = ""  # only the paths that hold each of these words, in any case
    from_path: str | None = None  # start at this file instead, if it is there
    counted: bool = False  # counting lines reads every file, so it is asked for apart


class ReadFileDiff(Call[LinePage], frozen=True):
    roles = DELEGATORS
    task: int
    span: Span
    file: ChangedFile
    start: Count = 0
    limit: Annotated[int, Meta(ge=1, le=2000)] = 500


class ReadDiff(Stream[str], frozen=True):
    """A unified diff, in pieces of whole lines. The text is not yet safe."""

    roles = DELEGATORS
    task: int
    span: Span | None = None  # otherwise, all the work so far


class LocateFile(Call[str], frozen=True):
    """Where a changed file lies in the task's worktrees, for editing by hand."""

    roles = OPERATOR
    task: int
    path: str
    package: str | None = None


class ReadLogBefore(Call[LogPage], frozen=True):
    """The page that ends where another starts."""

    roles = DELEGATORS
    task: int
    end: Count
