"""Looking for tasks in the history."""

from quarterdeck.model.record import Record
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task

MAX_QUERY = 200
STATES = (*(status.value for status in Status), "landed", "unlanded")


class Filter(Record, frozen=True):
    """A task must fit each part that is given, and any one value of a part."""

    text: str = ""  # every word must begin a word of the task's
    states: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # its project is that, or lies within it


class Found(Record, frozen=True):
    task: Task
    excerpt: str = ""  # where the text matched, unless the title says it all
