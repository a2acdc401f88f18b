"""Booking usage exactly once, and adding it up."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from quarterdeck.model.money import CostSummary, LedgerEntry, Payer, Spend, Usage
from quarterdeck.model.plan import Route
from quarterdeck.model.task import Attempt, Task

DAYS = 30
MAX_MODELS = 10


def book(
    task: Task, attempt: Attempt, route: Route, usage: Sequence[Usage], partial: bool = False
) -> tuple[Task, Attempt, list[LedgerEntry]]:
    """Save the three together: the entries take the place of the attempt's unbooked figures."""
    entries = [
        LedgerEntry(
            task.id,
            attempt.package,
            attempt.number,
            position,
            time.time(),
            route.agent,
            replace(each, payer=route.payer_of(each.payer)),
            route.model,
            partial,
        )
        for position, each in enumerate(usage, start=attempt.booked)
    ]
    package = task.package(attempt.package)
    spent = sum(map(Spend.of, usage), Spend())
    models = (*package.reported_models, *(each.model for each in usage if each.model))
    package = replace(
        package,
        spend=package.spend + spent,
        session_nano=package.session_nano + spent.nano,
        reported_models=tuple(dict.fromkeys(models))[-MAX_MODELS:],
    )
    attempt = replace(attempt, booked=attempt.booked + len(entries), unbooked=())
    return task.with_package(package), attempt, entries


class Totals:
    """The ledger by day, agent and payer: small enough to add up at any moment."""

    def __init__(self, daily: dict[tuple[date, str, Payer], Spend]) -> None:
        self._daily = defaultdict(Spend, daily)

    def add(self, entry: LedgerEntry) -> None:
        day = date.fromtimestamp(entry.at)
        self._daily[day, entry.agent, entry.usage.payer] += Spend.of(entry.usage)

    def summary(self, today: date) -> CostSummary:
        by_day: defaultdict[date, Spend] = defaultdict(Spend)
        by_agent: defaultdict[str, Spend] = defaultdict(Spend)
        by_payer: defaultdict[Payer, Spend] = defaultdict(Spend)
        for (day, agent, payer), spend in self._daily.items():
            by_day[day] += spend
            by_agent[agent] += spend
            by_payer[payer] += spend
        first = today.replace(day=1)
        return CostSummary(
            month=sum((s for day, s in by_day.items() if day.replace(day=1) == first), Spend()),
            total=sum(by_payer.values(), Spend()),
            today=by_day[today],
            by_payer=dict(by_payer),
            by_agent=dict(by_agent),
            days=tuple(by_day[today - timedelta(ago)] for ago in reversed(range(DAYS))),
        )
