"""A copy of the state, and what putting one back did."""

from quarterdeck.model.record import Record
from quarterdeck.model.text import count, size


class Backup(Record, frozen=True, omit_defaults=False):
    path: str
    tasks: int
    bytes: int

    @property
    def words(self) -> str:
        return f"Backed up {count(self.tasks, 'task')} ({size(self.bytes)}) to"


class Restored(Record, frozen=True, omit_defaults=False):
    tasks: int
    set_aside: str | None  # the folder that has what was replaced
    newer_worktrees: int  # in that folder
