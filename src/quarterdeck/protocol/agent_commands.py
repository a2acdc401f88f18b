"""Looking at the agents' programs, and installing them."""

from quarterdeck.model.agent_status import AgentStatus, Job, Method, Offers, Verb
from quarterdeck.model.plan import Plan
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call, Stream


class ProbeAgents(Call[list[AgentStatus]], frozen=True):
    """Replies once the probes are over. None of them calls a model."""

    roles = DELEGATORS
    agent: str | None = None  # unset, all
    afresh: bool = False


class WatchAgents(Stream[list[AgentStatus]], frozen=True):
    """What is known at once, and again as probes and jobs go on."""

    roles = OPERATOR


class ListOffers(Call[Offers], frozen=True):
    roles = DELEGATORS
    agent: str


class StartJob(Call[Job], frozen=True):
    """Replies as soon as it has begun. It goes on without the client."""

    roles = OPERATOR
    agent: str
    verb: Verb
    method: Method | None = None
    version: str | None = None


class FollowJob(Stream[Job], frozen=True):
    """The agent's newest job, until it has ended."""

    roles = OPERATOR
    agent: str


class CancelJob(Call[Job], frozen=True):
    roles = OPERATOR
    agent: str


class ChooseCopy(Call[AgentStatus], frozen=True):
    roles = OPERATOR
    agent: str
    path: str | None = None  # absolute; unset, the first on the caller's PATH


class PlanConnectionTest(Call[Plan], frozen=True):
    """A read-only task in an empty folder. Submitting it calls a model."""

    roles = OPERATOR
    agent: str
    model: str | None = None
    native: bool = False
