"""Budgets at dispatch: a package starts, waits for money that is reserved, or goes to the inbox."""

import asyncio
from collections.abc import Callable, Iterable

from quarterdeck.engine import parking
from quarterdeck.engine.budgets import Budgets
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.order import urgency
from quarterdeck.model.status import Reason
from quarterdeck.model.task import Package

LOOK_AGAIN_SECONDS = 5
RESERVED = "Waits for budget that running work has reserved"


class BudgetGate:
    def __init__(self, budgets: Budgets, wake: Callable[[], None]) -> None:
        self._budgets, self._wake = budgets, wake
        self._alarm: asyncio.TimerHandle | None = None

    def admits(self, run: TaskRun, package: Package) -> bool:
        """True reserves its money, so the package must be started at once."""
        route, budgets = run.route(package.id), self._budgets
        if package.by_hand or package.awaits_checks:  # only the checks run
            return True
        if short := budgets.short(run.task, package, route):
            parking.park(run, package.id, parking.Parked(Reason.OVER_BUDGET, short[0].excess))
            self._look_again()
            return False
        admitted = budgets.reserve(run.task, package, route)
        if admitted == (package.message == RESERVED):
            run.update_package(package.id, message="" if admitted else RESERVED)
        return admitted

    def release(self, waiting: Iterable[TaskRun]) -> None:
        """Put back in the queue as much of the parked work as the budgets now pay for."""
        budgets = self._budgets
        asyncio.get_running_loop().call_soon(budgets.announce)  # once the dispatch is over
        for run in sorted(waiting, key=lambda run: urgency(run.task)):
            for package in run.task.parked:
                if package.reason is not Reason.OVER_BUDGET:
                    continue
                asking = run.task, package, run.route(package.id)
                if budgets.short(*asking) or not budgets.reserve(*asking, early=True):
                    self._look_again()
                    continue
                run.log(package.id, "note", "The budget has room again.")
                task, closed = parking.released(run, run.task, [package.id])
                run.context.state.save(task, *closed)

    def _look_again(self) -> None:
        """No event tells of an edited config.toml, or of a midnight that a laptop slept through."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm = asyncio.get_running_loop().call_later(LOOK_AGAIN_SECONDS, self._wake)
