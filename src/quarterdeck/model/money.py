"""Tokens and money. Amounts are integer nano-dollars; an unknown amount is None, never zero."""

from typing import Literal

from quarterdeck.model.record import Record

NANO = 1_000_000_000

Payer = Literal["api", "subscription", "unknown", "scripted"]


class Tokens(Record, frozen=True):
    input: int = 0  # leaves out cached tokens
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Prices(Record, frozen=True):
    """The user's own, in nano-dollars for a million tokens. None is unknown and zero is free."""

    input: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    output: int | None = None


class Usage(Record, frozen=True):
    """What an agent says that one model used."""

    tokens: Tokens = Tokens()
    nano: int | None = None
    model: str | None = None
    payer: Payer = "unknown"


class Spend(Record, frozen=True):
    """A sum of ledger entries: the known amount, and how many entries have none."""

    tokens: Tokens = Tokens()
    nano: int = 0
    unpriced: int = 0

    @classmethod
    def of(cls, usage: Usage) -> "Spend":
        return cls(usage.tokens, usage.nano or 0, int(usage.nano is None))

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.tokens + other.tokens, self.nano + other.nano, self.unpriced + other.unpriced
        )

    @property
    def usd(self) -> float | None:
        return None if self.unpriced else self.nano / NANO

    def __str__(self) -> str:
        if not self.unpriced:
            return dollars(self.nano)
        return f"{dollars(self.nano)}+?" if self.nano else "cost ?"


class LedgerEntry(Record, frozen=True):
    task: int
    package: str
    attempt: int
    position: int  # within the attempt: with the fields above, it makes the entry unique
    at: float
    agent: str
    usage: Usage
    requested_model: str | None = None
    partial: bool = False  # the agent stopped before it gave a final figure


class Window(Record, frozen=True):
    """A stretch of time in which a subscription allows a certain amount of use."""

    route: str
    kind: str  # such as "5 hours"
    used_percent: float
    resets_at: float | None = None


class Allowance(Record, frozen=True):
    account: str
    windows: tuple[Window, ...] = ()
    cooling_until: float = 0


class CostSummary(Record, frozen=True):
    """The ledger's totals. Days and months are in the daemon's time zone."""

    today: Spend = Spend()
    month: Spend = Spend()
    total: Spend = Spend()
    by_payer: dict[Payer, Spend] = {}
    by_agent: dict[str, Spend] = {}
    windows: tuple[Window, ...] = ()
    days: tuple[Spend, ...] = ()  # the last 30, ending today


def dollars(nano: int) -> str:
    """Whole cents, or more digits where that would show real spending as nothing."""
    return f"${nano / NANO:.4f}" if 0 < nano < NANO // 100 else f"${nano / NANO:,.2f}"
