"""Things that wait for the operator."""

from typing import Literal

from quarterdeck.model.record import Record

Kind = Literal["permission", "question", "login", "handoff", "stopped", "landing"]
Outcome = Literal["allowed", "denied", "answered", "expired", "withdrawn"]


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
    deny_only: bool = False  # the request was too large to show whole
    outcome: Outcome | None = None  # None while it waits
    answer: str = ""  # the reply to a question, or the reason for a denial
    decided_at: float | None = None
