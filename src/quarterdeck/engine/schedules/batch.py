"""Many tasks from one file: all of them, or none."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec.structs import replace

from quarterdeck.engine import budget_plans, progress
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.schedules import firing, task_file, templates
from quarterdeck.engine.schedules.task_file import MAX_TASKS
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.routing import Preset
from quarterdeck.model.schedule import Planned
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Confirmed, Receipt
from quarterdeck.system.environment import Environment, expand_home

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    """A file cannot lower the sandbox, land or go over budget: those take the operator's flags."""

    text: str | None = None
    template: str | None = None
    params: dict[str, str] | None = None
    project: str | None = None
    agent: str | None = None
    model: str | None = None
    effort: Literal["low", "medium", "high"] | None = None
    preset: Preset | None = None
    checks: tuple[str, ...] | None = None
    rounds: int | None = None
    timeout: float | None = None
    priority: int | None = None
    budget: float | None = None
    workflow: str | None = None
    team: bool | None = None
    read_only: bool | None = None


async def plan_file(
    engine: "Engine", file: str, shared: Request, env: Environment
) -> list[Planned]:
    if shared.architect:
        raise Refused("bad_option", "--architect plans one task, not a file of them.")
    with _naming(file):
        entries = await asyncio.to_thread(task_file.read, file)
    requests, planned = {}, []
    for line, fields in entries:
        with _naming(f"{file}, line {line}"):
            entry = msgspec.convert(fields, Entry)
            requests[line] = await _request(engine, entry, shared, os.path.dirname(file), env)
    for line, request in requests.items():
        with _naming(f"{file}, line {line}"):
            plan = await budget_plans.make_plan(engine.planner, engine.budgets, request, env)
        planned.append(Planned(line, plan))
    return planned


async def submit_all(
    engine: "Engine", shown: Sequence[Plan], env: Environment, command: str
) -> list[Task]:
    if not 0 < len(shown) <= MAX_TASKS:
        raise Refused("too_many", f"Give 1 to {MAX_TASKS} tasks at once.")
    ready, tasks, state = [], [], engine.state
    for plan in shown:
        with _naming(plan.title):
            plan = await engine.planner.confirm(replace(plan, outlook=None), env)
            ready.append(await firing.with_attachments(engine, plan))
    for number, (plan, attached, _) in enumerate(ready, state.last_task_id + 1):
        with _naming(plan.title):
            task = replace(progress.new_task(number, plan), attachments=attached)
            tasks.append(budget_plans.admitted(engine.budgets, task, plan))
    confirmed = [Confirmed(task.id, each.plan) for task, each in zip(tasks, ready, strict=True)]
    for each in confirmed:
        engine.adopt(each.plan)
    saved = state.save(*tasks, *confirmed, Receipt(command, tasks))
    for each in confirmed:
        engine.intake.enlist(TaskRun(engine.context, each.task, each.plan, env))
    await saved
    return tasks


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except (Refused, msgspec.ValidationError, ValueError, RecursionError) as error:
        code = error.code if isinstance(error, Refused) else "bad_file"
        cause = str(error).replace("`$.", "`").replace("Object contains unknown field", "no key")
        raise Refused(code, f"{place}: {cause.rstrip('.')}. Nothing was queued.") from None


async def _request(
    engine: "Engine", entry: Entry, shared: Request, folder: str, env: Environment
) -> Request:
    own = {k: v for k, v in msgspec.structs.asdict(entry).items() if v is not None}
    if ("text" in own) == ("template" in own) or ("params" in own and "text" in own):
        raise Refused("bad_file", "a task has either `text`, or `template` and its `params`")
    name, values = own.pop("template", None), own.pop("params", {})
    if entry.project is not None:
        own["project"] = os.path.join(folder, expand_home(entry.project, env))
    if name is not None:
        shared = templates.filled(await templates.find(engine.state, name), values, shared)
    return replace(shared, **own | {"checks": (*shared.checks, *(entry.checks or ()))})
