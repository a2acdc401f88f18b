"""Each tool's arguments. A class's docstring is what the lead agent reads about the tool."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from quarterdeck.model.cost import By
from quarterdeck.model.routing import Preset

Text = Annotated[str, Meta(min_length=1)]
Milliseconds = Annotated[int, Meta(ge=1, le=1 << 40)]
TaskId = Annotated[
    Annotated[str, Meta(pattern=r"^[1-9][0-9]{0,17}$")] | Annotated[int, Meta(ge=1, le=1 << 62)],
    Meta(description="As run_task gave it"),
]
Project = Annotated[Text, Meta(description="The project's absolute path")]
StatusWord = Literal[
    "queued",
    "running",
    "verify_start",
    "fixing",
    "needs_user",
    "succeeded",
    "failed",
    "needs_attention",
    "cancelled",
    "interrupted",
]


class Arguments(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    pass


class ExtraCheck(Arguments, frozen=True):
    """A command that must exit with 0. It runs in the sandbox, with no shell."""

    cmd: Text | tuple[str, ...]
    name: Text | None = None
    timeout_ms: Milliseconds = 600_000
    optional: Annotated[bool, Meta(description="Its failure only warns")] = False


class Package(Arguments, frozen=True):
    """One agent's share of a team's task."""

    id: Text
    task: Text
    after: Annotated[tuple[str, ...], Meta(description="The packages that it builds on")] = ()
    agent_id: Text | None = None
    model: Text | None = None
    role: Text | None = None


class RunTask(Arguments, frozen=True):
    """Queue a task for another coding agent, and get its taskId at once; then call wait_task.

    It works in a git worktree made from HEAD, is judged by the project's checks, and leaves its
    result on a branch. Give team, packages, workflow or race to have several agents work on it.
    """

    project_path: Project
    task: Annotated[Text, Meta(description="The whole brief: the agent sees nothing else")]
    agent_id: Annotated[Text | None, Meta(description="From get_profiles; or it is chosen")] = None
    context: Annotated[str, Meta(description="Background, put after the brief")] = ""
    model: Text | None = None
    reasoning_level: Literal["low", "medium", "high", "低", "中", "高"] | None = None
    plan_doc: Annotated[Text | None, Meta(description="The path of a plan to follow")] = None
    design_system: Annotated[Text | None, Meta(description="Its folder in the project")] = None
    auto_verify: Annotated[bool, Meta(description="False runs no checks")] = True
    auto_fix_rounds: Annotated[
        Annotated[int, Meta(ge=0, le=10)] | None, Meta(description="After checks that fail")
    ] = None
    task_timeout_ms: Milliseconds | None = None
    extra_checks: tuple[ExtraCheck, ...] = ()
    read_only: Annotated[bool, Meta(description="Change nothing, and give an answer")] = False
    after: Annotated[tuple[TaskId, ...], Meta(description="Start from these tasks' work")] = ()
    team: Annotated[bool, Meta(description="Split the brief by its own structure")] = False
    packages: Annotated[tuple[Package, ...], Meta(description="Or split it yourself")] = ()
    workflow: Annotated[Text | None, Meta(description="Such as build or test-first")] = None
    race: Annotated[tuple[Text, ...], Meta(description="Agents; the first to pass wins")] = ()
    preset: Annotated[Preset | None, Meta(description="What choosing an agent favours")] = None
    budget_usd: Annotated[float | None, Meta(description="The most API money for it")] = None
    land: Annotated[bool, Meta(description="Merge it if it passes; the operator is asked")] = False
    native: Annotated[bool, Meta(description="With no sandbox; the operator is asked")] = False


class PlanTask(RunTask, frozen=True):
    """See what run_task would do with these arguments: agents, checks and estimated cost.

    Nothing is queued or spent.
    """


class QueryTask(Arguments, frozen=True):
    """A task's status now, with the end of its log. ok is true once it has succeeded."""

    task_id: TaskId
    tail_lines: Annotated[int, Meta(ge=0, le=1000)] = 40


class WaitTask(Arguments, frozen=True):
    """Wait until a task ends or is in needs_user. If timedOut is true, call this again."""

    task_id: TaskId
    timeout_ms: Annotated[int, Meta(ge=1, le=600_000)] = 50_000  # some clients give up at 60 s
    through_approvals: Annotated[
        bool, Meta(description="Keep waiting while it waits for the operator")
    ] = False


class ListTasks(Arguments, frozen=True):
    """Tasks, newest first."""

    project_path: Project | None = None
    status: StatusWord | None = None
    limit: Annotated[int, Meta(ge=1, le=200)] = 50


class GetTaskReport(Arguments, frozen=True):
    """The report of one round: the agent's answer, the checks' output, and the changes."""

    task_id: TaskId
    round: Annotated[
        Annotated[int, Meta(ge=0)] | None, Meta(description="From 0; unset, the latest")
    ] = None


class ContinueTask(Arguments, frozen=True):
    """Answer the pendingQuestion of a task in needs_user, or go on after a login.

    Permissions, budgets and landing are the operator's to decide, in Quarterdeck's inbox.
    """

    task_id: TaskId
    message: Text


class CancelTask(Arguments, frozen=True):
    """Stop a task and all its processes. Its work so far is kept."""

    task_id: TaskId
    reason: Annotated[str, Meta(max_length=300)] = ""


class ReworkTask(Arguments, frozen=True):
    """Send an ended task back to its agent with feedback. With none, what failed is retried."""

    task_id: TaskId
    feedback: str = ""


class VerifyTask(Arguments, frozen=True):
    """Run checks, with no agent, on a copy of a task's work or of a project's present files.

    Give either taskId or projectPath. ok is true if they pass.
    """

    task_id: TaskId | None = None
    project_path: Project | None = None
    extra_checks: tuple[ExtraCheck, ...] = ()
    checks_mode: Literal["append", "replace"] = "append"
    baseline_ref: Annotated[Text | None, Meta(description="A git ref or a taskId")] = None


class GetProfiles(Arguments, frozen=True):
    """The agents that can be given a task, and those that are not installed."""


class GetCostSummary(Arguments, frozen=True):
    """What has been spent today, this month and ever, and what is left of the budgets."""

    by: Annotated[By | None, Meta(description="Also break the total down")] = None
