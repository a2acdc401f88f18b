"""Which routes there are, all that it takes to run each, and what is expected of it."""

import time
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import astuple, replace

from quarterdeck.agents import catalog, copies
from quarterdeck.config.routes import RouteSettings
from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.engine.learning import Learning
from quarterdeck.model.errors import Refused
from quarterdeck.model.models import undated
from quarterdeck.model.money import NANO, Prices
from quarterdeck.model.plan import Route
from quarterdeck.model.routing import Kind, Source
from quarterdeck.routing import figures
from quarterdeck.routing.learning import learnt, rating_shifts
from quarterdeck.routing.router import Candidate
from quarterdeck.system.environment import Environment

NO_AGENT = (
    "No agent is installed. `qd agents` lists them, and `qd agents install ID` installs one. "
    "Or try `qd demo`."
)
# What a route with no figures is weighed at. Neither is ever shown or booked as its cost.
ASSUMED_QUALITY, ASSUMED_USD = 0.7, 1.0
_USUAL_MILLIONS = (0.02, 0.6, 0.025, 0.008)  # of tokens in a task, in the order of the prices


@dataclass(frozen=True)
class Expected:
    candidate: Candidate
    model: str | None  # whose figures these are
    quality_from: Source
    cost_from: Source
    verdicts: int


class RouteTable:
    def __init__(
        self,
        settings: Settings,
        env: Environment,
        project: str,
        learning: Learning,
        installs: tuple[str, ...] = (),
    ) -> None:
        self.settings, self.env, self._project, self.learning = settings, env, project, learning
        self._installs = installs

    def all(self) -> dict[str, RouteSettings]:
        """The user's routes, and then each agent that none of them names."""
        routes = self.settings.routes
        taken = {*routes, *(own.agent for own in routes.values())}
        agents = copies.known_agents(self.settings)
        return routes | {agent: RouteSettings() for agent in agents if agent not in taken}

    def name_for(self, model: str) -> str:
        """For a model that was named with no agent: its route, or the first agent installed."""
        routes = self.settings.routes.items()
        named = [name for name, own in routes if model in (own.model, own.cli_model)]
        installed = (
            agent.id for agent in copies.list_agents(self.settings, self.env) if agent.path
        )
        if not (name := next(iter(named or installed), None)):
            raise Refused("no_agent", NO_AGENT)
        return name

    def pinned(self, name: str, model: str | None = None, effort: str | None = None) -> Route:
        """For the name of a route or of an agent, with the API route behind it."""
        name, own = self._settings_of(name, model)
        route = self._pin(name, own, model, effort)
        if not own.api_route:
            return route
        if own.api_route == name or own.api_route not in self.settings.routes:
            problem = f"names {own.api_route!r} as its `api_route`, which is no other route"
            raise Refused("bad_settings", f"[routes.{name}] in config.toml {problem}.")
        behind = replace(self.settings.routes[own.api_route], billing="api-only")
        try:
            return replace(route, api_route=self._pin(own.api_route, behind, None, effort))
        except Refused:
            return route  # the plan's key works without it

    def expected(self, route: Route) -> Expected:
        return self.expected_of(*self._settings_of(route.name, route.model), route)

    def expected_of(self, name: str, own: RouteSettings, route: Route | None) -> Expected:
        agent = route.agent if route else own.agent or name
        known = self.learning.of(agent, route.model if route else own.cli_model or own.model)
        model = own.model or (route.model if route else own.cli_model) or known.reported_model
        public = self.learning.public().get(undated(model or ""))
        quality_from: Source = "public" if public else "assumed"
        cost_from: Source = "public" if public else "assumed"
        solves = public.solves if public else figures.usual_solves(ASSUMED_QUALITY)
        usd = public.usd if public else figures.usual_costs(ASSUMED_USD)
        if own.quality is not None:
            solves, quality_from = figures.usual_solves(own.quality / 100), "yours"
        if (task_usd := _task_usd(own)) is not None:
            usd, cost_from = figures.usual_costs(task_usd), "yours"
        prior = figures.Figures(solves, usd)
        now = learnt(prior, known, self.learning.verdicts, cost_from != "assumed")
        if any(tally.strength != "none" for tally in known.tallies):
            quality_from = "learnt"
        if any(tally.priced for tally in known.tallies):
            cost_from = "learnt"
        ratings = self._ratings.get(name, {})
        candidate = Candidate(name, undated(model or agent), now, own.specialties, ratings)
        return Expected(candidate, model, quality_from, cost_from, known.verdicts)

    @cached_property
    def _ratings(self) -> dict[str, dict[Kind, float]]:
        counted = self.learning.ratings.values() if self.settings.routing.ratings else ()
        return rating_shifts(counted, time.time())

    def _settings_of(self, name: str, model: str | None) -> tuple[str, RouteSettings]:
        own = self.settings.routes.get(name, RouteSettings())
        if own.agent not in (None, name) and name in copies.known_agents(self.settings):
            problem = f"has the name of an agent, so its `agent` cannot be {own.agent}"
            raise Refused("bad_settings", f"[routes.{name}] in config.toml {problem}.")
        agent = own.agent or name
        usual = self.settings.agents.get(agent, AgentSettings()).model
        if model in (None, own.model or usual, own.cli_model):
            return name, own
        for other, each in self.settings.routes.items():
            if (each.agent or other) == agent and model in (each.model, each.cli_model):
                return other, each
        # Who pays still holds. The figures and prices were another model's.
        return name, RouteSettings(agent, model, billing=own.billing)

    def _pin(self, name: str, own: RouteSettings, model: str | None, effort: str | None) -> Route:
        where = (own.agent or name, self.settings, self.env, self._project)
        try:
            route = catalog.route_for(*where, own.cli_model or own.model, effort, self._installs)
        except Refused as refusal:
            if refusal.code != "model_unsupported" or model or own.cli_model:
                raise
            # The route only says which model the agent's own settings run.
            route = catalog.route_for(*where, None, effort, self._installs)
        rates = [None if usd is None else round(usd * NANO) for usd in astuple(own.prices)]
        return replace(
            route,
            name=name,
            recommended_model=own.model or route.model,
            estimate=None if own.task_usd is None else round(own.task_usd * NANO),
            prices=Prices(*rates) if any(rate is not None for rate in rates) else None,
            billing=own.billing,
        )


def _task_usd(own: RouteSettings) -> float | None:
    prices = own.prices
    if own.task_usd is not None or prices.input is None or prices.output is None:
        return own.task_usd
    rates = [prices.input if rate is None else rate for rate in astuple(prices)]
    return figures.mean(rates, _USUAL_MILLIONS)
