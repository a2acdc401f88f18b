"""A task's work as a reviewer reads it: by scope, by file, and a page at a time."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.model.findings import Finding
from quarterdeck.model.record import Record
from quarterdeck.model.text import one_line

MAX_LINE_CHARACTERS = 4000
QUOTED_CHARACTERS = 300

Commit = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
LineKind = Literal["hunk", "context", "added", "removed", "note"]


class Span(Record, frozen=True):
    old: Commit
    new: Commit


class Scope(Record, frozen=True):
    """The whole of a task's work, or one round of one package."""

    span: Span
    round: int | None = None
    package: str | None = None
    flags: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()


class ChangedFile(Record, frozen=True):
    path: str  # from the top of the checkout
    status: Literal["added", "modified", "deleted", "renamed", "retyped"]
    old_path: str | None = None  # when renamed
    old_mode: str = ""  # git's, in octal; both are empty unless the mode has changed
    new_mode: str = ""
    added: int | None = None  # None until counted, and for a binary file
    removed: int | None = None
    binary: bool = False


class FilePage(Record, frozen=True):
    files: tuple[ChangedFile, ...]
    start: int
    total: int
    added: int | None = None  # over all pages, when counted
    removed: int | None = None


class DiffLine(Record, frozen=True, array_like=True):
    kind: LineKind
    text: str  # without its sign, and not yet safe to show
    old: int  # its number on each side; on a side that lacks it, that of the next line there
    new: int
    cut: bool = False


class LinePage(Record, frozen=True):
    lines: tuple[DiffLine, ...]
    start: int
    total: int
    hunk_before: int | None = None  # where the nearest hunks begin outside this page
    hunk_after: int | None = None
    binary: bool = False


class Spot(Record, frozen=True):
    """What a comment is about. The code is part of it, so that it never shows on another line."""

    path: str
    line: int = 0  # 0 for the file as a whole
    code: str = ""
    removed: bool = False
    round: int | None = None

    def __str__(self) -> str:
        where = f"{self.path}:{self.line}" if self.line else self.path
        notes = ["a removed line"] * self.removed
        notes += [f"as of round {self.round}"] if self.round else []
        return f"{where} ({', '.join(notes)})" if notes else where


def rework_request(comments: Iterable[tuple[Spot, str]], general: str = "") -> str:
    parts = ["Your change was reviewed. Deal with each comment.", general.strip()]
    for about, words in comments:
        code = one_line(about.code, QUOTED_CHARACTERS)
        parts.append("\n".join(filter(None, (str(about), code and f"> {code}", words.strip()))))
    return "\n\n".join(filter(None, parts))
