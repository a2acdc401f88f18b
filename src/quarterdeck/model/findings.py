"""What a change consists of, and what in it deserves a look."""

from typing import Literal

from quarterdeck.model.record import Record


class FileChange(Record, frozen=True):
    path: str  # from the top of the checkout
    status: Literal["added", "modified", "deleted", "renamed"]
    added: int = 0
    removed: int = 0
    binary: bool = False
    old_path: str | None = None  # when renamed


class Finding(Record, frozen=True):
    kind: str  # a stable code, such as "todo" or "skipped_test"
    message: str  # never holds a secret's value
    path: str = ""
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.message}" if place else self.message


class Findings(Record, frozen=True):
    changes: tuple[FileChange, ...] = ()
    warnings: tuple[Finding, ...] = ()  # from added lines; they stop nothing
    flags: tuple[Finding, ...] = ()  # changes to what judges the work; they stop `--land`
    ignored: tuple[str, ...] = ()  # what the agent left behind that git ignores

    @property
    def diffstat(self) -> str:
        added = sum(change.added for change in self.changes)
        removed = sum(change.removed for change in self.changes)
        return f"{len(self.changes)} file{'s' * (len(self.changes) != 1)}, +{added} -{removed}"
