"""Schedules, templates, and many tasks from one file."""

from collections.abc import AsyncIterator

from msgspec.structs import replace

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.schedules import batch, editing, templates
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import Planned, ScheduleRow, Template
from quarterdeck.model.task import Task
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.store.rows import Receipt


@handles
async def list_schedules(
    services: Services, caller: Caller, command: commands.ListSchedules
) -> list[ScheduleRow]:
    return services.engine.timetable.rows()


@handles
async def watch_schedules(
    services: Services, caller: Caller, command: commands.WatchSchedules
) -> AsyncIterator[list[ScheduleRow]]:
    table, sent = services.engine.timetable, None
    with table.watch() as watcher:
        while True:
            watcher.clear()
            if (rows := table.rows()) != sent:
                await services.engine.state.database.flushed()
                yield (sent := rows)
            await watcher.woken()


@handles
async def explain_when(services: Services, caller: Caller, command: commands.ExplainWhen) -> str:
    return editing.explain(services.engine, command.when)


@handles
async def add_schedules(
    services: Services, caller: Caller, command: commands.AddSchedules
) -> list[ScheduleRow]:
    return await editing.add(
        services.engine, command.plans, command.when, caller.env, caller.command_id
    )


@handles
async def edit_schedule(
    services: Services, caller: Caller, command: commands.EditSchedule
) -> ScheduleRow:
    changes = command.schedule, command.when, command.plan, command.paused
    return await editing.edit(services.engine, *changes, caller.env, caller.command_id)


@handles
async def run_schedule(services: Services, caller: Caller, command: commands.RunSchedule) -> Task:
    return await services.engine.timetable.run_now(command.schedule, caller.command_id)


@handles
async def remove_schedule(
    services: Services, caller: Caller, command: commands.RemoveSchedule
) -> int:
    table = services.engine.timetable
    removed = replace(table.find(command.schedule), removed=True)
    await table.save([removed], Receipt(caller.command_id, removed.id))
    return removed.id


@handles
async def list_templates(
    services: Services, caller: Caller, command: commands.ListTemplates
) -> list[Template]:
    return await services.engine.state.database.templates()


@handles
async def save_template(
    services: Services, caller: Caller, command: commands.SaveTemplate
) -> Template:
    state = services.engine.state
    return await templates.save(
        state, command.name, command.request, command.overwrite, caller.command_id
    )


@handles
async def remove_template(
    services: Services, caller: Caller, command: commands.RemoveTemplate
) -> str:
    state = services.engine.state
    removed = replace(await templates.find(state, command.name), removed=True)
    await state.save(removed, Receipt(caller.command_id, removed.name))
    return removed.name


@handles
async def fill_template(
    services: Services, caller: Caller, command: commands.FillTemplate
) -> Request:
    template = await templates.find(services.engine.state, command.name)
    return templates.filled(template, command.values, command.request)


@handles
async def plan_file(
    services: Services, caller: Caller, command: commands.PlanFile
) -> list[Planned]:
    return await batch.plan_file(services.engine, command.file, command.request, caller.env)


@handles
async def submit_all(services: Services, caller: Caller, command: commands.SubmitAll) -> list[Task]:
    return await batch.submit_all(services.engine, command.plans, caller.env, caller.command_id)
