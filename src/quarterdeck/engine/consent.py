"""What an orchestrator asks for and only the operator can grant. Such a task waits in the inbox."""

import os
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from quarterdeck.agents.copies import coming_copy
from quarterdeck.config.settings import Settings
from quarterdeck.config.words import listing
from quarterdeck.engine import attachments, budget_plans
from quarterdeck.engine.confinement import native_by_settings
from quarterdeck.engine.inbox import MAX_DETAIL
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.trust import Trust
from quarterdeck.model.approval import Approval
from quarterdeck.model.describe import plan_rows
from quarterdeck.model.errors import Refused
from quarterdeck.model.message import Attachment
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.system.environment import Environment
from quarterdeck.system.sandbox import is_within


def with_installs(request: Request, settings: Settings, env: Environment) -> Request:
    """An agent that it names and that we could install is planned as if we had."""
    rivals = (each.partition(":")[0] for each in request.race)
    named = filter(None, (request.agent, *(part.agent for part in request.parts), *rivals))
    missing = (agent for agent in dict.fromkeys(named) if coming_copy(agent, settings, env))
    return replace(request, installs=tuple(missing))


def delegated(run: TaskRun, task: Task, trust: Trust) -> tuple[Plan, Task]:
    """A new task as it will run once allowed, with what must be allowed first."""
    plan, budgets = run.plan, run.context.budgets
    if plan.sandbox == "none" and _brings_checks(plan.request):
        raise _checks_refused()
    needs = [*(f"install {agent}" for agent in plan.request.installs), *_powers(run, task)]
    if trust.standing(plan.declared) != "trusted":
        needs.append("trust the project's commands")
    if _outside(plan, plan.attachments):
        needs.append("attach files from outside the project")
    if (outlook := budget_plans.outlook(budgets, plan)) and outlook.short:
        plan = plan.over_budget()
    if budget_plans.goes_over(budgets, plan.request):
        needs.append("go over budget")
    return plan, replace(task, delegated=True, unconfirmed=tuple(needs))


def reopened(run: TaskRun, task: Task) -> Task:
    """What the operator granted was for the work that has ended, and not for more."""
    return replace(task, unconfirmed=tuple(dict.fromkeys((*task.unconfirmed, *_powers(run, task)))))


def held(run: TaskRun, task: Task) -> tuple[Task, Approval]:
    needs = listing(list(task.unconfirmed), "and")
    message = f"It starts once the operator allows it to {needs}."
    rows = "\n".join(f"{label:9}{value}" for label, value in plan_rows(run.plan))
    briefs = (run.plan.request.text, *(package.brief for package in run.plan.packages))
    feedback = (f"Feedback: {package.feedback}" for package in task.packages if package.feedback)
    detail = "\n\n".join(
        ("Deny cancels it. The plan, and then the brief:", rows, *dict.fromkeys(briefs), *feedback)
    )
    item = run.context.inbox.item(task.id, "plan", f"Allow it to {needs}?", detail)
    task = replace(task, status=Status.NEEDS_USER, reason=Reason.UNCONFIRMED, message=message)
    return task, replace(item, deny_only=len(detail) > MAX_DETAIL)


def require_may_continue(run: TaskRun, text: str) -> None:
    """Of the packages that are parked, an orchestrator moves only those that decide nothing."""
    reason = run.task.parked[0].reason
    if reason is Reason.LOGIN_REQUIRED and not text:
        return
    stopped = reason in (Reason.LOGIN_REQUIRED, Reason.TURN_INTERRUPTED, Reason.SEND_UNKNOWN)
    if not stopped or any(_powers(run, run.task)):
        raise for_the_operator(run.task)
    found = attachments.find(text, run.plan.request.project, run.env, ())
    if outside := _outside(run.plan, found):
        problem = f"Only the operator can attach {outside[0]}, which is outside the project."
        raise Refused("forbidden", problem)


def require_confined(plan: Plan, request: Request, settings: Settings, env: Environment) -> None:
    """For an orchestrator's checks with no task to wait in the inbox."""
    if plan.sandbox == "none" and _brings_checks(request):
        raise _checks_refused()
    if _unconfined(plan, settings, env):
        problem = "Only the operator can run these checks, since they have no sandbox."
        raise Refused("needs_sandbox", problem)


def for_the_operator(task: Task) -> Refused:
    return Refused("forbidden", f"Only the operator can move task {task.id} on. {task.message}")


def _powers(run: TaskRun, task: Task) -> Iterator[str]:
    request = run.plan.request
    if _unconfined(run.plan, run.context.settings(), run.env):
        yield "run with no sandbox"
    if request.unattended:
        yield "run every command unasked"
    if request.in_place and not request.read_only:
        yield "change your files in place"
    if task.land_into:
        yield f"land on {task.land_into}"


def _unconfined(plan: Plan, settings: Settings, env: Environment) -> bool:
    """Listing a project in `native_projects` is the operator's standing leave."""
    listed = native_by_settings(settings, env, plan.request.project, plan.root)
    return plan.sandbox == "none" and not plan.nowhere and not listed


def _outside(plan: Plan, attached: Iterable[Attachment]) -> list[str]:
    """Git's own files count, since they can hold credentials."""
    root, paths = os.path.realpath(plan.root), (os.path.realpath(each.path) for each in attached)
    return [p for p in paths if not is_within(p, root) or ".git" in p[len(root) :].split(os.sep)]


def _brings_checks(request: Request) -> bool:
    in_parts = request.packages_file or any(part.checks for part in request.parts)
    return bool(request.checks or request.named_checks or in_parts)


def _checks_refused() -> Refused:
    problem = "An orchestrator's own checks run only in the sandbox, and this has none."
    return Refused("needs_sandbox", f"{problem} Leave them out.")
