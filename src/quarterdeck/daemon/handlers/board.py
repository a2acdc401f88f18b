"""The operator at a project's board."""

from collections.abc import AsyncIterator

from msgspec.structs import replace

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.board.board import MAX_UNREAD
from quarterdeck.model.board import OPERATOR, BoardView, Entry, Item, Letter, Lock
from quarterdeck.protocol import board_commands as commands


@handles
async def watch(
    services: Services, caller: Caller, command: commands.WatchBoard
) -> AsyncIterator[BoardView]:
    board = await services.engine.boards.of_folder(command.project, caller.env)
    while True:
        changed, view = board.changed, board.view()
        await board.state.database.flushed()
        yield view
        await changed.wait()


@handles
async def read(services: Services, caller: Caller, command: commands.ReadEntry) -> Entry:
    board = await services.engine.boards.of_folder(command.project, caller.env)
    return await board.find(command.entry)


@handles
async def post(services: Services, caller: Caller, command: commands.PostMessage) -> Letter:
    boards = services.engine.boards
    board = await boards.of_folder(command.project, caller.env)
    to, receivers = await boards.receivers(board, command.to, None, caller.env)
    letter = board.letter(OPERATOR, to, receivers, command.text)
    await board.save(letter, command=caller.command_id)
    return letter


@handles
async def add(services: Services, caller: Caller, command: commands.AddItem) -> Item:
    board = await services.engine.boards.of_folder(command.project, caller.env)
    [item] = board.items(OPERATOR, [command.text])
    await board.save(item, command=caller.command_id)
    return item


@handles
async def close(services: Services, caller: Caller, command: commands.CloseItem) -> Item:
    board = await services.engine.boards.of_folder(command.project, caller.env)
    item = replace(board.active(Item, command.item, "open item"), state="closed")
    await board.save(item, command=caller.command_id)
    return item


@handles
async def release(services: Services, caller: Caller, command: commands.ReleaseLock) -> Lock:
    board = await services.engine.boards.of_folder(command.project, caller.env)
    lock = replace(board.active(Lock, command.lock, "lock"), released=True)
    told = []
    if len(board.unread(lock.author)) < MAX_UNREAD:
        text = f"Your lock {lock.id} was released. Call `state` to see what you still hold."
        told = [board.letter(OPERATOR, lock.author, [lock.author], text)]
    await board.save(lock, *told, command=caller.command_id)
    return lock
