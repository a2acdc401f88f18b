"""The inbox."""

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.approval import Approval
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands


@handles
async def list_approvals(
    services: Services, caller: Caller, command: commands.ListApprovals
) -> list[Approval]:
    return list(services.engine.state.feed.approvals.values())


@handles
async def answer(services: Services, caller: Caller, command: commands.Answer) -> Approval:
    return await services.engine.answer(
        command.approval, command.allow, command.text, caller.env, caller.command_id
    )


@handles
async def reply(services: Services, caller: Caller, command: commands.Continue) -> Task:
    return await services.engine.reply(command.task, command.text, caller.env, caller.command_id)
