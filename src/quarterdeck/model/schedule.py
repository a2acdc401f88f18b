"""Work for later: schedules, templates, and tasks from a file."""

import re
from typing import Literal

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.record import Record

OFF_PEAK = "off-peak"  # the window that the settings name
PARAMETER = re.compile(r"\{\{ *([A-Za-z_][A-Za-z0-9_-]*) *\}\}")

_WINDOW = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9]) *- *([01]?[0-9]|2[0-4]):([0-5][0-9])")
_DAY = 24 * 60


class When(Record, frozen=True):
    kind: Literal["at", "window", "cron"]
    text: str

    @classmethod
    def typed(cls, text: str) -> "When":
        """The three kinds do not look alike, so one field can take them all."""
        text = text.strip()
        if text == OFF_PEAK or re.fullmatch(r"[\d:]{1,5} *- *\d+:\d+", text):
            return cls("window", text)
        return cls("cron" if text.startswith("@") or len(text.split()) > 3 else "at", text)

    @property
    def words(self) -> str:
        return f"{self.kind} {self.text}"


def window_minutes(text: str) -> tuple[int, int]:
    """The minutes of the day at which it opens and closes."""
    if found := _WINDOW.fullmatch(text.strip()):
        hour, minute, end_hour, end_minute = map(int, found.groups())
        start, end = hour * 60 + minute, end_hour * 60 + end_minute
        if start != end <= _DAY:
            return start, end
    problem = f"Bad window {text[:80]!r}: give two different times, such as 22:00-06:00."
    raise Refused("bad_when", problem)


class Surroundings(Record, frozen=True):
    """What may be stored of the environment in which a schedule was confirmed."""

    variables: dict[str, str] = {}
    withheld: tuple[str, ...] = ()  # the names of the rest
    needed: tuple[str, ...] = ()  # those of them that set-up and checks would get


class Schedule(Record, frozen=True):
    id: int
    when: When
    plan: Plan  # as last confirmed
    due: float | None  # None once there is no run to come
    since: float  # the time from which `due` was worked out
    zone: str  # and the time zone
    surroundings: Surroundings = Surroundings()
    paused: bool = False
    runs: int = 0
    last_task: int | None = None
    removed: bool = False


class ScheduleRow(Record, frozen=True):
    id: int
    when: When
    plan: Plan
    state: Literal["active", "paused", "waiting", "done"]
    next_at: float | None
    next: str  # in words
    zone: str
    runs: int = 0
    last_task: int | None = None
    last_word: str = ""  # that task's status

    @property
    def last(self) -> str:
        return f"{self.last_task} {self.last_word}".strip() if self.last_task else "-"

    @property
    def cells(self) -> tuple[str, ...]:
        return str(self.id), self.when.words, self.next, self.last, self.plan.title

    @property
    def details(self) -> list[tuple[str, str]]:
        last = f", the last was task {self.last}" if self.last_task else ""
        return [
            ("When", f"{self.when.words} ({self.zone})"),
            ("Next", self.next),
            ("Runs", f"{self.runs}{last}"),
            ("Task", self.plan.request.text),
        ]


COLUMNS = ("ID", "WHEN", "NEXT", "LAST TASK", "TITLE")


class Template(Record, frozen=True):
    """A request for any project, with `{{parameters}}` in its text."""

    name: str
    request: Request
    removed: bool = False

    @property
    def parameters(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(PARAMETER.findall(self.request.text)))


class Planned(Record, frozen=True):
    line: int  # of the file
    plan: Plan
