"""Roles and workflows, and who can fill them."""

from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.plan import Part, Request
from quarterdeck.model.record import Record
from quarterdeck.model.task import Task

Mode = Literal["edit", "read", "review"]  # a reviewer reads, and can send work back
Source = Literal["quarterdeck", "user", "project"]


class TeamRole(Record, frozen=True):
    name: str
    mode: Mode = "edit"
    description: str = ""
    instructions: str = ""
    prefer: tuple[str, ...] = ()  # `agent` or `agent:model`; the first that is ready is taken
    source: Source = "quarterdeck"
    path: str = ""


class Workflow(Record, frozen=True):
    name: str
    description: str
    parts: tuple[Part, ...]
    branch: bool = False  # it reads a branch's changes
    source: Source = "quarterdeck"
    path: str = ""


class Choices(Record, frozen=True):
    """What a plan for one project can be made of."""

    roles: tuple[TeamRole, ...]
    workflows: tuple[Workflow, ...]
    agents: dict[Mode, tuple[str, ...]]  # those that are ready for it
    problems: tuple[str, ...] = ()  # files that cannot be used


class Proposal(Record, frozen=True):
    """It has no parts if the architect's task needs the operator or did not succeed."""

    task: Task
    parts: tuple[Part, ...] = ()

    def applied_to(self, request: Request) -> Request:
        task = self.task
        if self.parts:
            return replace(request, architect=False, team=False, parts=self.parts)
        error = QuarterdeckError(
            task.reason or task.status.value,
            f"The architect's task {task.id} has no proposal ({task.word}): {task.message}",
        )
        error.exit_code = 1 if task.status.ended else 3
        raise error
