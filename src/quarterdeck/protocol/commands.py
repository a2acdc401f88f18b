"""The command table: each command once, with its result and who may call it."""

from enum import StrEnum
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from quarterdeck.model.approval import Approval
from quarterdeck.model.disk import DiskUse
from quarterdeck.model.log import LogPage
from quarterdeck.model.money import CostSummary
from quarterdeck.model.plan import AgentInfo, Elsewhere, NamedCheck, Plan, Request
from quarterdeck.model.task import Task, Verdict
from quarterdeck.protocol.events import DaemonStatus, Report, Update

R = TypeVar("R")


class Role(StrEnum):
    OPERATOR = "operator"
    ORCHESTRATOR = "orchestrator"  # a program that delegates work
    WORKER = "worker"  # an agent or check that we started


OPERATOR = frozenset({Role.OPERATOR})
DELEGATORS = frozenset({Role.OPERATOR, Role.ORCHESTRATOR})


class Command(Struct, Generic[R], frozen=True):
    """Known on the wire by its class name. A subclass names what it gives back as `R`."""

    roles: ClassVar[frozenset[Role]] = frozenset()
    once: ClassVar[bool] = False  # its id is stored with its effect, so a repeat does nothing

    @classmethod
    def result_type(cls) -> Any:
        return cls.__orig_bases__[0].__args__[0]  # type: ignore[attr-defined]


class Call(Command[R], frozen=True):
    """Has one reply."""


class Stream(Command[R], frozen=True):
    """Has any number of replies. The next is not made until the client has dealt with the last."""


class MakePlan(Call[Plan], frozen=True):
    roles = DELEGATORS
    request: Request


class Submit(Call[Task], frozen=True):
    """Refused with `plan_changed` unless planning again gives the plan that was confirmed."""

    roles, once = DELEGATORS, True
    plan: Plan


class ListTasks(Call[list[Task]], frozen=True):
    """The newest tasks, newest first."""

    roles = DELEGATORS
    limit: int = 1000
    before: int | None = None


class GetTask(Call[Task], frozen=True):
    roles = DELEGATORS
    task: int


class GetReport(Call[Report], frozen=True):
    roles = DELEGATORS
    task: int


class Wait(Call[list[Task]], frozen=True):
    roles = DELEGATORS
    tasks: tuple[int, ...]


class ReadLog(Stream[LogPage], frozen=True):
    roles = DELEGATORS
    task: int
    start: int = 0  # a byte offset; negative counts back from the end
    follow: bool = False  # go on as the log grows
    until_settled: bool = False  # stop following when the task ends or needs the operator


class Cancel(Call[Task], frozen=True):
    """Replies once the processes are gone, or with the reason `stop_failed`."""

    roles, once = DELEGATORS, True
    task: int
    why: str = ""


class Retry(Call[Task], frozen=True):
    roles, once = DELEGATORS, True
    task: int
    elsewhere: Elsewhere | None = None
    native: bool = False  # confirms again that it has no sandbox


class Rework(Call[Task], frozen=True):
    roles, once = DELEGATORS, True
    task: int
    text: str
    native: bool = False


class Recheck(Call[Task], frozen=True):
    """Commit what is now in the task's worktrees, and run the checks with no agent."""

    roles, once = OPERATOR, True
    task: int
    native: bool = False


class Continue(Call[Task], frozen=True):
    """Answer the task's oldest open question, or go on with a package that waits."""

    roles, once = DELEGATORS, True
    task: int
    text: str


class Prioritise(Call[Task], frozen=True):
    roles, once = OPERATOR, True
    task: int
    priority: int


class Land(Call[Task], frozen=True):
    """A task that did not land comes back with the cause in its message.

    It has not ended if it went back to its agent, and then lands as soon as it passes.
    """

    roles, once = OPERATOR, True
    task: int
    into: str | None = None
    keep_commits: bool = False


class Undo(Call[Task], frozen=True):
    """Revert a landing with a new commit. The task can then be landed again."""

    roles, once = OPERATOR, True
    task: int


class OpenPullRequest(Call[Task], frozen=True):
    """Push the result's branch and call `gh`. The address comes back as `pull_request`."""

    roles, once = OPERATOR, True
    task: int
    into: str | None = None
    remote: str | None = None
    draft: bool = False


class Verify(Call[Verdict], frozen=True):
    """Run checks with no agent on a task's work, or on a project's files as they are now."""

    roles = DELEGATORS
    project: str
    task: int | None = None
    base: str | None = None  # a git ref or a task's id
    checks: tuple[str, ...] = ()
    replace_checks: bool = False
    native: bool = False
    named_checks: tuple[NamedCheck, ...] = ()


class GetDisk(Call[DiskUse], frozen=True):
    roles = DELEGATORS


class Reclaim(Call[DiskUse], frozen=True):
    """Remove landed and spare worktrees and the caches; or only the worktrees of `tasks`."""

    roles = OPERATOR
    tasks: tuple[int, ...] = ()


class SetPaused(Call[bool], frozen=True):
    roles, once = OPERATOR, True
    paused: bool


class ListApprovals(Call[list[Approval]], frozen=True):
    roles = DELEGATORS


class Answer(Call[Approval], frozen=True):
    roles, once = OPERATOR, True
    approval: int
    allow: bool
    text: str = ""  # the reply to a question, or the reason for a denial
    for_task: bool = False  # the same request is allowed for the rest of its task


class GetCost(Call[CostSummary], frozen=True):
    roles = DELEGATORS


class ListAgents(Call[list[AgentInfo]], frozen=True):
    roles = DELEGATORS


class Subscribe(Stream[Update], frozen=True):
    roles = DELEGATORS


class Ping(Call[None], frozen=True):
    """Succeeds when the daemon is of the client's version."""

    roles = frozenset(Role)


class GetStatus(Call[DaemonStatus], frozen=True):
    """Like `Shutdown`, it keeps its shape in every release and works across versions."""

    roles = DELEGATORS


class Shutdown(Call[DaemonStatus], frozen=True):
    """Running work becomes `interrupted`. The connection closes once the daemon is done."""

    roles = OPERATOR
    only_if_idle: bool = False
