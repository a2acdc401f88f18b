"""An agent in one of the operator's terminals, as a peer on its project's board."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import ExitStack

from quarterdeck.agents.copies import list_agents
from quarterdeck.agents.habits import Launch
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.daemon.services import Services
from quarterdeck.engine.board.endpoint import Endpoint
from quarterdeck.engine.board.seat import Seat
from quarterdeck.model.board import Peer
from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.system.environment import Environment
from quarterdeck.terminals.service import Opening
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.project import folder_in_place

JOINERS = [agent for agent, vendor in VENDORS.items() if vendor.interface.board != Launch()]

_watching: set[asyncio.Task[None]] = set()


async def open_as_peer(
    services: Services, wanted: Opening, env: Environment, command_id: str
) -> TerminalInfo:
    engine = services.engine
    agent = _agent_in(wanted.argv, services, env)
    board = await engine.boards.of_folder(wanted.cwd, env)
    cwd = os.path.realpath(wanted.cwd)
    top = await folder_in_place(Git.of(engine.launcher, env), cwd, env)
    peer = Peer(f"{agent}-{os.urandom(3).hex()}", agent)
    endpoint = Endpoint(Seat(engine.boards, board, peer, top, cwd, env))
    launch = endpoint.server.filled(VENDORS[agent].interface.board)
    if taken := sorted(launch.environment.keys() & env.keys()):
        raise Refused("no_board", f"{agent} joins the board by {taken[0]}, which you have set.")
    argv = (wanted.argv[0], *launch.arguments, *wanted.argv[1:])
    wanted = wanted._replace(argv=argv, label=wanted.label or peer.name)
    with ExitStack() as stack:
        stack.callback(endpoint.close)
        await endpoint.open()
        known = {each.id for each in services.terminals.infos()}
        info = await services.terminals.open(wanted, {**env, **launch.environment}, command_id)
        if info.id not in known:  # or the command was repeated, and it has its place already
            job = asyncio.create_task(_leave_with(services, info.id, stack.pop_all()))
            _watching.add(job)
            job.add_done_callback(_watching.discard)
    return info


async def _leave_with(services: Services, terminal: int, place: ExitStack) -> None:
    with place:
        async for terminals in services.terminals.watch():
            if not any(each.id == terminal and each.running for each in terminals):
                return


def _agent_in(argv: Sequence[str], services: Services, env: Environment) -> str:
    known = list_agents(services.engine.planner.settings(), env)
    paths = {each.path: each.id for each in known if each.id in JOINERS}
    names = {VENDORS[agent].program: agent for agent in JOINERS}
    if argv and (agent := paths.get(argv[0]) or names.get(os.path.basename(argv[0]))):
        return agent
    raise Refused("no_board", f"Only these agents can join the board: {', '.join(JOINERS)}.")
