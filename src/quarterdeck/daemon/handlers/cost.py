"""The ledger, its prices and the pruning of history."""

import math
from collections.abc import AsyncIterator
from datetime import date, timedelta

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.ledger import start_of
from quarterdeck.model.cost import CostReport
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import CostSummary, LedgerEntry
from quarterdeck.protocol.commands import GetCost
from quarterdeck.protocol.cost_commands import (
    MAX_SHARES,
    GetCostReport,
    Prune,
    ReadLedger,
    RefreshPrices,
)

_FIRST, _LAST = date(1971, 1, 1), date(2999, 12, 31)


@handles
async def get_cost(services: Services, caller: Caller, command: GetCost) -> CostSummary:
    return services.engine.state.feed.cost()


@handles
async def get_cost_report(services: Services, caller: Caller, command: GetCostReport) -> CostReport:
    state, zone = services.engine.state, services.engine.budgets.zone
    (since, until), limit = _days(command), max(1, min(command.limit, MAX_SHARES))
    ledger, period = state.database.ledger, (since, until)
    while True:
        total = await ledger.total(*period)
        by = {each: await ledger.breakdown(each, *period, limit, total) for each in command.by}
        if not by or total == await ledger.total(*period):  # else it grew between the readings
            break
    landed = await ledger.landed(start_of(since, zone), start_of(until + timedelta(1), zone))
    return CostReport(state.feed.cost(), command.since, command.until, total, landed, by)


@handles
async def read_ledger(
    services: Services, caller: Caller, command: ReadLedger
) -> AsyncIterator[list[LedgerEntry]]:
    ledger, after = services.engine.state.database.ledger, 0
    while page := await ledger.entries(*_days(command), after):
        after = max(page)
        yield list(page.values())


@handles
async def refresh_prices(services: Services, caller: Caller, command: RefreshPrices) -> int:
    return await services.engine.context.pricing.refresh(command.url)


@handles
async def prune(services: Services, caller: Caller, command: Prune) -> list[int]:
    if not math.isfinite(command.days) or command.days < 0:
        raise Refused("bad_option", "The age must be a number of days, 0 or more.")
    return await services.engine.pruner.prune(command.days, command.dry_run)


def _days(command: GetCostReport | ReadLedger) -> tuple[date, date]:
    since, until = command.since or _FIRST, command.until or _LAST
    if command.since and command.until and since > until:
        raise Refused("bad_option", f"The first day, {since}, is after the last, {until}.")
    return min(max(since, _FIRST), _LAST), min(max(until, _FIRST), _LAST)
