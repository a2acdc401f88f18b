"""Which agent gets a package."""

from collections.abc import Iterable, Sequence

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import AgentInfo


def choose_agent(preferences: Iterable[str | None], agents: Sequence[AgentInfo]) -> str:
    """The first that anyone named, even if it is missing; else the first that is installed."""
    if named := next(filter(None, preferences), None):
        return named
    if installed := next((agent for agent in agents if agent.path), None):
        return installed.id
    advice = "`qd agents` lists them, and `qd agents install ID` installs one. Or try `qd demo`."
    raise Refused("no_agent", f"No agent is installed. {advice}")
