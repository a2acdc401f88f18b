"""Finding tasks, ordering them, and watching what they do."""

import asyncio
import os
import time
from collections.abc import AsyncIterator

from msgspec.structs import replace

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model import abilities, order
from quarterdeck.model.errors import Refused
from quarterdeck.model.load import Load
from quarterdeck.model.search import MAX_QUERY, Found
from quarterdeck.model.task import Task
from quarterdeck.model.text import one_line
from quarterdeck.protocol import queue_commands as commands
from quarterdeck.store.rows import Receipt
from quarterdeck.system.load import Meter

MAX_VALUES = 50
FIRST_LOAD_SECONDS, LOAD_SECONDS = 0.2, 2
STEP_SECONDS = 0.1  # quicker steps than this cannot be read


@handles
async def find_tasks(
    services: Services, caller: Caller, command: commands.FindTasks
) -> list[Found]:
    wanted = command.wanted
    if len(wanted.text) > MAX_QUERY:
        raise Refused("bad_option", f"A search may have at most {MAX_QUERY} characters.")
    if len((*wanted.states, *wanted.agents, *wanted.folders)) > MAX_VALUES:
        raise Refused("bad_option", f"A search may have at most {MAX_VALUES} filters.")
    real = (os.path.realpath(folder) for folder in wanted.folders if "\0" not in folder)
    wanted = replace(wanted, folders=(*wanted.folders, *real))
    limit = max(0, min(command.limit, commands.MAX_TASKS))
    return await services.engine.state.database.find_tasks(wanted, limit, command.before)


@handles
async def list_ended(services: Services, caller: Caller, command: commands.ListEnded) -> list[Task]:
    since = time.time() - command.within_seconds
    return await services.engine.state.database.tasks_ended(since, commands.MAX_TASKS)


@handles
async def list_queue(services: Services, caller: Caller, command: commands.ListQueue) -> list[Task]:
    shown = services.engine.state.feed.tasks.values()
    return order.lineup({task.id: task for task in shown if not task.status.ended})


@handles
async def move(services: Services, caller: Caller, command: commands.Move) -> Task:
    state = services.engine.state
    abilities.require(order.why_not_move, task := await state.find(command.task))
    changed = order.moved(task, command.way, state.unfinished)
    task = next((each for each in changed if each.id == task.id), task)
    await state.save(*changed, Receipt(caller.command_id, task))
    return task


@handles
async def watch_load(
    services: Services, caller: Caller, command: commands.WatchLoad
) -> AsyncIterator[dict[str, Load]]:
    engine, meter, pause = services.engine, Meter(), FIRST_LOAD_SECONDS
    await engine.state.find(command.task)

    async def read() -> dict[str, Load]:
        return await asyncio.to_thread(meter.read, engine.launcher.running_for(str(command.task)))

    await read()
    while True:
        await asyncio.sleep(pause)
        yield await read()
        pause = LOAD_SECONDS


@handles
async def watch_steps(
    services: Services, caller: Caller, command: commands.WatchSteps
) -> AsyncIterator[str]:
    state, subject, told = services.engine.state, command.subject, ""
    with state.feed.watch() as watcher, state.steps.watch(subject, watcher.wake):
        while True:
            words = state.steps.now(subject)
            if not words and command.or_status and subject.isdecimal() and len(subject) < 19:
                task = await state.shown(int(subject))
                words = one_line(task.message, 200) or task.word
            watcher.clear()
            if words != told:
                yield (told := words)
                await asyncio.sleep(STEP_SECONDS)
            else:
                await watcher.woken()
