"""The ledger, its prices and the pruning of history."""

from datetime import date

from quarterdeck.model.cost import By, CostReport
from quarterdeck.model.money import LedgerEntry
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call, Stream

MAX_SHARES = 10_000


class GetCostReport(Call[CostReport], frozen=True):
    roles = DELEGATORS
    since: date | None = None
    until: date | None = None  # included
    by: tuple[By, ...] = ()
    limit: int = 20  # of each breakdown's shares


class ReadLedger(Stream[list[LedgerEntry]], frozen=True):
    roles = DELEGATORS
    since: date | None = None
    until: date | None = None


class RefreshPrices(Call[int], frozen=True):
    """Download the price catalogue. The reply is the number of models in it."""

    roles = OPERATOR
    url: str | None = None


class Prune(Call[list[int]], frozen=True):
    """Forget the tasks that ended that long ago and hold no unlanded work. The reply names them."""

    roles = OPERATOR
    days: float
    dry_run: bool = False
