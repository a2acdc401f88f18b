"""Things that wait for the operator."""

from typing import Literal

from quarterdeck.model.money import Raise
from quarterdeck.model.record import Record
from quarterdeck.model.rules import Decider, Rule

Kind = Literal[
    "permission",
    "question",
    "login",
    "handoff",
    "stopped",
    "billing",
    "budget",
    "landing",
    "plan",
    "schedule",
]
Outcome = Literal["allowed", "denied", "answered", "expired", "withdrawn"]

_HEADLINES = {
    "permission": "{agent} asks permission",
    "question": "{agent} has a question",
    "login": "{agent} needs a login",
    "handoff": "hand this to {agent}",
    "stopped": "{agent} waits to go on",
    "billing": "{agent} cannot go on",
    "landing": "the landing is blocked",
    "plan": "a lead agent asks to start this",
    "budget": "a budget is spent",
    "schedule": "a scheduled run could not start",
}


class Approval(Record, frozen=True):
    """Allowing a login, a hand-off or a stopped turn goes on with its package; denying ends that.

    Allowing a landing tries it again, and denying dismisses it.
    """

    id: int
    task: int
    kind: Kind
    summary: str  # one line
    created_at: float
    detail: str = ""  # the whole command, diff or question, with invisible characters spelled out
    options: tuple[str, ...] = ()  # a question's suggested answers
    package: str | None = None
    agent: str | None = None
    attempt: int | None = None  # the package's, which alone hears the answer
    about: str = ""  # what a permission is for: a command, an edit, a read, a fetch or a tool
    because: str = ""  # the rule that made it ask, if one did
    deny_only: bool = False  # the request is not all there, or too large to show whole
    grant: str = ""  # a hash of what allowing it for the task would cover; empty if it cannot be
    scope: str = ""  # the same, in words
    rule: Rule | None = None  # one that would allow it from now on
    raises: tuple[Raise, ...] = ()  # of the budgets, if it is allowed
    outcome: Outcome | None = None  # None while it waits
    answer: str = ""  # the reply to a question, or the reason for a denial
    decided_at: float | None = None
    decided_by: Decider | None = None
    for_task: bool = False

    @property
    def headline(self) -> str:
        if self.about == "schedule":
            return "its schedule's plan has changed"
        return _HEADLINES[self.kind].format(agent=self.agent or "the agent")

    @property
    def why_not_for_task(self) -> str | None:
        return None if self.grant else "only a whole permission can be allowed for the task"
