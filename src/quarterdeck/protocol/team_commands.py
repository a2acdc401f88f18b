"""Planning a team."""

from quarterdeck.model.team import Choices, Proposal
from quarterdeck.protocol.commands import DELEGATORS, Call


class GetChoices(Call[Choices], frozen=True):
    roles = DELEGATORS
    project: str  # absolute


class AwaitProposal(Call[Proposal], frozen=True):
    """Wait for an architect's task. A bad answer is sent back while its rework rounds last."""

    roles = DELEGATORS
    task: int
