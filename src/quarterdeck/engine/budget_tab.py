"""What one turn runs up: watched against the budgets as it grows, then priced and booked."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from msgspec.structs import replace

from quarterdeck.engine import ledger
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.money import LedgerEntry, Usage, dollars
from quarterdeck.model.task import Attempt, Task


def booking(
    run: TaskRun, attempt: Attempt, usage: Sequence[Usage], partial: bool
) -> tuple[Task, Attempt, list[LedgerEntry]]:
    """To be saved together."""
    budgets, route = run.context.budgets, run.route(attempt.package)
    priced = [run.context.pricing.priced(route, each) for each in usage]
    gratis = route.protocol == "handoff" or route.estimate == 0
    assume = 0 if gratis else budgets.estimate(route)
    return ledger.book(run.task, attempt, route, priced, partial, budgets.zone, assume)


class Tab:
    """Each method that takes the attempt saves it and gives it back."""

    def __init__(self, run: TaskRun, name: str, stop: Callable[[], None]) -> None:
        self._run, self._name, self._stop = run, name, stop
        self._route = run.route(name)
        self._budgets, self._pricing = run.context.budgets, run.context.pricing
        self._final: tuple[Usage, ...] = ()  # waits for the catalogue
        self._streamed: tuple[Usage, ...] = ()
        self._reported = False
        self.over: str | None = None  # why the turn was stopped

    def why_no_turn(self) -> str | None:
        task = self._run.task
        self._budgets.hold(task, self._name, self._route)
        short = self._budgets.short(task, task.package(self._name), self._route)
        return short[0].excess if short else None

    def seen(self, attempt: Attempt, usage: tuple[Usage, ...]) -> Attempt:
        self._streamed = usage
        if (unbooked := (*self._final, *usage)) != attempt.unbooked:
            attempt = replace(attempt, unbooked=unbooked)
            self._run.context.state.save(attempt)
            self._watch()
        return attempt

    def reported(self, attempt: Attempt, usage: tuple[Usage, ...]) -> Attempt:
        self._reported, self._streamed = True, ()
        self._final += usage
        if self._pricing.loading(self._route, self._final):
            return self.seen(attempt, ())
        final, self._final = self._final, ()
        return self._book(attempt, final, partial=False)

    @asynccontextmanager
    async def priced_after(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await self._pricing.ready_for(self._route, (*self._final, *self._streamed))

    def close(self, attempt: Attempt) -> Attempt:
        final, streamed, self._final, self._streamed = self._final, self._streamed, (), ()
        if final:
            attempt = self._book(attempt, final, partial=False, rest=streamed)
        if streamed:
            return self._book(attempt, streamed, partial=True)
        # It ran, so its cost is unknown and not zero.
        return attempt if self._reported else self._book(attempt, (Usage(),), partial=False)

    def _watch(self) -> None:
        usage, task = (*self._final, *self._streamed), self._run.task
        hold = self._budgets.hold(task, self._name, self._route)
        money = [each for each in usage if ledger.payer_of(self._route, each) != "subscription"]
        if usage and not money:
            hold.reserved = 0
        if not money or not (task.budget is not None or self._budgets.shared()):
            return
        if loading := self._pricing.loading(self._route, money):
            loading.add_done_callback(lambda _: self._watch())
            return
        hold.used = sum(self._pricing.priced(self._route, each).nano or 0 for each in money)
        self._budgets.announce()
        passed = [budget for budget in self._budgets.of(task) if budget.left < 0]
        # An API route makes one request, which is paid for whether or not its answer is heard.
        if passed and hold.used and self._streamed and self._route.protocol != "api":
            self.over = passed[0].excess
            self._stop()

    def _book(
        self, attempt: Attempt, usage: Sequence[Usage], partial: bool, rest: tuple[Usage, ...] = ()
    ) -> Attempt:
        run, before = self._run, self._run.task
        task, attempt, entries = booking(run, attempt, usage, partial)
        attempt = replace(attempt, unbooked=rest)
        run.context.state.save(task, attempt, *entries)
        hold = self._budgets.hold(task, self._name, self._route)
        hold.reserved, hold.used = max(hold.reserved - (task.charged - before.charged), 0), 0
        if (assumed := sum(entry.assumed for entry in entries)) and self._budgets.of(task):
            note = f"Its cost is unknown, so budgets count {dollars(assumed)} for it."
            run.log(self._name, "note", note)
        mismatch = task.package(self._name).mismatch
        if mismatch and mismatch != before.package(self._name).mismatch:
            run.log(self._name, "note", f"Model mismatch: {mismatch}.")
        return attempt
