"""Tokens and money. Amounts are integer nano-dollars; an unknown amount is None, never zero."""

import datetime
from operator import add, neg
from typing import Literal

from msgspec.structs import astuple

from quarterdeck.model.record import Record

NANO = 1_000_000_000
MAX_NANO = 1_000_000 * NANO  # no turn costs this much, and more could overflow the ledger

Payer = Literal["api", "subscription", "unknown", "scripted"]
Source = Literal["agent", "user", "catalogue", "unknown"]  # of an amount
BudgetKind = Literal["task", "day", "month"]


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


class Call(Record, frozen=True):
    """One request to a model. Its size and its time decide its rates."""

    tokens: Tokens
    at: float
    summed: bool = False  # it stands for any number of requests
    written_for_an_hour: int = 0  # of the tokens written to the cache


class Usage(Record, frozen=True):
    """What an agent says that one model used."""

    tokens: Tokens = Tokens()
    nano: int | None = None
    model: str | None = None
    payer: Payer = "unknown"
    source: Source = "unknown"
    priced_as: str | None = None  # the catalogue's entry
    calls: tuple[Call, ...] = ()  # that the tokens are the sum of, until it is priced


class Spend(Record, frozen=True):
    """A sum of ledger entries: the known amount, and how many entries have none."""

    tokens: Tokens = Tokens()
    nano: int = 0
    unpriced: int = 0
    partial: int = 0  # entries whose agent stopped before it gave a final figure
    assumed: int = 0  # what budgets count in place of unknown amounts

    @classmethod
    def of(cls, usage: Usage, partial: bool = False, assumed: int = 0) -> "Spend":
        return cls(usage.tokens, usage.nano or 0, int(usage.nano is None), int(partial), assumed)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*map(add, astuple(self), astuple(other)))

    def __neg__(self) -> "Spend":
        tokens, *numbers = astuple(self)
        return Spend(Tokens(*map(neg, astuple(tokens))), *map(neg, numbers))

    @property
    def charged(self) -> int:
        return self.nano + self.assumed

    @property
    def usd(self) -> float | None:
        return None if self.unpriced else self.nano / NANO

    def __str__(self) -> str:
        if not self.unpriced:
            return dollars(self.nano)
        return f"{dollars(self.nano)}+?" if self.nano else "cost ?"


class Split(Record, frozen=True):
    """Spend by who paid. A subscription's is what the same use would have cost by API."""

    api: Spend = Spend()
    subscription: Spend = Spend()
    unknown: Spend = Spend()
    scripted: Spend = Spend()

    def __add__(self, other: "Split") -> "Split":
        return Split(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: "Split") -> "Split":
        return self + Split(*map(neg, astuple(other)))

    def per(self, number: int) -> "Split":
        return Split(*(Spend(nano=s.nano // number, unpriced=s.unpriced) for s in astuple(self)))

    @property
    def money(self) -> Spend:
        """All that is not known to be on a subscription: what budgets count."""
        return self.api + self.unknown + self.scripted

    @property
    def all(self) -> Spend:
        return self.money + self.subscription


class LedgerEntry(Record, frozen=True):
    task: int
    package: str
    attempt: int
    position: int  # within the attempt: with the fields above, it makes the entry unique
    at: float
    day: datetime.date  # in the user's time zone
    usage: Usage  # with the model that was reported
    project: str
    agent: str
    route: str
    login: str
    recommended_model: str | None = None
    requested_model: str | None = None
    partial: bool = False
    assumed: int = 0

    @property
    def split(self) -> Split:
        return Split(**{self.usage.payer: Spend.of(self.usage, self.partial, self.assumed)})


class Budget(Record, frozen=True):
    kind: BudgetKind
    period: str  # such as 2026-03-14 or 2026-03; a task's has none
    limit: int
    used: int  # with what running turns have used, and what is assumed
    reserved: int = 0
    assumed: int = 0
    resets_at: float | None = None
    unpriced: int = 0

    @property
    def left(self) -> int:
        return self.limit - self.used

    @property
    def name(self) -> str:
        return {"task": "the task's", "day": "today's", "month": "this month's"}[self.kind]

    @property
    def excess(self) -> str:
        state = f"has only {dollars(self.left)} left" if self.left > 0 else "is spent"
        used = f"{dollars(self.used)} of {round_dollars(self.limit)}"
        used += f"; {dollars(self.assumed)} is assumed, for unknown cost" * bool(self.assumed)
        return f"{self.name.capitalize()} budget {state} ({used})."


class Raise(Record, frozen=True):
    """More for one day, one month or, with no period, one task."""

    period: str
    nano: int


class Outlook(Record, frozen=True):
    """How a plan stands to the budgets."""

    budgets: tuple[Budget, ...]
    estimate: int  # of those packages that have one
    short: tuple[Budget, ...] = ()
    economy: int | None = None  # the estimate of the economy plan, where that one fits
    unwatched: tuple[str, ...] = ()  # the routes that report no usage
    assumed: int = 0  # for each turn of theirs
    free: bool = False  # it is expected to cost no API money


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
    """The ledger's totals. Days and months are in the user's time zone."""

    today: Split = Split()
    month: Split = Split()
    ever: Split = Split()
    days: tuple[Split, ...] = ()  # the last 30, ending today
    date: datetime.date = datetime.date.min
    budgets: tuple[Budget, ...] = ()
    windows: tuple[Window, ...] = ()

    @property
    def total(self) -> Spend:
        return self.ever.all


def nanos(usd: float) -> int:
    return round(usd * NANO)


def round_dollars(nano: int) -> str:
    return dollars(nano).removesuffix(".00")


def dollars(nano: int) -> str:
    """Whole cents, or more digits where that would show real spending as nothing."""
    return f"${nano / NANO:.4f}" if 0 < nano < NANO // 100 else f"${nano / NANO:,.2f}"
