"""Routes, ratings and the replay."""

import asyncio
import os
import time

import httpx

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine import routing_edits
from quarterdeck.engine.routing_readiness import Survey
from quarterdeck.engine.routing_table import RouteTable
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.models import undated
from quarterdeck.model.money import NANO
from quarterdeck.model.routing import Rating, Replay, RouteRow, Routes
from quarterdeck.protocol import route_commands as commands
from quarterdeck.routing import outcomes
from quarterdeck.routing.figures import Figures, mean
from quarterdeck.routing.replay import replay
from quarterdeck.store.routing import Forgotten


@handles
async def list_routes(services: Services, caller: Caller, command: commands.ListRoutes) -> Routes:
    return await _routes(services, caller)


@handles
async def save_route(services: Services, caller: Caller, command: commands.SaveRoute) -> Routes:
    file, settings = services.home.config_file, services.engine.planner.settings()
    routing_edits.save(file, settings, command.name, command.values, command.new)
    return await _routes(services, caller)


@handles
async def remove_route(services: Services, caller: Caller, command: commands.RemoveRoute) -> Routes:
    settings = services.engine.planner.settings()
    routing_edits.remove(services.home.config_file, settings, command.name)
    return await _routes(services, caller)


@handles
async def rate(services: Services, caller: Caller, command: commands.Rate) -> list[Rating]:
    if not 0 <= command.stars <= 5:
        raise Refused("bad_rating", "A rating is 1 to 5 stars, or 0 to withdraw it.")
    run = await services.engine.open(command.task, caller.env)
    worked = [each.id for each in run.task.counted if each.attempts and each.status.ended]
    if not worked:
        raise Refused("bad_rating", f"No agent has finished any work on task {run.id} yet.")
    if command.package not in (None, *worked):
        raise Refused("which_package", f"These can be rated: {', '.join(worked)}.")
    plan, now = run.plan, time.time()
    ratings = [
        Rating(run.id, name, run.route(name).label, spec.choice.kind, command.stars, now)
        for name in ([command.package] if command.package else worked)
        for spec in [plan.package(name)]
    ]
    await services.engine.state.save(*ratings)
    return ratings


@handles
async def reset(services: Services, caller: Caller, command: commands.ResetRouting) -> Routes:
    state = services.engine.state
    if command.what == "figures":
        state.learning.refresh({})
    else:
        await state.save(Forgotten("ratings" if command.what == "ratings" else "experience"))
    return await _routes(services, caller)


@handles
async def refresh(services: Services, caller: Caller, command: commands.RefreshFigures) -> int:
    if not (url := command.url or services.engine.planner.settings().routing.figures_url):
        raise Refused("no_url", "Give the address of the results, or set routing.figures_url.")
    fresh = await asyncio.to_thread(_figures_in, await _download(url), url)
    services.engine.state.learning.refresh(fresh)
    return len(fresh)


@handles
async def replay_file(
    services: Services, caller: Caller, command: commands.ReplayOutcomes
) -> Replay:
    if not 0 <= command.false_pass <= 1:
        raise Refused("bad_option", f"Bad --false-pass {command.false_pass}: it takes 0 to 1.")
    return await asyncio.to_thread(lambda: replay(_read(command.file), command.false_pass))


def _read(file: str) -> outcomes.Outcomes:
    if not os.path.isfile(file):
        raise Refused("bad_outcomes", f"Cannot use {file}: it is missing, or no regular file.")
    try:
        with open(file, "rb") as opened:
            return outcomes.parse(opened.read(outcomes.MAX_BYTES + 1), file)
    except OSError as error:
        raise Refused("bad_outcomes", f"Cannot use {file}: {error.strerror}.") from None


async def _download(url: str) -> bytes:
    content = bytearray()
    try:
        async with httpx.AsyncClient(timeout=30) as client, client.stream("GET", url) as reply:
            async for piece in reply.raise_for_status().aiter_bytes():
                content += piece
                if len(content) > outcomes.MAX_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise QuarterdeckError("no_figures", f"Cannot fetch {url}: {cause}.") from None
    return bytes(content)


def _figures_in(content: bytes, url: str) -> dict[str, Figures]:
    results = outcomes.parse(content, url)
    return {undated(model): each for model, each in outcomes.published(results).items()}


async def _routes(services: Services, caller: Caller) -> Routes:
    planner = services.engine.planner
    table = planner.route_table(caller.env)
    found, routing = await planner.readiness.survey(table), table.settings.routing
    installed = {name for name, route in found.routes.items() if route.protocol != "handoff"}
    names = [name for name in table.all() if name in table.settings.routes or name in installed]
    rows = tuple(_row(table, found, name) for name in names)
    return Routes(rows, routing.preset, routing.ratings, routing.review, routing.figures_url)


def _row(table: RouteTable, found: Survey, name: str) -> RouteRow:
    own, route = table.all()[name], found.routes.get(name)
    expected = table.expected_of(name, own, route)
    if not route:
        problem = found.refused[name].message
    elif not own.enabled or not route.executable:
        problem = "only when named"
    else:
        problem = found.doubts.get(name, "")
    candidate = expected.candidate
    return RouteRow(
        name,
        own.agent or name,
        expected.model,
        routing_edits.typed(own),
        name in table.settings.routes,
        problem,
        None if expected.quality_from == "assumed" else round(candidate.quality * 100, 1),
        expected.quality_from,
        None if expected.cost_from == "assumed" else round(mean(candidate.figures.usd) * NANO),
        expected.cost_from,
        expected.verdicts,
        {kind: round(shift, 4) for kind, shift in candidate.ratings.items()},
    )
