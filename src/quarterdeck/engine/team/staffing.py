"""Which agents are ready for which mode."""

from collections.abc import Callable
from functools import cached_property

from quarterdeck.agents import catalog, copies
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.team import Mode, TeamRole
from quarterdeck.system.environment import Environment


class Staff:
    def __init__(
        self, settings: Settings, env: Environment, project: str, shut_out: Callable[[str], bool]
    ) -> None:
        """`shut_out` says whether an agent is known to have no access to a model."""
        self._settings, self._env, self._project, self._shut_out = settings, env, project, shut_out

    def ready(self, mode: Mode) -> list[Route]:
        return [r for r in self._routes if r.can.files and (mode == "edit" or r.can.read_only)]

    def preferred(self, role: TeamRole) -> tuple[str | None, str | None]:
        """The agent and model of its first wish that can be met."""
        for agent, model in map(agent_and_model, role.prefer):
            if any(r.agent == agent and (r.can.model or not model) for r in self.ready(role.mode)):
                return agent, model
        return None, None

    @cached_property
    def _routes(self) -> list[Route]:
        routes = []
        for agent in copies.known_agents(self._settings):
            try:
                route = catalog.route_for(
                    agent, self._settings, self._env, self._project, None, None
                )
            except Refused:
                continue
            if route.executable and not self._shut_out(agent):
                routes.append(route)
        return routes


def agent_and_model(written: str) -> tuple[str, str | None]:
    agent, _, model = written.strip().partition(":")
    return agent, model or None
