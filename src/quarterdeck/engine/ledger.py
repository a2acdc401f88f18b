"""Booking usage exactly once, and adding it up."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta, tzinfo

from msgspec.structs import replace

from quarterdeck.model.money import CostSummary, LedgerEntry, Payer, Spend, Split, Usage
from quarterdeck.model.plan import Route
from quarterdeck.model.task import Attempt, Task

DAYS = 30
MAX_MODELS = 10


def day_of(moment: float, zone: tzinfo | None) -> date:
    return datetime.fromtimestamp(moment, zone).date()


def start_of(day: date, zone: tzinfo | None) -> float:
    return datetime(day.year, day.month, day.day, tzinfo=zone).timestamp()


def login_of(route: Route) -> str:
    """Routes with the same one can be expected to have the same payer."""
    return f"{route.account}: {route.payer}"


def payer_of(route: Route, usage: Usage) -> Payer:
    if route.scripted:
        return "scripted"
    return route.payer if route.plan_key or usage.payer == "unknown" else usage.payer


def book(
    task: Task,
    attempt: Attempt,
    route: Route,
    usage: Sequence[Usage],
    partial: bool = False,
    zone: tzinfo | None = None,
    assume: int = 0,
) -> tuple[Task, Attempt, list[LedgerEntry]]:
    """Save the three together: the entries take the place of the attempt's unbooked figures.

    Budgets count `assume` once for whatever money in it is of an unknown amount.
    """
    now, entries = time.time(), []
    usage = [replace(each, payer=payer_of(route, each)) for each in usage]
    unknown = next((u for u in usage if u.nano is None and u.payer != "subscription"), None)
    for position, each in enumerate(usage, start=attempt.booked):
        entries.append(
            LedgerEntry(
                *(task.id, attempt.package, attempt.number, position, now, day_of(now, zone), each),
                *(task.project, route.agent, route.label, login_of(route)),
                recommended_model=route.recommended_model,
                requested_model=route.model,
                partial=partial,
                assumed=assume if each is unknown else 0,
            )
        )
    package = task.package(attempt.package)
    spent = sum((entry.split for entry in entries), Split())
    models = (*package.reported_models, *(each.model for each in usage if each.model))
    package = replace(
        package,
        spend=package.spend + spent.all,
        session_nano=package.session_nano + spent.all.nano,
        reported_models=tuple(dict.fromkeys(models))[-MAX_MODELS:],
    )
    attempt = replace(attempt, booked=attempt.booked + len(entries), unbooked=())
    task = replace(task.with_package(package), charged=task.charged + spent.money.charged)
    return task, attempt, entries


class Totals:
    """The ledger by day and by month: small enough to keep at hand."""

    def __init__(self, daily: Mapping[date, Split]) -> None:
        self._periods: defaultdict[str, Split] = defaultdict(Split)
        self.raised: Counter[str] = Counter()
        self.payers: dict[str, Payer] = {}  # the last one, by login
        for day, split in daily.items():
            self._add(day, split)

    def add(self, entry: LedgerEntry) -> None:
        self._add(entry.day, entry.split)
        if entry.usage.tokens.total or entry.usage.nano:
            self.payers[entry.login] = entry.usage.payer

    def money(self, period: str) -> Spend:
        return self._of(period).money

    def summary(self, today: date) -> CostSummary:
        days = (today - timedelta(ago) for ago in reversed(range(DAYS)))
        return CostSummary(
            today=self._of(str(today)),
            month=self._of(f"{today:%Y-%m}"),
            ever=self._of(""),
            days=tuple(self._of(str(day)) for day in days),
            date=today,
        )

    def _of(self, period: str) -> Split:
        return self._periods.get(period) or Split()

    def _add(self, day: date, split: Split) -> None:
        for period in (str(day), f"{day:%Y-%m}", ""):
            self._periods[period] += split
