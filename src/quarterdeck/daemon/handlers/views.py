"""Looking at tasks, logs, diffs and cost, once or as they change."""

import asyncio
import time
from collections.abc import AsyncIterator

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.state import RECENT_TASKS, State
from quarterdeck.model.log import LogPage
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.events import Report, Update
from quarterdeck.system.scrub import scrubbed

MAX_PAGE = 1000


@handles
async def list_tasks(services: Services, caller: Caller, command: commands.ListTasks) -> list[Task]:
    limit = max(0, min(command.limit, MAX_PAGE))
    return await services.engine.state.database.newest_tasks(limit, command.before)


@handles
async def get_task(services: Services, caller: Caller, command: commands.GetTask) -> Task:
    return await services.engine.state.shown(command.task)


@handles
async def get_report(services: Services, caller: Caller, command: commands.GetReport) -> Report:
    state = services.engine.state
    task = await state.shown(command.task)
    attempts = tuple(await state.database.attempts(task.id))
    return scrubbed(Report(task, await state.plan(task.id), attempts))


@handles
async def wait(services: Services, caller: Caller, command: commands.Wait) -> list[Task]:
    return await services.engine.wait(command.tasks)


@handles
async def read_log(
    services: Services, caller: Caller, command: commands.ReadLog
) -> AsyncIterator[LogPage]:
    state, start, first = services.engine.state, command.start, True
    with state.feed.watch(log=command.task) as watcher:
        while True:
            settled = (await state.shown(command.task)).settled
            page = state.logs.read(command.task, start)
            start = page.end
            if page.end > page.start or first:
                first = False
                yield page
            elif not command.follow or (settled and command.until_settled):
                return
            else:
                await watcher.woken()


@handles
async def subscribe(
    services: Services, caller: Caller, command: commands.Subscribe
) -> AsyncIterator[Update]:
    state = services.engine.state
    feed = state.feed
    with feed.watch() as watcher:
        update = _snapshot(state)
        while True:
            yield update
            try:
                async with asyncio.timeout(services.engine.budgets.midnight() - time.time() + 1):
                    await watcher.woken()
            except TimeoutError:
                watcher.cost = True  # "today" starts again
            if watcher.overflowed:
                update = _snapshot(state)
            else:
                tasks, approvals = tuple(watcher.tasks.values()), tuple(watcher.approvals.values())
                cost = feed.cost() if watcher.cost else None
                update = Update(feed.sequence, False, tasks, approvals, cost, feed.paused)
            watcher.clear()


def _snapshot(state: State) -> Update:
    feed, oldest = state.feed, state.last_task_id - RECENT_TASKS
    tasks = [task for task in feed.tasks.values() if task.id > oldest or not task.status.ended]
    tasks.sort(key=lambda task: task.id)
    approvals = tuple(feed.approvals.values())
    return Update(feed.sequence, True, tuple(tasks), approvals, feed.cost(), feed.paused)
