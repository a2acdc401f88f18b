"""What is left of each budget, with what running work has reserved and used so far."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from typing import Literal

from msgspec.structs import astuple

from quarterdeck.config.budget import time_zone
from quarterdeck.config.settings import Settings
from quarterdeck.engine.ledger import day_of, login_of, start_of
from quarterdeck.engine.state import State
from quarterdeck.model.money import NANO, Budget, Raise, nanos
from quarterdeck.model.plan import Route
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package, Task

CENT = NANO // 100


@dataclass
class Hold:
    """A package's claim. It lapses when the package stops, so nothing has to give it back."""

    route: Route
    reserved: int
    used: int = 0  # by the turn under way, and not booked yet
    early: bool = False  # the package is still in the queue


class Budgets:
    def __init__(self, state: State, settings: Callable[[], Settings]) -> None:
        self._state, self._read_settings = state, settings
        self._settings_now: Settings | None = None
        self._holds: dict[tuple[int, str], Hold] = {}
        self._announced: object = None
        state.feed.today, state.feed.budgets = self.today, self.shared

    @property
    def settings(self) -> Settings:
        """Read once for each turn of the loop, however many packages are looked at."""
        if self._settings_now is None:
            self._settings_now = self._read_settings()
            asyncio.get_running_loop().call_soon(setattr, self, "_settings_now", None)
        return self._settings_now

    @property
    def zone(self) -> tzinfo | None:
        return time_zone(self.settings.timezone)

    def today(self) -> date:
        return day_of(time.time(), self.zone)

    def midnight(self) -> float:
        return start_of(self.today() + timedelta(1), self.zone)

    def shared(self, but: tuple[int, str] | None = None) -> tuple[Budget, ...]:
        """The day's and the month's, where they are set."""
        limits, totals = self.settings.budget, self._state.totals
        if limits.daily_usd is None and limits.monthly_usd is None:
            return ()
        today, (used, reserved) = self.today(), self._held(None, but)
        next_month = (today.replace(day=28) + timedelta(4)).replace(day=1)
        periods: list[tuple[Literal["day", "month"], str, float | None, date]] = [
            ("day", str(today), limits.daily_usd, today + timedelta(1)),
            ("month", f"{today:%Y-%m}", limits.monthly_usd, next_month),
        ]
        return tuple(
            Budget(
                *(kind, period, nanos(usd) + totals.raised[period], spent.charged + used),
                *(reserved, spent.assumed, start_of(end, self.zone), spent.unpriced),
            )
            for kind, period, usd, end in periods
            if usd is not None
            for spent in [totals.money(period)]
        )

    def of(self, task: Task, name: str = "") -> list[Budget]:
        """Those that bind a task, leaving out what the package `name` has reserved."""
        budgets = list(self.shared((task.id, name)))
        if task.budget is not None:
            used, reserved = self._held(task.id, (task.id, name))
            own = Budget("task", "", task.budget, task.charged + used, reserved, task.spend.assumed)
            budgets.insert(0, own)
        return [budget for budget in budgets if budget.kind not in task.waived]

    def estimate(self, route: Route) -> int:
        return route.estimate or nanos(self.settings.budget.assume_usd)

    def is_free(self, route: Route, spent: int = 0) -> bool:
        """Whether it is expected to cost no money. The watch on its turn finds out if it does."""
        if self._state.totals.payers.get(login_of(route), route.payer) == "subscription":
            return True
        rates = astuple(route.prices) if route.prices else ()
        gratis = route.estimate == 0 or (0 in rates and not any(rates))
        return route.protocol == "handoff" or (gratis and not spent)

    def short(self, task: Task, package: Package, route: Route) -> list[Budget]:
        """Those that cannot pay for a turn, whatever becomes of the other packages."""
        if self.is_free(route, package.spend.nano):
            return []
        needed = (0 if package.attempts else route.estimate) or 1
        return [budget for budget in self.of(task, package.id) if budget.left < needed]

    def reserve(self, task: Task, package: Package, route: Route, early: bool = False) -> bool:
        """False if that has to wait until other packages are done with what they reserved."""
        wanted = self._wanted(package, route)
        budgets = self.of(task, package.id) if wanted else ()
        held = self._live().get((task.id, package.id))
        if not held and any(b.reserved and b.left - b.reserved < wanted for b in budgets):
            return False
        self._holds[task.id, package.id] = Hold(route, wanted, early=early)
        return True

    def hold(self, task: Task, name: str, route: Route) -> Hold:
        """Of a package at work, which may have changed its route since it was started."""
        hold = self._holds.get((task.id, name))
        if not hold or hold.route != route:
            hold = self._holds[task.id, name] = Hold(route, self._wanted(task.package(name), route))
        return hold

    def raises(self, task: Task, package: Package, route: Route) -> Iterator[Raise]:
        """For each budget that is short: what it is over by, and room to go on."""
        for budget in self.short(task, package, route):
            more = max(self.estimate(route), budget.limit // 4) + max(-budget.left, 0)
            yield Raise(budget.period, -(-more // CENT) * CENT)

    def announce(self) -> None:
        """Tell the screens, if the bars have moved."""
        if (now := (self.today(), self.shared())) != self._announced:
            self._announced = now
            self._state.feed.cost_changed()

    def _wanted(self, package: Package, route: Route) -> int:
        return 0 if self.is_free(route, package.spend.nano) else self.estimate(route)

    def _held(self, task: int | None, but: tuple[int, str] | None) -> tuple[int, int]:
        """What running turns have used, and what is reserved beyond that."""
        holds = [(key, hold) for key, hold in self._live().items() if task in (None, key[0])]
        reserved = sum(max(hold.reserved - hold.used, 0) for key, hold in holds if key != but)
        return sum(hold.used for _, hold in holds), reserved

    def _live(self) -> dict[tuple[int, str], Hold]:
        def stands(task_id: int, name: str, hold: Hold) -> bool:
            if not (task := self._state.unfinished.get(task_id)):
                return False
            package = task.package(name)
            about_to_start = package.status is Status.QUEUED and package.reason is None
            return package.at_work or (hold.early and about_to_start)

        self._holds = {key: hold for key, hold in self._holds.items() if stands(*key, hold)}
        return self._holds
