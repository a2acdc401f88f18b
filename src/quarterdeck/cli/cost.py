"""qd cost, qd prune."""

import csv
import sys
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime
from typing import Any, get_args

import click
from msgspec.structs import asdict, astuple

from quarterdeck.cli.common import client, command, emit, print_json, table
from quarterdeck.model.cost import LOCAL_ONLY, By, CostReport
from quarterdeck.model.money import NANO, Budget, LedgerEntry, Spend, Split, Tokens, dollars
from quarterdeck.model.text import count, one_line, plain
from quarterdeck.protocol.cost_commands import MAX_SHARES, GetCostReport, Prune, ReadLedger

Json = dict[str, Any]

_USUAL: tuple[By, ...] = ("project", "agent", "model", "task")
_ENTRY_COLUMNS = (
    *("time", "day", "task", "package", "attempt", "project", "agent", "route", "payer"),
    *("recommended_model", "requested_model", "reported_model", *Tokens.__struct_fields__),
    *("usd", "source", "priced_as", "partial"),
)


def _day(context: click.Context, option: click.Parameter, typed: str | None) -> date | None:
    try:
        return None if typed is None else date.fromisoformat(typed)
    except ValueError:
        raise click.BadParameter("it takes a date such as 2026-03-14.") from None


@command("cost")
@click.option("--since", callback=_day, metavar="DATE", help="The first day, as 2026-03-14.")
@click.option("--until", callback=_day, metavar="DATE", help="The last day.")
@click.option("--by", type=click.Choice(get_args(By)), help="Only this breakdown, at length.")
@click.option("--limit", type=click.IntRange(1, MAX_SHARES), metavar="N", help="The N dearest.")
@click.option("--csv", "as_csv", is_flag=True, help="Every entry as CSV; with --by, its rows.")
def cost(
    as_json: bool,
    since: date | None,
    until: date | None,
    by: By | None,
    limit: int | None,
    as_csv: bool,
) -> None:
    """Show what was spent, and what is left of the budgets.

    This is local accounting. Your vendor's bill decides.
    """
    if as_csv and as_json:
        raise click.UsageError("--csv cannot be used with --json.")
    if as_csv and not by:
        pages = client().stream(ReadLedger(since, until))
        return _write_csv(_ENTRY_COLUMNS, (_entry(entry) for page in pages for entry in page))
    limit = limit or (MAX_SHARES if as_csv else 50 if by else 20 if as_json else 5)
    report = client().call(GetCostReport(since, until, (by,) if by else _USUAL, limit))
    if as_csv and by:
        rows = ((s.name, s.title, *_flat(s.spend).values()) for s in report.by[by].whole)
        return _write_csv((by, "title", *_flat(Split())), rows)
    return print_json(_public(report)) if as_json else print(plain(_text(report)))


@command("prune")
@click.option(
    "--older-than", "days", type=float, required=True, metavar="DAYS", help="Since it ended."
)
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
def prune(as_json: bool, days: float, dry_run: bool) -> None:
    """Forget finished tasks, with their logs. Unlanded work and the ledger are kept."""
    from quarterdeck.cli.progress import progress
    from quarterdeck.model.disk import PRUNING

    with progress("Pruning", PRUNING):
        tasks = client().call(Prune(days, dry_run))
    done = f"{'Would prune' if dry_run else 'Pruned'} {count(len(tasks), 'task')}."
    emit(as_json, {"pruned": tasks, "dry_run": dry_run}, f"{done} The ledger keeps their cost.")


def _text(report: CostReport) -> str:
    now, ranged = report.now, report.since or report.until
    days = f"{report.since or 'The start'} to {report.until or 'now'}" if ranged else "In all"
    totals = [("Today", now.today), ("This month", now.month), (days, report.total)]
    rows = [("", "API money", "Subscription", ""), *(_row(*each) for each in totals)]
    if report.per_landed:
        landed = f"{count(report.landed, 'task')} landed"
        rows.append((*_row("Per landed task", report.per_landed)[:3], landed))
    for by, breakdown in report.by.items():
        rows += [("", "", "", ""), (f"By {by}", "", "", "")] if breakdown.whole else []
        for share in breakdown.whole:
            rows.append(_row(f"  {one_line(f'{share.name} {share.title}', 44)}", share.spend))
    limits = [_budget_row(budget) for budget in now.budgets]
    limits += [
        (f"{each.route}, {each.kind}", f"{each.used_percent:.0f}% used{_resets(each.resets_at)}")
        for each in now.windows
    ]
    notes = ["Subscription use is at its API price."] * (report.total.subscription != Spend())
    return "\n\n".join(filter(None, (table(rows), table(limits), " ".join([*notes, LOCAL_ONLY]))))


