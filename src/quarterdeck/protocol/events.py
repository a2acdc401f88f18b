"""Replies that are put together for clients rather than stored."""

from quarterdeck.model.approval import Approval
from quarterdeck.model.money import CostSummary
from quarterdeck.model.plan import Plan
from quarterdeck.model.record import Record
from quarterdeck.model.task import Attempt, Task


class Update(Record, frozen=True):
    """What changed up to `sequence`. A snapshot replaces all that the client holds.

    A snapshot has every unfinished task and the newest ended ones. A client that reads slowly
    gets only the latest state of each record, and one far behind gets a new snapshot.
    """

    sequence: int
    snapshot: bool = False
    tasks: tuple[Task, ...] = ()
    approvals: tuple[Approval, ...] = ()  # one with an outcome has left the inbox
    cost: CostSummary | None = None
    paused: bool | None = None


class Report(Record, frozen=True):
    task: Task
    plan: Plan
    attempts: tuple[Attempt, ...]  # oldest first


class DaemonStatus(Record, frozen=True):
    pid: int
    version: str
    host: str
    state: str
    started_at: float
    paused: bool
    running: int
    queued: int
    idle: bool  # no work and no terminal would be lost by stopping it
