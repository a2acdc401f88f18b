"""Looking for tasks in the history."""

from quarterdeck.model.record import Record
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task

MAX_QUERY = 200
STATES = (*(status.value for status in Status), "landed", "unlanded")
# Thai, Lao, kana, Han and Hangul have no spaces to go by.
UNSPACED = (
    "([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff])"
)


class Filter(Record, frozen=True):
    """A task must fit each part that is given, and any one value of a part."""

    text: str = ""  # every word must begin a word of the task's
    states: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()  # its project is that, or lies within it


class Found(Record, frozen=True):
    task: Task
    excerpt: str = ""  # where the text matched, unless the title says it all
