"""Talking to agents."""

import asyncio
from contextlib import closing

from quarterdeck.daemon.handlers.boundaries import confirm_native
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.log import LogHit
from quarterdeck.model.task import Task
from quarterdeck.protocol import message_commands as commands
from quarterdeck.store.log_search import LogSearch


@handles
async def send(services: Services, caller: Caller, command: commands.Send) -> Task:
    await confirm_native(services, caller, command.task, command.native)
    return await services.engine.conversations.send(
        command.task, command.package, command.text, command.now, caller.env, caller.command_id
    )


@handles
async def edit(services: Services, caller: Caller, command: commands.EditMessage) -> Task:
    return await services.engine.conversations.edit(
        command.task, command.message, command.text, caller.env, caller.command_id
    )


@handles
async def withdraw(services: Services, caller: Caller, command: commands.WithdrawMessage) -> Task:
    return await services.engine.conversations.withdraw(
        command.task, command.message, caller.env, caller.command_id
    )


@handles
async def send_now(services: Services, caller: Caller, command: commands.SendNow) -> Task:
    await confirm_native(services, caller, command.task, command.native)
    return await services.engine.conversations.send_now(
        command.task, command.message, caller.env, caller.command_id
    )


@handles
async def interrupt(services: Services, caller: Caller, command: commands.Interrupt) -> Task:
    return await services.engine.conversations.interrupt(
        command.task, command.package, caller.env, caller.command_id
    )


@handles
async def search_log(
    services: Services, caller: Caller, command: commands.SearchLog
) -> list[LogHit]:
    state, search = services.engine.state, LogSearch(command.query)
    await state.shown(command.task)
    with closing(state.logs.scan(command.task)) as batches:
        for batch in batches:
            search.feed(batch)
            await asyncio.sleep(0)
    return search.hits()
