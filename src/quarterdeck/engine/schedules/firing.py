"""Making one run of a schedule: a task that is queued, one that asks first, or one that failed."""

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from quarterdeck.config.words import listing
from quarterdeck.engine import attachments, budget_plans, closing, consent, progress
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.schedules import surroundings, terms
from quarterdeck.model.errors import Refused
from quarterdeck.model.message import Attachment
from quarterdeck.model.plan import Plan
from quarterdeck.model.schedule import Schedule
from quarterdeck.model.status import Halt
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Confirmed, Receipt, Storable
from quarterdeck.system.environment import Environment

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine


class Prepared(NamedTuple):
    plan: Plan
    attached: tuple[Attachment, ...] = ()
    failure: Halt | None = None


async def prepare(engine: "Engine", schedule: Schedule, env: Environment) -> Prepared:
    """All that takes time. It stores nothing, so it may be cut short."""
    planner, confirmed = engine.planner, schedule.plan
    env = surroundings.for_planning(schedule.surroundings, env)
    try:
        planner.hold_new_work()
        try:
            plan = await planner.as_shown(confirmed, env)
        except Refused:  # such as a route that is not ready any more
            plan = await budget_plans.make_plan(planner, engine.budgets, confirmed.request, env)
        return await with_attachments(engine, replace(plan, outlook=None))
    except Exception as error:
        run = TaskRun(engine.context, 0, confirmed, env)
        return Prepared(confirmed, failure=closing.as_halt(error, run))


async def with_attachments(engine: "Engine", plan: Plan) -> Prepared:
    folder = engine.context.home.folder("attachments")
    return Prepared(plan, await asyncio.to_thread(attachments.keep, plan.attachments, folder))


def fire(
    engine: "Engine",
    schedule: Schedule,
    prepared: Prepared,
    env: Environment,
    window: str,
    command: str,
    *also: Storable,
) -> tuple[Task, Awaitable[None]]:
    """`schedule` has moved on to its next run. It is stored with the task, or neither is."""
    state, plan = engine.state, prepared.plan
    task = progress.new_task(state.last_task_id + 1, plan)
    task = replace(task, attachments=prepared.attached, schedule=schedule.id, window=window)
    run = TaskRun(engine.context, task.id, plan, env)
    records: list[Storable] = [Confirmed(task.id, plan)]
    if schedule.last_task:
        earlier = engine.inbox.withdrawals(schedule.last_task)
        records += [item for item in earlier if item.kind == "schedule"]
    if plan.request.over_budget:
        task = budget_plans.admitted(engine.budgets, task, plan)
    else:  # what the budgets cannot pay for waits at their gate
        task = replace(task, budget=budget_plans.task_budget(engine.budgets, plan.request))
    if halt := prepared.failure:
        message = f"Schedule {schedule.id} could not be planned. {halt.message}"
        task = progress.ended(replace(task, window="", after=()), Halt(halt.reason, message))
        detail = f"{message}\n\nAllow tries again now. Deny gives this run up."
        records.append(engine.inbox.item(task.id, "schedule", message, detail))
    elif changes := terms.changed(schedule.plan, plan):
        leave = f"run schedule {schedule.id} with changed {listing(changes, 'and')}"
        task, item = consent.held(run, replace(task, unconfirmed=(leave,)))
        records.append(replace(item, about="schedule"))
    records.append(replace(schedule, runs=schedule.runs + 1, last_task=task.id))
    saved = state.save(task, *records, *also, *([Receipt(command, task)] if command else []))
    if not task.status.ended:
        engine.intake.without_caller[task.id] = plan
        engine.intake.lend_to(task.id, env, schedule.surroundings.needed)
    return task, saved
