"""The ledger added up over some days."""

from datetime import date
from typing import Literal

from quarterdeck.model.money import CostSummary, Split
from quarterdeck.model.record import Record

By = Literal["project", "agent", "route", "model", "task", "day"]

LOCAL_ONLY = "This is local accounting, on this machine only. Your vendor's bill decides."


class Share(Record, frozen=True):
    name: str
    spend: Split
    title: str = ""  # of a task


class Breakdown(Record, frozen=True):
    shares: tuple[Share, ...] = ()  # the dearest first, or the days in order
    rest: Split = Split()  # what the limit on their number left out

    @property
    def whole(self) -> tuple[Share, ...]:
        return self.shares if self.rest == Split() else (*self.shares, Share("(others)", self.rest))


class CostReport(Record, frozen=True):
    now: CostSummary
    since: date | None
    until: date | None  # included
    total: Split
    landed: int  # tasks
    by: dict[By, Breakdown]

    @property
    def per_landed(self) -> Split | None:
        """All that was spent, on failed work too, for each task that landed."""
        return self.total.per(self.landed) if self.landed else None
