"""Amounts, bars and charts."""

from collections.abc import Sequence

from textual.content import Content

from quarterdeck.model.money import Budget, CostSummary, Spend, round_dollars
from quarterdeck.tui.look import ACTIVE, BAD, MUTED, WARN, text

BLOCKS = " ▁▂▃▄▅▆▇█"
SUBSCRIPTION = "$accent"


def amount(spend: Spend) -> Content:
    return text(str(spend), WARN if spend.unpriced else "")


def today(cost: CostSummary, roomy: bool) -> Content:
    """For the header."""
    money, subscription = cost.today.money, cost.today.subscription
    words = text("today ", MUTED) + text(str(money))
    if daily := next((budget for budget in cost.budgets if budget.kind == "day"), None):
        words = text("today ", MUTED) + of_limit(daily)
    if subscription != Spend() and roomy:
        words += text(f", {subscription} on subscription", MUTED)
    return words


def of_limit(budget: Budget) -> Content:
    """What is only assumed shows as unknown, as it does everywhere else."""
    known = Spend(nano=budget.used - budget.assumed, unpriced=budget.unpriced)
    style = f"bold {BAD}" if budget.left <= 0 else ""
    return text(str(known), style) + text(f" of {round_dollars(budget.limit)}", style or MUTED)


def gauge(used: float, reserved: float, whole: float, width: int) -> Content:
    share = min(used / whole, 1) if whole else 1
    full = max(int(share * width), used > 0)
    held = min(round(reserved / whole * width), width - full) if whole else 0
    colour = BAD if share >= 1 else WARN if share >= 0.8 else ACTIVE
    empty = text("─" * (width - full - held), "$panel")
    return text("━" * full, colour) + text("╍" * held, MUTED) + empty


def chart(
    days: Sequence[Spend], height: int = 1, each: int = 1, colour: str = ACTIVE
) -> list[Content]:
    """A bar a day. A day whose whole cost is unknown is a question mark, not a low bar."""
    most = max((day.nano for day in days), default=0)

    def cell(day: Spend, row: int) -> Content:
        if day.nano:
            eighths = max(day.nano * 8 * height // most, 2) - 8 * row
            mark, style = BLOCKS[min(max(eighths, 0), 8)], WARN if day.unpriced else colour
        else:
            mark, style = (" ", "") if row else ("?", WARN) if day.unpriced else ("▁", "$panel")
        return text((mark * max(each - 1, 1)).ljust(each), style)

    return [text("").join(cell(day, row) for day in days) for row in reversed(range(height))]
