"""Finding tasks, ordering them, and watching what they do."""

from quarterdeck.model.load import Load
from quarterdeck.model.order import Way
from quarterdeck.model.search import Filter, Found
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call, Stream

MAX_TASKS = 1000  # in one reply


class FindTasks(Call[list[Found]], frozen=True):
    """Newest first."""

    roles = DELEGATORS
    wanted: Filter
    limit: int = MAX_TASKS
    before: int | None = None


class ListEnded(Call[list[Task]], frozen=True):
    """The last to end comes first. The time is a span, since two machines' clocks may differ."""

    roles = DELEGATORS
    within_seconds: float


class ListQueue(Call[list[Task]], frozen=True):
    """The unfinished tasks, in the order in which they start."""

    roles = DELEGATORS


class Move(Call[Task], frozen=True):
    roles, once = OPERATOR, True
    task: int
    way: Way


class WatchLoad(Stream[dict[str, Load]], frozen=True):
    """By package, for those that have processes here. They are measured only for a reader."""

    roles = DELEGATORS
    task: int


class WatchSteps(Stream[str], frozen=True):
    """What some long work is doing now; empty between steps.

    A subject is a task's id, the id of a `Verify` command, `RECLAIMING` or `PRUNING`.
    """

    roles = DELEGATORS
    subject: str
    or_status: bool = False  # between a task's steps, say where it stands
