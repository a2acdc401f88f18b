"""Looking at what confines each route."""

from quarterdeck.model.boundary import Boundary
from quarterdeck.protocol.commands import OPERATOR, Call


class GetBoundaries(Call[list[Boundary]], frozen=True):
    """For a task submitted there now: one agent's, or every installed one's, set-up and checks."""

    roles = OPERATOR
    project: str  # absolute
    agent: str | None = None
