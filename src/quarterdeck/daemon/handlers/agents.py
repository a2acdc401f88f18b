"""The agents' programs: their facts, their offers and their jobs."""

import asyncio
from collections.abc import AsyncIterator

from quarterdeck.agents.copies import coming_copy
from quarterdeck.agents.shelf import shelf_of
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.agent_status import AgentStatus, Job, Offers
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.protocol import agent_commands as commands
from quarterdeck.workspace.git import Git

CONNECTION_TEST = "Connection test: reply with the single word ready, and use no tool."
TEST_SECONDS = 120


@handles
async def probe_agents(
    services: Services, caller: Caller, command: commands.ProbeAgents
) -> list[AgentStatus]:
    return await services.overview.probed(command.agent, caller.env, command.afresh)


@handles
async def watch_agents(
    services: Services, caller: Caller, command: commands.WatchAgents
) -> AsyncIterator[list[AgentStatus]]:
    async for agents in services.overview.watch(caller.env):
        yield agents


@handles
async def list_offers(services: Services, caller: Caller, command: commands.ListOffers) -> Offers:
    route = services.overview.route(command.agent, caller.env)
    return await services.engine.roster.prober.offers(route, caller.env)


@handles
async def start_job(services: Services, caller: Caller, command: commands.StartJob) -> Job:
    overview, env = services.overview, caller.env
    services.engine.planner.keeper.reading().needing("install_root")
    overview.status(command.agent, env)  # this may begin a sweep, which holds the shelf's lock
    await overview.jobs.swept()
    agent = overview.status(command.agent, env)
    shelf = shelf_of(agent.id, services.engine.planner.settings(), env)
    return overview.jobs.start(agent, shelf, command.verb, command.method, command.version, env)


async def install_for(services: Services, caller: Caller, task_id: int) -> None:
    """The agents of a delegated task. Its item stays in the inbox until this has succeeded."""
    run = await services.engine.open(task_id, caller.env)
    for agent in run.plan.request.installs:
        if coming := coming_copy(agent, services.engine.planner.settings(), caller.env):
            await start_job(services, caller, commands.StartJob(agent, "install", coming[0]))
            installation = services.overview.jobs.newest[agent]
            run.log(run.task.packages[0].id, "note", f"Installing {agent}.")
            await asyncio.wait([installation.running])
            if installation.job.state != "succeeded":
                raise QuarterdeckError("install_failed", installation.job.message)


@handles
async def follow_job(
    services: Services, caller: Caller, command: commands.FollowJob
) -> AsyncIterator[Job]:
    changes = services.engine.roster.changes
    if not (installation := services.overview.jobs.newest.get(command.agent)):
        raise Refused("no_job", f"No job has run for {command.agent} since the daemon started.")
    while True:
        seen = changes.count
        yield (job := installation.job)
        if job.state != "running":
            return
        await changes.after(seen)


@handles
async def cancel_job(services: Services, caller: Caller, command: commands.CancelJob) -> Job:
    return await services.overview.jobs.cancel(command.agent)


@handles
async def choose_copy(
    services: Services, caller: Caller, command: commands.ChooseCopy
) -> AgentStatus:
    services.overview.choose(command.agent, command.path, caller.env)
    return services.overview.status(command.agent, caller.env)


@handles
async def plan_connection_test(
    services: Services, caller: Caller, command: commands.PlanConnectionTest
) -> Plan:
    if services.overview.route(command.agent, caller.env).protocol == "handoff":
        raise Refused(
            "no_connection", f"{command.agent} is worked by hand, so it has no connection."
        )
    folder = services.home.folder("connection-test")
    # A repository of its own, or one that happens to hold our state would be the project.
    await Git.of(services.engine.launcher, caller.env).at(folder).text("init", "-q", "--template=")
    request = Request(
        CONNECTION_TEST,
        folder,
        command.agent,
        command.model,
        timeout=TEST_SECONDS,
        priority=1000,
        native=command.native,
        in_place=True,
        read_only=True,
    )
    return await services.engine.planner.plan(request, caller.env)
