"""Pane 5: what has been spent. Zoomed, it is the whole report."""

from datetime import date, timedelta

from textual.content import Content

from quarterdeck.model.cost import CostReport
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import CostSummary, Spend
from quarterdeck.protocol.cost_commands import GetCostReport
from quarterdeck.tui.canvas import Line, Pager
from quarterdeck.tui.cost import views
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, MUTED, text
from quarterdeck.tui.mirror import Mirror
from quarterdeck.tui.work import in_background

PERIODS = ("30 days", "this month", "7 days", "today", "all time")
SHARES = 10


class LedgerPane(Pager, can_focus=True):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(id="ledger")
        self._mirror = mirror
        self._cost: CostSummary | None = None
        self._period = PERIODS[0]
        self._asking = self._outdated = False
        mirror.listen(self._follow)

    @property
    def whole(self) -> bool:
        return self.has_class("current") and self.screen.has_class("zoomed")

    def on_resize(self) -> None:
        if not (cost := self._cost):
            return
        if cost.total == Spend() and not cost.budgets and not cost.windows:
            self.update([Line(text("Nothing spent yet.", MUTED))])
        elif not self.whole:
            self.update(list(views.summary(cost, self.size.width, self._mirror.now())))
        else:
            self._outdated = True
            if not self._asking:
                self._asking = True
                in_background(self, self._ask)

    def step(self, by: int) -> None:
        self._period = PERIODS[(PERIODS.index(self._period) + by) % len(PERIODS)]
        self.on_resize()

    def captions(self) -> tuple[Content, Content]:
        title = text(f"{key('pane_ledger')} Ledger")
        if self.whole:
            for period in PERIODS:
                style = "underline" if period == self._period else f"not bold {MUTED}"
                title += text("  ") + text(period, style)
        elif self._cost and not self.size.height:
            title += text(f"  month {self._cost.month.money}", "not bold $foreground")
        return title, text(self.position if self.has_class("current") else "")

    async def _ask(self) -> None:
        """One question at a time, however fast the ledger grows."""
        try:
            while self._outdated:
                self._outdated, period = False, self._period
                report = await self._report(period)
                if self.whole:
                    self.update(list(views.full(report, period, self.size.width)))
        except QuarterdeckError as error:
            self.update([Line(text(error.message, BAD))])
        finally:
            self._asking = False

    async def _report(self, period: str) -> CostReport:
        today = self._mirror.cost.date
        since: dict[str, date] = {
            "30 days": today - timedelta(29),
            "this month": today.replace(day=1),
            "7 days": today - timedelta(6),
            "today": today,
        }
        asked = GetCostReport(
            since.get(period), None, ("project", "agent", "model", "task"), SHARES
        )
        return await self._mirror.client.call(asked)

    def _follow(self) -> None:
        if self._mirror.connections and self._mirror.cost is not self._cost:
            self._cost = self._mirror.cost
            self.on_resize()
