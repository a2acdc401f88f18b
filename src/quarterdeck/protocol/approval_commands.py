"""The operator's rules and the audit trail."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.model.rules import AuditEntry, Rule, Ruling
from quarterdeck.protocol.commands import OPERATOR, Call

MAX_AUDIT = 100_000

Tried = Literal["command", "read", "edit", "fetch", "tool"]


class ListRules(Call[list[Rule]], frozen=True):
    """Strongest first."""

    roles = OPERATOR


class TryRules(Call[Ruling], frozen=True):
    """What an agent at work in `project` would be told. Nothing is run, fetched or looked up."""

    roles = OPERATOR
    kind: Tried
    text: str
    project: str
    unattended: bool = False


class ReadAudit(Call[list[AuditEntry]], frozen=True):
    """Newest first."""

    roles = OPERATOR
    task: int | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_AUDIT)] = 200
