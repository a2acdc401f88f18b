"""Terminals. Input and resizing are plain functions, so they keep the order they were sent in."""

import asyncio
from collections.abc import AsyncIterator

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.terminal import Frame, TerminalInfo
from quarterdeck.protocol import terminal_commands as commands


@handles
async def open_terminal(
    services: Services, caller: Caller, command: commands.OpenTerminal
) -> TerminalInfo:
    size = command.columns, command.rows
    # A client that leaves half-way must not leave a program that no terminal holds.
    return await asyncio.shield(
        services.terminals.open(
            command.argv, command.cwd, caller.env, size, command.core, caller.command_id
        )
    )


@handles
async def close_terminal(
    services: Services, caller: Caller, command: commands.CloseTerminal
) -> TerminalInfo:
    return await asyncio.shield(services.terminals.close_one(command.terminal))


@handles
async def list_terminals(
    services: Services, caller: Caller, command: commands.ListTerminals
) -> list[TerminalInfo]:
    return services.terminals.infos()


@handles
async def watch_terminals(
    services: Services, caller: Caller, command: commands.WatchTerminals
) -> AsyncIterator[list[TerminalInfo]]:
    async for terminals in services.terminals.watch():
        yield terminals


@handles
async def watch_screen(
    services: Services, caller: Caller, command: commands.WatchScreen
) -> AsyncIterator[Frame]:
    async for frame in services.terminals.get(command.terminal).frames():
        yield frame


@handles
async def read_screen(services: Services, caller: Caller, command: commands.ReadScreen) -> Frame:
    return services.terminals.get(command.terminal).read(command.top)


@handles
def resize_terminal(services: Services, caller: Caller, command: commands.ResizeTerminal) -> None:
    services.terminals.resize(command.terminal, command.columns, command.rows)


@handles
def send_key(services: Services, caller: Caller, command: commands.SendKey) -> None:
    services.terminals.get(command.terminal).press(command.key)


@handles
def send_paste(services: Services, caller: Caller, command: commands.SendPaste) -> None:
    services.terminals.get(command.terminal).paste(command.text)


@handles
def send_bytes(services: Services, caller: Caller, command: commands.SendBytes) -> None:
    services.terminals.get(command.terminal).write(command.data)
