"""Landing, undoing, pull requests, checks on their own, and the disk."""

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine import landing
from quarterdeck.engine.pull_request import open_pull_request
from quarterdeck.engine.verify import verify_project, verify_task
from quarterdeck.model.disk import DiskUse
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Request
from quarterdeck.model.task import Task, Verdict
from quarterdeck.protocol import commands
from quarterdeck.protocol.commands import Role


@handles
async def land(services: Services, caller: Caller, command: commands.Land) -> Task:
    return await services.engine.land(
        command.task, command.into, command.keep_commits, caller.env, caller.command_id
    )


@handles
async def undo(services: Services, caller: Caller, command: commands.Undo) -> Task:
    run = await services.engine.open(command.task, caller.env)
    return await landing.undo(run, caller.command_id)


@handles
async def pull_request(
    services: Services, caller: Caller, command: commands.OpenPullRequest
) -> Task:
    run = await services.engine.open(command.task, caller.env)
    return await open_pull_request(
        run, command.into, command.remote, command.draft, caller.command_id
    )


@handles
async def verify(services: Services, caller: Caller, command: commands.Verify) -> Verdict:
    engine, env = services.engine, caller.env
    if caller.role is not Role.OPERATOR and command.native:
        raise Refused("forbidden", "Only the operator can confirm running without a sandbox.")
    request = Request(
        "Verify",
        command.project,
        checks=command.checks,
        named_checks=command.named_checks,
        replace_checks=command.replace_checks,
        native=command.native,
    )
    how = (command.base, env, caller.is_operator, caller.command_id)
    if command.task is None:
        return await verify_project(engine, request, *how)
    return await verify_task(engine, command.task, request, *how)


@handles
async def get_disk(services: Services, caller: Caller, command: commands.GetDisk) -> DiskUse:
    return await services.engine.disk_use()


@handles
async def reclaim(services: Services, caller: Caller, command: commands.Reclaim) -> DiskUse:
    return await services.engine.reclaim(command.tasks, caller.env)
