"""Giving packages their routes."""

from msgspec.structs import astuple, replace

from quarterdeck.agents import catalog, copies
from quarterdeck.config.routes import RouteSettings
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import NANO, Prices
from quarterdeck.model.plan import Route
from quarterdeck.system.environment import Environment


def named_route(
    name: str,
    settings: Settings,
    env: Environment,
    project: str,
    model: str | None,
    effort: str | None,
) -> Route:
    """For an agent or a route that somebody named, with the API route behind it."""
    name, own = _settings_of(name, model, settings)
    route = _pin(name, own, settings, env, project, model, effort)
    if not own.api_route or own.billing != "subscription-first":
        return route
    if own.api_route == name or own.api_route not in settings.routes:
        problem = f"names {own.api_route!r} as its `api_route`, which is no other route"
        raise Refused("bad_settings", f"[routes.{name}] in config.toml {problem}.")
    behind = replace(settings.routes[own.api_route], billing="api-only")
    try:
        api_route = _pin(own.api_route, behind, settings, env, project, None, effort)
    except Refused:
        return route  # the plan's key works without it
    return replace(route, api_route=api_route)


def _settings_of(name: str, model: str | None, settings: Settings) -> tuple[str, RouteSettings]:
    own = settings.routes.get(name, RouteSettings())
    if own.agent not in (None, name) and name in copies.known_agents(settings):
        problem = f"has the name of an agent, so its `agent` cannot be {own.agent}"
        raise Refused("bad_settings", f"[routes.{name}] in config.toml {problem}.")
    if model is None or model in (own.model, own.cli_model):
        return name, own
    agent = own.agent or name
    for other, each in settings.routes.items():
        if (each.agent or other) == agent and model in (each.model, each.cli_model):
            return other, each
    # Who pays still holds. The figures and prices were another model's.
    return name, RouteSettings(agent, model, billing=own.billing)


def _pin(
    name: str,
    own: RouteSettings,
    settings: Settings,
    env: Environment,
    project: str,
    model: str | None,
    effort: str | None,
) -> Route:
    agent = own.agent or name
    try:
        requested = own.cli_model or own.model
        route = catalog.route_for(agent, settings, env, project, requested, effort)
    except Refused as refusal:
        if refusal.code != "model_unsupported" or model or own.cli_model:
            raise
        # The route only says which model the agent's own settings run.
        route = catalog.route_for(agent, settings, env, project, None, effort)
    rates = [None if usd is None else round(usd * NANO) for usd in astuple(own.prices)]
    return replace(
        route,
        name=name,
        recommended_model=own.model or route.model,
        estimate=None if own.task_usd is None else round(own.task_usd * NANO),
        prices=Prices(*rates) if any(rate is not None for rate in rates) else None,
        billing=own.billing,
    )
