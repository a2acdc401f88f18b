"""Adding and changing schedules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from quarterdeck.engine.schedules import surroundings, timing
from quarterdeck.engine.schedules.templates import require_no_secret
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan
from quarterdeck.model.schedule import OFF_PEAK, Schedule, ScheduleRow, When
from quarterdeck.store.rows import Receipt
from quarterdeck.system.environment import Environment

if TYPE_CHECKING:
    from quarterdeck.engine.engine import Engine

MAX_SCHEDULES = 500


def explain(engine: "Engine", when: When) -> str:
    now, zone = engine.timetable.clock(), engine.timetable.zone
    when, due = _first(engine, when, now)
    start = timing.shown(due, zone)
    if when.kind == "cron":
        then = timing.shown(timing.next_cron(when.text, due, zone), zone)
        return f"on {start}, then {then} and so on ({zone})"
    if when.kind == "window":
        return f"once within {when.text}, {'open now' if due <= now else f'from {start}'} ({zone})"
    return f"once, on {start} ({zone})"


async def add(
    engine: "Engine", shown: Sequence[Plan], when: When, env: Environment, command: str
) -> list[ScheduleRow]:
    table = engine.timetable
    now, zone = table.clock(), str(table.zone)
    when, due = _first(engine, when, now)
    if sum(each.due is not None for each in table.schedules.values()) + len(shown) > MAX_SCHEDULES:
        raise Refused("too_many", f"At most {MAX_SCHEDULES} schedules can wait at once.")
    plans = [await _confirmed(engine, plan, when, env) for plan in shown]
    added = [
        Schedule(number, when, plan, due, now, zone, surroundings.storable(env, plan))
        for number, plan in enumerate(plans, table.last_id + 1)
    ]
    for schedule in added:
        engine.adopt(schedule.plan)
        table.remember(schedule, env)
    rows = [table.row(schedule) for schedule in added]
    await table.save(added, Receipt(command, rows))
    return rows


async def edit(
    engine: "Engine",
    schedule_id: int,
    when: When | None,
    shown: Plan | None,
    paused: bool | None,
    env: Environment,
    command: str,
) -> ScheduleRow:
    table = engine.timetable
    schedule, now = table.find(schedule_id), table.clock()
    plan = await _confirmed(engine, shown, when or schedule.when, env) if shown else None
    schedule = table.find(schedule_id)  # it may have fired meanwhile
    resumes = schedule.paused and paused is False and schedule.when.kind == "cron"
    if resumes or (when and (when != schedule.when or schedule.due is None)):
        when, due = _first(engine, when or schedule.when, now)
        _require_fit(plan or schedule.plan, when)
        schedule = replace(schedule, when=when, due=due, since=now, zone=str(table.zone))
    if schedule.due is None:
        raise Refused("not_now", f"Schedule {schedule_id} has had its run. Give it a new time.")
    if plan:
        engine.adopt(plan)
        schedule = replace(schedule, plan=plan, surroundings=surroundings.storable(env, plan))
        table.remember(schedule, env)
    schedule = schedule if paused is None else replace(schedule, paused=paused)
    row = table.row(schedule)
    await table.save([schedule], Receipt(command, row))
    return row


def _first(engine: "Engine", when: When, now: float) -> tuple[When, float]:
    engine.planner.hold_new_work()  # the time zone may be what is wrong
    if when == When("window", OFF_PEAK):
        when = When("window", engine.planner.settings().off_peak)
    return timing.first(when, now, engine.timetable.zone)


async def _confirmed(engine: "Engine", shown: Plan, when: When, env: Environment) -> Plan:
    _require_fit(shown, when)
    require_no_secret(shown)
    return await engine.planner.confirm(replace(shown, outlook=None), env)


def _require_fit(plan: Plan, when: When) -> None:
    if plan.request.architect:
        raise Refused("bad_option", "Ask the architect now, and schedule its proposal.")
    if when.kind == "cron" and plan.request.over_budget:
        problem = "--over-budget cannot be used with --cron: each run asks when a budget is spent."
        raise Refused("bad_option", problem)
