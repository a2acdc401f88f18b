"""What the rules say of a request, and the record of who decided what."""

import time
from typing import Literal

from quarterdeck.model.record import Record

Effect = Literal["allow", "ask", "deny"]
Subject = Literal["commands", "read", "edit", "tools"]
Decider = Literal["operator", "orchestrator", "rule", "time-out", "quarterdeck"]

AUDIT_COLUMNS = ("When", "Task", "Who", "Decided", "What", "Which")


class Rule(Record, frozen=True):
    effect: Effect
    subject: Subject
    pattern: str
    number: int = 0  # its place in its list, from 1

    @property
    def key(self) -> str:
        return f"rules.{self.effect}.{self.subject}"

    @property
    def name(self) -> str:
        """Says which it is without its text."""
        return f"{self.key} #{self.number}"


class Ruling(Record, frozen=True):
    effect: Effect
    source: str = ""  # the setting that decided; empty for what is built in
    because: str = ""

    def __str__(self) -> str:
        because = f": {self.because}" if self.because else ""
        return self.effect + because + (f" ({self.source})" if self.source else "")


class AuditEntry(Record, frozen=True):
    """Holds none of a request's text, nor of an answer's."""

    at: float
    task: int
    who: Decider
    outcome: str
    about: str  # the kind of item, or of permission
    agent: str | None = None
    approval: int | None = None
    rule: str = ""

    @property
    def cells(self) -> tuple[str, ...]:
        when = time.strftime("%b %d %H:%M:%S", time.localtime(self.at))
        item = f"approval {self.approval}" if self.approval else ""
        which = ", ".join(filter(None, (item, self.rule)))
        return when, str(self.task), self.who, self.outcome, self.about, which
