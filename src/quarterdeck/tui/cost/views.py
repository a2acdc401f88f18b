"""The ledger's lines: a summary for the pane, and the whole report for the window."""

import time
from collections.abc import Iterator

from textual.content import Content

from quarterdeck.model.cost import LOCAL_ONLY, CostReport
from quarterdeck.model.money import CostSummary, Spend, Split, dollars
from quarterdeck.model.text import count, duration
from quarterdeck.tui.canvas import NOTHING, Line
from quarterdeck.tui.cost.figures import SUBSCRIPTION, amount, chart, gauge, of_limit
from quarterdeck.tui.look import ACTIVE, MUTED, WARN, short_path, spread, text

AMOUNT, LABEL, WIDEST = 14, 22, 110


def summary(cost: CostSummary, width: int, now: float) -> Iterator[Line]:
    def row(label: str, right: Content, style: str = "") -> Line:
        return Line(spread(text(label, style), right, width), wraps=False)

    days = [day.all for day in cost.days[-max(width - 8, 1) :]]
    yield row(f"{len(days)} days", chart(days)[0], MUTED)
    budgets = {budget.kind: budget for budget in cost.budgets}
    for label, split, budget in (
        ("today", cost.today, budgets.get("day")),
        ("month", cost.month, budgets.get("month")),
        ("all time", cost.ever, None),
    ):
        yield row(label, of_limit(budget) if budget else amount(split.money))
        if budget:
            yield Line(gauge(budget.used, budget.reserved, budget.limit, width), wraps=False)
        if split.subscription != Spend():
            yield row("  subscription", amount(split.subscription), MUTED)
    for window in cost.windows:
        left = f" ↻ {duration(max(window.resets_at - now, 0))}" if window.resets_at else ""
        used = text(f"{window.used_percent:.0f}%", WARN if window.used_percent >= 80 else "")
        yield row(f"{window.route} {window.kind}", used + text(left, MUTED))
    yield from _caveats(cost.ever)
    yield Line(text(f"{cost.total.tokens.total:,} tokens", MUTED))
    yield Line(text("Local accounting only.", MUTED))


def full(report: CostReport, period: str, width: int) -> Iterator[Line]:
    now, width = report.now, min(width, WIDEST)

    def row(label: Content, money: Content, subscription: Content) -> Line:
        cells = (cell.pad_left(max(AMOUNT - cell.cell_length, 1)) for cell in (money, subscription))
        return Line(spread(label, text("").join(cells), width), wraps=False)

    def spent(label: Content, split: Split) -> Line:
        cells = (text("-", MUTED) if s == Spend() else amount(s) for s in _apart(split))
        return row(label, *cells)

    yield row(NOTHING, text("API money", ACTIVE), text("subscription", SUBSCRIPTION))
    for label, split in {"today": now.today, "this month": now.month, period: report.total}.items():
        yield spent(text(label), split)
    if report.per_landed:
        yield spent(
            text("per landed task") + text(f"  {report.landed:,} landed", MUTED), report.per_landed
        )
    yield from _caveats(report.total)
    yield from _gauges(now, width)
    yield from _charts(now, width)
    for by, breakdown in report.by.items():
        yield from [Line(), Line(text(f"By {by}", "bold") + text(f"  {period}", MUTED))]
        for share in breakdown.whole:
            name = short_path(share.name) if by == "project" else share.name
            yield spent(text(f"  {name} {share.title}".rstrip()), share.spend)
    yield Line()
    yield Line(text(f"Subscription use is at its API price. {LOCAL_ONLY}", MUTED))


def _apart(split: Split) -> tuple[Spend, Spend]:
    return split.money, split.subscription


def _gauges(now: CostSummary, width: int) -> Iterator[Line]:
    def row(label: str, bar: Content, figure: Content, resets_at: float | None) -> Line:
        resets = time.strftime("resets %d %b %H:%M", time.localtime(resets_at)) if resets_at else ""
        left = text(label).truncate(LABEL - 1, ellipsis=True, pad=True) + " " + bar + " " + figure
        return Line(spread(left, text(resets, MUTED), width), wraps=False)

    room = max(width - LABEL - 40, 4)
    if now.budgets or now.windows:
        yield Line()
    for each in now.budgets:
        bar = gauge(each.used, each.reserved, each.limit, room)
        yield row(f"{each.name} budget", bar, of_limit(each), each.resets_at)
        more = [f"{dollars(each.assumed)} assumed for unknown cost"] * bool(each.assumed)
        more += [f"{dollars(each.reserved)} reserved"] * bool(each.reserved)
        if more:
            yield Line(text(f"and {', '.join(more)}", MUTED), Content.blank(LABEL))
    for window in now.windows:
        bar, used = gauge(window.used_percent, 0, 100, room), f"{window.used_percent:.0f}% used"
        yield row(f"{window.route} {window.kind}", bar, text(used), window.resets_at)


def _charts(now: CostSummary, width: int) -> Iterator[Line]:
    for side, (name, colour) in enumerate((("API money", ACTIVE), ("Subscription", SUBSCRIPTION))):
        days = [_apart(day)[side] for day in now.days]
        if any(day != Spend() for day in days):
            most = (
                f"  the last {len(days)} days, at most {dollars(max(d.nano for d in days))} a day"
            )
            yield from (Line(), Line(text(name, "bold") + text(most, MUTED)))
            bars = chart(days, 3, max(width // len(days), 1), colour)
            yield from (Line(bar, wraps=False) for bar in bars)


def _caveats(split: Split) -> Iterator[Line]:
    whole = split.all
    if whole.unpriced:
        yield Line(text(f"? {count(whole.unpriced, 'charge')} of unknown cost", WARN))
    notes = [f"{count(whole.partial, 'charge')} cut short"] * bool(whole.partial)
    notes += [f"{dollars(split.unknown.nano)} payer unknown"] * bool(split.unknown.nano)
    notes += [f"{dollars(split.scripted.nano)} made up"] * bool(split.scripted.nano)
    yield from (Line(text(note, MUTED)) for note in notes)
