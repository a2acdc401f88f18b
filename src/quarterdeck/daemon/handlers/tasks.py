"""Planning, queueing, steering and landing tasks."""

from functools import partial

from msgspec.structs import replace

from quarterdeck.agents import copies
from quarterdeck.daemon.handlers.boundaries import confirm_native
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine import budget_plans, consent
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import AgentInfo, Plan
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands


@handles
async def list_agents(
    services: Services, caller: Caller, command: commands.ListAgents
) -> list[AgentInfo]:
    services.engine.planner.hold_new_work()  # the first screen asks this, and so tells of it
    return copies.list_agents(services.engine.planner.settings(), caller.env)


@handles
async def make_plan(services: Services, caller: Caller, command: commands.MakePlan) -> Plan:
    planner = services.engine.planner
    plan = partial(budget_plans.make_plan, planner, services.engine.budgets, env=caller.env)
    if caller.is_operator:
        return await plan(command.request)
    # An orchestrator has nobody to ask here. Submitted, such a plan waits in the inbox.
    request = consent.with_installs(command.request, planner.settings(), caller.env)
    try:
        return await plan(request)
    except Refused as refusal:
        if refusal.code != "needs_native":
            raise
    return await plan(replace(request, native=True))


@handles
async def submit(services: Services, caller: Caller, command: commands.Submit) -> Task:
    return await services.engine.submit(
        command.plan, caller.env, caller.command_id, caller.is_operator
    )


@handles
async def cancel(services: Services, caller: Caller, command: commands.Cancel) -> Task:
    return await services.engine.cancel(command.task, caller.env, caller.command_id, command.why)


@handles
async def retry(services: Services, caller: Caller, command: commands.Retry) -> Task:
    await confirm_native(services, caller, command.task, command.native)
    return await services.engine.retry(
        command.task, command.elsewhere, caller.env, caller.command_id, caller.is_operator
    )


@handles
async def rework(services: Services, caller: Caller, command: commands.Rework) -> Task:
    await confirm_native(services, caller, command.task, command.native)
    return await services.engine.rework(
        command.task, command.text, caller.env, caller.command_id, caller.is_operator
    )


@handles
async def recheck(services: Services, caller: Caller, command: commands.Recheck) -> Task:
    await confirm_native(services, caller, command.task, command.native)
    return await services.engine.recheck(command.task, caller.env, caller.command_id)


@handles
async def prioritise(services: Services, caller: Caller, command: commands.Prioritise) -> Task:
    return await services.engine.prioritise(command.task, command.priority, caller.command_id)


@handles
async def set_paused(services: Services, caller: Caller, command: commands.SetPaused) -> bool:
    return await services.engine.set_paused(command.paused, caller.command_id)
