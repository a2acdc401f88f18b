"""Pane 5: what has been spent."""

from collections.abc import Sequence

from textual.content import Content

from quarterdeck.model.money import CostSummary, Spend
from quarterdeck.model.text import count
from quarterdeck.tui.canvas import Line, Pager
from quarterdeck.tui.look import ACTIVE, MUTED, WARN, spread, text
from quarterdeck.tui.mirror import Mirror

BARS = "▂▃▄▅▆▇█"
_PAYERS = {
    "api": "on an API key",
    "subscription": "on a subscription",
    "unknown": "payer unknown",
    "scripted": "made up",
}


class LedgerPane(Pager, can_focus=True):
    def __init__(self, mirror: Mirror) -> None:
        super().__init__(id="ledger")
        self._mirror = mirror
        self._cost: CostSummary | None = None
        mirror.listen(self._follow)

    def on_resize(self) -> None:
        self.update(_lines(self._cost, self.size.width) if self._cost else ())

    def captions(self) -> tuple[Content, Content]:
        title = text("5 Ledger")
        if self._cost and not self.size.height:
            title += text(f"  month {self._cost.month}", "not bold $foreground")
        return title, text(self.position if self.has_class("current") else "")

    def _follow(self) -> None:
        if self._mirror.connections and self._mirror.cost is not self._cost:
            self._cost = self._mirror.cost
            self.on_resize()


def sparkline(days: Sequence[Spend]) -> Content:
    """A bar a day. A day whose whole cost is unknown is a question mark, not a low bar."""
    most = max((day.nano for day in days), default=0)

    def bar(day: Spend) -> Content:
        if day.nano > 0:
            height = BARS[day.nano * (len(BARS) - 1) // most]
            return text(height, WARN if day.unpriced else ACTIVE)
        return text("?", WARN) if day.unpriced else text("▁", "$panel")

    return text("").join(map(bar, days))


def _lines(cost: CostSummary, width: int) -> list[Line]:
    def row(label: str, spend: Spend) -> Line:
        amount = text(str(spend), WARN if spend.unpriced else "")
        return Line(spread(text(label), amount, width), wraps=False)

    def note(words: str) -> Line:
        return Line(text(words, MUTED))

    if cost.total == Spend():
        return [note("Nothing spent yet.")]
    days = cost.days[-max(width - 8, 1) :]
    lines = [
        Line(spread(text(f"{len(days)} days", MUTED), sparkline(days), width), wraps=False),
        row("today", cost.today),
        row("this month", cost.month),
        row("all time", cost.total),
        *(row(f"  by {agent}", spend) for agent, spend in sorted(cost.by_agent.items())),
        *(row(f"  {_PAYERS[payer]}", spend) for payer, spend in sorted(cost.by_payer.items())),
        note(f"{cost.total.tokens.total:,} tokens"),
    ]
    if cost.total.unpriced:
        unknown = count(cost.total.unpriced, "charge")
        lines.append(Line(text(f"? {unknown} of unknown cost", WARN)))
    return lines