def _row(label: str, split: Split) -> tuple[str, str, str, str]:
    whole = split.all
    notes = [f"{whole.tokens.total:,} tokens"]
    notes += [f"{whole.unpriced} of unknown cost"] * bool(whole.unpriced)
    notes += [f"{whole.partial} partial"] * bool(whole.partial)
    notes += [f"{dollars(split.unknown.nano)} payer unknown"] * bool(split.unknown.nano)
    notes += [f"{dollars(split.scripted.nano)} made up"] * bool(split.scripted.nano)
    subscription = "-" if split.subscription == Spend() else str(split.subscription)
    return label, str(split.money), subscription, ", ".join(notes)


def _budget_row(budget: Budget) -> tuple[str, str]:
    words = f"{dollars(budget.used)} of {dollars(budget.limit)}"
    words += f", {dollars(budget.assumed)} of it assumed" * bool(budget.assumed)
    words += f", {dollars(budget.reserved)} reserved" * bool(budget.reserved)
    return f"{budget.name.capitalize()} budget", words + _resets(budget.resets_at)


def _resets(at: float | None) -> str:
    return time.strftime(", resets %a %d %b %H:%M %Z", time.localtime(at)) if at else ""


def _public(report: CostReport) -> Json:
    now, per_landed = report.now, report.per_landed
    return {
        **_sums(report.total),
        "since": report.since,
        "until": report.until,
        "today": _sums(now.today),
        "month": _sums(now.month),
        "landed": report.landed,
        "per_landed_task": per_landed and {**_usd(per_landed), "unpriced": per_landed.all.unpriced},
        "by": {
            by: [{"name": s.name, "title": s.title or None, **_sums(s.spend)} for s in each.whole]
            for by, each in report.by.items()
        },
        "budgets": {budget.kind: _budget(budget) for budget in now.budgets},
        "windows": [asdict(window) for window in now.windows],
        "note": LOCAL_ONLY,
    }


def _budget(budget: Budget) -> Json:
    names = ("limit", "used", "assumed", "reserved")
    amounts = {f"{name}_usd": getattr(budget, name) / NANO for name in names}
    return {**amounts, "period": budget.period, "resets_at": budget.resets_at}


def _usd(split: Split) -> Json:
    return {f"{payer}_usd": spend.nano / NANO for payer, spend in asdict(split).items()}


def _sums(split: Split) -> Json:
    whole = split.all
    counts = {"unpriced": whole.unpriced, "partial": whole.partial}
    return {**_usd(split), **counts, "usage": asdict(whole.tokens)}


def _flat(split: Split) -> Json:
    whole = split.all
    amounts = {f"{payer}_usd": _exact(spend.nano) for payer, spend in asdict(split).items()}
    return {**amounts, "unpriced": whole.unpriced, "partial": whole.partial, **asdict(whole.tokens)}


def _entry(entry: LedgerEntry) -> Iterator[object]:
    usage = entry.usage
    yield datetime.fromtimestamp(entry.at, UTC).isoformat(timespec="seconds")
    yield from (entry.day, entry.task, entry.package, entry.attempt, entry.project, entry.agent)
    yield from (entry.route, usage.payer, entry.recommended_model, entry.requested_model)
    yield from (usage.model, *astuple(usage.tokens))
    yield None if usage.nano is None else _exact(usage.nano)
    yield from (usage.source, usage.priced_as, int(entry.partial))


def _exact(nano: int) -> str:
    return f"{nano // NANO}.{nano % NANO:09}"


def _write_csv(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return value
    text = plain(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
