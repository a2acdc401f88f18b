"""Reading a task's work and its log a page at a time."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine import review
from quarterdeck.model.log import LogPage
from quarterdeck.model.review import FilePage, LinePage, Scope
from quarterdeck.protocol import review_commands as commands
from quarterdeck.workspace import diffs
from quarterdeck.workspace.repository import Repository


@handles
async def list_scopes(
    services: Services, caller: Caller, command: commands.ListScopes
) -> list[Scope]:
    return await review.scopes(await services.engine.open(command.task, caller.env))


@handles
async def list_changes(
    services: Services, caller: Caller, command: commands.ListChanges
) -> FilePage:
    return await diffs.file_page(
        await _repository(services, caller, command.task),
        command.span,
        command.start,
        command.limit,
        command.matching,
        command.from_path,
        command.counted,
    )


@handles
async def read_file_diff(
    services: Services, caller: Caller, command: commands.ReadFileDiff
) -> LinePage:
    repository = await _repository(services, caller, command.task)
    return await diffs.line_page(
        repository, command.span, command.file, command.start, command.limit
    )


@handles
async def read_diff(
    services: Services, caller: Caller, command: commands.ReadDiff
) -> AsyncIterator[str]:
    run = await services.engine.open(command.task, caller.env)
    if span := command.span or await review.work_so_far(run):
        async with aclosing((await run.repository()).diff(span.old, span.new)) as pieces:
            async for piece in pieces:
                yield piece


@handles
async def locate_file(services: Services, caller: Caller, command: commands.LocateFile) -> str:
    run = await services.engine.open(command.task, caller.env)
    return await review.locate(run, command.path, command.package)


@handles
async def read_log_before(
    services: Services, caller: Caller, command: commands.ReadLogBefore
) -> LogPage:
    state = services.engine.state
    await state.shown(command.task)
    return review.log_before(state.logs, command.task, command.end)


async def _repository(services: Services, caller: Caller, task_id: int) -> Repository:
    return await (await services.engine.open(task_id, caller.env)).repository()
