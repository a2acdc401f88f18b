"""Schedules, templates, and many tasks from one file."""

from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.schedule import Planned, ScheduleRow, Template, When
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import OPERATOR, Call, Stream


class ListSchedules(Call[list[ScheduleRow]], frozen=True):
    roles = OPERATOR


class WatchSchedules(Stream[list[ScheduleRow]], frozen=True):
    """All of them, at once and after each change."""

    roles = OPERATOR


class ExplainWhen(Call[str], frozen=True):
    """When it would run, in words to confirm."""

    roles = OPERATOR
    when: When


class AddSchedules(Call[list[ScheduleRow]], frozen=True):
    """One for each plan, or none. As with `Submit`, planning again must give the same."""

    roles, once = OPERATOR, True
    plans: tuple[Plan, ...]
    when: When


class EditSchedule(Call[ScheduleRow], frozen=True):
    """What is None stays as it is."""

    roles, once = OPERATOR, True
    schedule: int
    when: When | None = None
    plan: Plan | None = None
    paused: bool | None = None


class RunSchedule(Call[Task], frozen=True):
    """An extra run of a cron line, or the one run of any other, brought forward."""

    roles, once = OPERATOR, True
    schedule: int


class RemoveSchedule(Call[int], frozen=True):
    roles, once = OPERATOR, True
    schedule: int


class ListTemplates(Call[list[Template]], frozen=True):
    roles = OPERATOR


class SaveTemplate(Call[Template], frozen=True):
    roles, once = OPERATOR, True
    name: str
    request: Request
    overwrite: bool = False


class RemoveTemplate(Call[str], frozen=True):
    roles, once = OPERATOR, True
    name: str


class FillTemplate(Call[Request], frozen=True):
    """The options that `request` sets take the place of the template's."""

    roles = OPERATOR
    name: str
    values: dict[str, str]
    request: Request


class PlanFile(Call[list[Planned]], frozen=True):
    """`request` has the options for the tasks that do not set their own."""

    roles = OPERATOR
    file: str  # absolute
    request: Request


class SubmitAll(Call[list[Task]], frozen=True):
    """All are queued, or none."""

    roles, once = OPERATOR, True
    plans: tuple[Plan, ...]
