"""Terminals. Input and resizing are plain functions, so they keep the order they were sent in."""

import asyncio
import os
from collections.abc import AsyncIterator
from functools import partial

from quarterdeck.agents import copies
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.daemon.terminal_peers import open_as_peer
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.takeover import why_not_take_over
from quarterdeck.model.task import Package, Task
from quarterdeck.model.terminal import CoreName, Frame, Target, TerminalInfo, Transcript
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.terminals.service import Opening


@handles
async def open_terminal(
    services: Services, caller: Caller, command: commands.OpenTerminal
) -> TerminalInfo:
    size, core = (command.columns, command.rows), command.core or _core(services)
    wanted = Opening(command.argv, command.cwd, size, core, command.label)
    return await _open(services, caller, wanted, command.board)


@handles
async def open_in_worktree(
    services: Services, caller: Caller, command: commands.OpenInWorktree
) -> TerminalInfo:
    state = services.engine.state
    await state.find(command.task)
    plan = await state.plan(command.task)
    task = await state.find(command.task)
    package, argv, label = _package(task, command.package), command.argv, command.label
    if command.take_over:
        if command.board:
            raise Refused("no_board", "A conversation that you take over cannot join the board.")
        if problem := why_not_take_over(task, package):
            raise Refused("not_now", f"Cannot take over: {problem}.")
        argv = _resuming(package.route or plan.package(package.id).route, package.session or "")
        label = label or f"{package.agent} #{task.id}"
    cwd = os.path.normpath(os.path.join(package.workspace or "", plan.subfolder))
    size, core = (command.columns, command.rows), command.core or _core(services)
    wanted = Opening(argv, cwd, size, core, label, task.id, command.take_over)
    return await _open(services, caller, wanted, command.board)


@handles
async def list_targets(
    services: Services, caller: Caller, command: commands.ListTargets
) -> list[Target]:
    targets = []
    for agent in copies.list_agents(services.engine.planner.settings(), caller.env):
        if agent.path and agent.id in VENDORS:
            for login, label in ((False, agent.name), (True, f"Log in to {agent.name}")):
                argv = copies.interface_command(agent.id, agent.path, caller.env, login)
                targets.append(Target(agent.id, login, label, argv))
    return targets


@handles
async def rename_terminal(
    services: Services, caller: Caller, command: commands.RenameTerminal
) -> TerminalInfo:
    terminal = services.terminals.get(command.terminal)
    terminal.rename(command.label)
    return terminal.info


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
    return services.terminals.get(command.terminal).read(command.top, command.transcript)


@handles
async def hold_transcript(
    services: Services, caller: Caller, command: commands.HoldTranscript
) -> AsyncIterator[Transcript]:
    with services.terminals.get(command.terminal).transcript() as transcript:
        yield transcript
        await asyncio.Event().wait()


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


@handles
def send_mouse(services: Services, caller: Caller, command: commands.SendMouse) -> None:
    services.terminals.get(command.terminal).point(command.mouse)


@handles
def send_focus(services: Services, caller: Caller, command: commands.SendFocus) -> None:
    services.terminals.get(command.terminal).focus(command.focused)


async def _open(services: Services, caller: Caller, wanted: Opening, board: bool) -> TerminalInfo:
    # A client that leaves half-way must not leave a program that no terminal holds.
    opener = partial(open_as_peer, services) if board else services.terminals.open
    return await asyncio.shield(opener(wanted, caller.env, caller.command_id))


def _core(services: Services) -> CoreName | None:
    try:
        core = services.engine.planner.settings().terminal.core
    except Refused:  # a shell is the way to mend the settings
        return None
    return None if core == "auto" else core


def _package(task: Task, package_id: str | None) -> Package:
    there = {package.id: package for package in task.packages if package.workspace}
    if not there:
        raise Refused("no_worktree", f"Task {task.id} has no worktree now.")
    if package_id is None and len(there) == 1:
        return next(iter(there.values()))
    if package_id not in there:
        names = ", ".join(there)
        raise Refused("which_package", f"Name one of the packages with a worktree: {names}.")
    return there[package_id]


def _resuming(route: Route, session: str) -> tuple[str, ...]:
    """A declared agent that speaks a vendor's own protocol is that vendor's program."""
    vendor = VENDORS.get(route.agent) or VENDORS.get(route.protocol)
    if not vendor or not vendor.interface.resume:
        raise Refused("no_interface", f"The agent {route.agent} has no interface to resume in.")
    return route.executable, *route.argv, *vendor.interface.resuming(session, route.model)
