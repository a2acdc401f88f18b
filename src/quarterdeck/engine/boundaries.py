"""The boundaries view: the policies that would be enforced, in words."""

import asyncio
import os
import shlex
from contextlib import suppress

from msgspec.structs import replace

from quarterdeck.agents import catalog, copies
from quarterdeck.engine import confinement
from quarterdeck.engine.confinement import Actor
from quarterdeck.engine.planner import Planner
from quarterdeck.model.boundary import Boundary
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request, Route
from quarterdeck.system.environment import Environment, expand_home, for_child
from quarterdeck.system.paths import Home
from quarterdeck.system.sandbox import access_to, is_within

_EVERYTHING = "all that you can"
_NETWORK = "the network, loopback included; no hidden socket"
_FROM_A_NODE = "the node's network; not the board, nor this machine's ports, sockets or local files"


async def boundaries(
    planner: Planner, home: Home, project: str, agent: str | None, env: Environment
) -> list[Boundary]:
    settings, unconfined = planner.settings(), "nothing: the project is in `native_projects`"
    try:
        plan, _ = await planner.without_agents(Request("", project), env)
    except Refused as error:
        if error.code != "needs_native":
            raise
        unconfined = "nothing: no sandbox works here, and `qd doctor` prints the remedy"
        plan, _ = await planner.without_agents(Request("", project, native=True), env)
    actors: list[Actor] = []
    if agent:
        actors.append(catalog.route_for(agent, settings, env, project, None, None))
    else:
        for name in copies.known_agents(settings):
            with suppress(Refused):  # it cannot run, so it has no boundary
                actors.append(catalog.route_for(name, settings, env, project, None, None))
        actors += ("set-up", "checks")
    return await asyncio.to_thread(lambda: [_of(a, plan, home, env, unconfined) for a in actors])


def _of(actor: Actor, plan: Plan, home: Home, env: Environment, unconfined: str) -> Boundary:
    route = actor if isinstance(actor, Route) else Route(actor, "", "")
    free = Boundary(route.agent, unconfined, _EVERYTHING, (_EVERYTHING,), _EVERYTHING)
    if route.protocol == "api":
        how = "no process runs: Quarterdeck makes the request"
        return Boundary(route.agent, how, "the brief and what you attach", (), route.url)
    if route.protocol == "handoff":
        return replace(free, enforced_by="nothing: you run the tool yourself", confined=False)
    given, usual = confinement.environment(plan, actor, env), for_child(env)
    free = replace(free, variables=tuple(sorted(given.keys() - usual.keys())))
    if plan.launcher:
        free = replace(free, runs_on=f"a node, through {shlex.join(plan.launcher.argv)}")
    if plan.sandbox == "none":
        return replace(free, confined=False)
    if confinement.confines_itself(plan, actor):
        how = "Codex's own Seatbelt profile; a command that you allow may run again outside it"
        return replace(free, enforced_by=how, writes=("its workspace", "temp"), reaches="network")
    workspace = home.folder("worktrees")  # stands for one that is yet to be made
    secrets = confinement.env_files_to_hide(plan, "checks", workspace)
    policy = confinement.policy(plan, actor, env, home, "", workspace, "", secrets)
    rules, user = policy.rules(), os.path.realpath(expand_home("~", env))

    def short(path: str) -> str:
        if path == workspace:
            return "its workspace"
        return "~" + path.removeprefix(user) if is_within(path, user) else path

    def within(access: str, outer: str) -> tuple[str, ...]:
        found = (p for p, has in rules.items() if has == access)
        return tuple(short(p) for p in found if access_to(os.path.dirname(p), rules) == outer)

    in_workspace = isinstance(actor, Route) and plan.env_protect != "off"
    unmade = (short(p) for p in route.state if not os.path.exists(p) and p in policy.writable)
    return replace(
        free,
        enforced_by=plan.sandbox + ", tried on the node at each start" * bool(plan.launcher),
        reads="all that you can, less what is hidden",
        writes=(*within("write", "none"), *within("write", "read"), *unmade, "its temp and cache"),
        read_only=within("read", "write"),
        hidden=(
            *within("none", "read"),
            *within("none", "write"),
            *[".env files in its workspace"] * in_workspace,
        ),
        censored=tuple(map(short, policy.censored)),
        reaches=_FROM_A_NODE if plan.launcher else _NETWORK,
    )
