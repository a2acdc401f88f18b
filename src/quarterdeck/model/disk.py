"""How much room the workspaces take."""

from quarterdeck.model.record import Record

RECLAIMING, PRUNING = "gc", "prune"  # the subjects under which their steps are shown


class WorktreeUse(Record, frozen=True):
    task: int
    package: str
    title: str
    state: str  # the task's status in words
    bytes: int
    reclaimable: bool  # its work has landed


class DiskUse(Record, frozen=True):
    worktrees: tuple[WorktreeUse, ...]
    spare_bytes: int  # emptied worktrees kept for the next task
    cache_bytes: int  # downloaded packages
    free_bytes: int
    floor_bytes: int  # with less free than this, nothing starts
    freed_bytes: int = 0
    deleted_branches: int = 0  # of landed tasks

    @property
    def bytes(self) -> int:
        return sum(use.bytes for use in self.worktrees) + self.spare_bytes + self.cache_bytes
