"""Giving each package of a line-up its instructions, and the route that was asked for."""

from functools import cache

from msgspec.structs import replace

from quarterdeck.engine.routing import UNROUTED, Router
from quarterdeck.engine.team import architect
from quarterdeck.engine.team.branch import read_branch
from quarterdeck.engine.team.library import Library
from quarterdeck.engine.team.lineup import Lineup, is_plain
from quarterdeck.engine.team.staffing import Staff
from quarterdeck.model.plan import Part, Plan, Request, Route
from quarterdeck.model.team import TeamRole
from quarterdeck.workspace.git import Git


async def cast(
    plan: Plan,
    lineup: Lineup,
    library: Library,
    router: Router,
    git: Git,
    default_agent: str | None,
) -> Plan:
    """A package for which nobody has named a route is left `UNROUTED`, for the router."""
    request, settings, env = lineup.request, router.table.settings, router.table.env
    # A role of ours has its wish only where the user has said nothing of routes.
    defers = settings.default_agent or settings.routes or request.preset
    wishes = {r for r in lineup.roles if r.prefer and (r.source != "quarterdeck" or not defers)}
    chooses = (wishes or request.architect) and not request.agent
    doubts = (await router.readiness.survey(router.table)).doubts if chooses else {}
    staff = Staff(settings, env, request.project, doubts.__contains__)

    @cache
    def route(agent: str | None, model: str | None) -> Route:
        named = agent or request.agent or default_agent
        named = named or (model and router.table.name_for(model))
        return router.table.pinned(named, model, request.effort) if named else UNROUTED

    def route_of(part: Part, role: TeamRole) -> Route:
        model = part.model or _shared_model(request, part)
        if part.agent or request.agent or model or role not in wishes:
            return route(part.agent, model)
        return route(*staff.preferred(role))

    told = ""
    if lineup.reads_branch:
        name, tip, told = await read_branch(git, request.branch, request.text, plan.target)
        plan = replace(plan, request=replace(request, branch=name), base=tip)
    elif request.architect:
        first = route_of(lineup.parts[0], lineup.roles[0])
        first = await router.any_route() if first is UNROUTED else first
        agents = architect.offered(staff, request, first)
        told = architect.assignment(library.roles([]), agents)
    parts = () if is_plain(request) else lineup.parts
    return replace(plan, packages=lineup.packages(plan, route_of, told), parts=parts)


def _shared_model(request: Request, package: Part) -> str | None:
    """--model is meant for the task's agent, not for another that a package names."""
    return request.model if package.agent in (None, request.agent) else None
