"""Registering the MCP server with the agents that are to lead."""

import asyncio

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.toolbox.registrar import LEADS, Registrar
from quarterdeck.model.registration import Registration
from quarterdeck.protocol import mcp_commands as commands

_one_at_a_time = asyncio.Lock()


@handles
async def list_registrations(
    services: Services, caller: Caller, command: commands.ListRegistrations
) -> list[Registration]:
    return list(map(_registrar(services, caller).standing, LEADS))


@handles
async def register(services: Services, caller: Caller, command: commands.Register) -> Registration:
    async with _one_at_a_time:
        return await _registrar(services, caller).install(command.agent)


@handles
async def unregister(
    services: Services, caller: Caller, command: commands.Unregister
) -> list[Registration]:
    async with _one_at_a_time:
        registrar = _registrar(services, caller)
        if command.agent is None:
            return await registrar.uninstall_all()
        return [await registrar.uninstall(command.agent)]


def _registrar(services: Services, caller: Caller) -> Registrar:
    engine = services.engine
    return Registrar(services.home, engine.launcher, engine.planner.settings(), caller.env)
