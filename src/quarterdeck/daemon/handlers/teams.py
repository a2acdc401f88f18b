"""Roles, workflows and the architect's proposal."""

import asyncio
from typing import get_args
from weakref import WeakValueDictionary

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.team import architect
from quarterdeck.engine.team.library import Library
from quarterdeck.engine.team.staffing import Staff
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Status
from quarterdeck.model.team import Choices, Mode, Proposal
from quarterdeck.model.text import count
from quarterdeck.protocol.team_commands import AwaitProposal, GetChoices
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.project import folder_in_place, resolve_project

_awaited: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()


@handles
async def get_choices(services: Services, caller: Caller, command: GetChoices) -> Choices:
    project = resolve_project(command.project, caller.env)
    root = await folder_in_place(Git.of(services.engine.launcher, caller.env), project, caller.env)
    library, problems = Library(services.home.config_file, root, project), list[str]()
    staff = _staff(services, caller, project)
    agents = {mode: tuple(route.agent for route in staff.ready(mode)) for mode in get_args(Mode)}
    return Choices(library.roles(problems), library.workflows(problems), agents, tuple(problems))


@handles
async def await_proposal(services: Services, caller: Caller, command: AwaitProposal) -> Proposal:
    async with _awaited.setdefault(command.task, asyncio.Lock()):  # or two would send it back
        return await _proposal(services, caller, command)


async def _proposal(services: Services, caller: Caller, command: AwaitProposal) -> Proposal:
    engine = services.engine
    await engine.state.find(command.task)
    plan = await engine.state.plan(command.task)
    if not plan.request.architect:
        raise Refused("bad_proposal", f"Task {command.task} was not queued with --architect.")
    roles = Library(services.home.config_file, plan.root, plan.request.project).roles([])
    while True:
        [task] = await engine.wait((command.task,))
        if task.status is not Status.SUCCEEDED:
            return Proposal(task)
        staff = _staff(services, caller, plan.request.project)
        agents = architect.offered(staff, plan.request, plan.packages[0].route)
        try:
            return Proposal(task, architect.parts_from(task.answer, roles, agents))
        except Refused as refusal:
            problem = refusal.message
        if (tries := task.packages[0].attempts) > plan.rounds:
            message = f"The architect's answer cannot be used, after {count(tries, 'attempt')}."
            raise Refused("bad_proposal", f"{message} {problem} `qd show {task.id}` has it.")
        receipt = f"proposal/{task.id}/{tries}"
        await engine.rework(task.id, architect.correction(problem), caller.env, receipt)


def _staff(services: Services, caller: Caller, project: str) -> Staff:
    def shut_out(agent_id: str) -> bool:
        agent = services.overview.status(agent_id, caller.env)
        denied = agent.model_access.value is False and not agent.logged_in.value
        return denied or False in (agent.launchable.value, agent.logged_in.value)

    return Staff(services.engine.planner.settings(), caller.env, project, shut_out)
