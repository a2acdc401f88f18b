"""Writing the ledger, and reading its sums."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

import aiosqlite
from msgspec.structs import astuple

from quarterdeck.model.cost import Breakdown, By, Share
from quarterdeck.model.money import LedgerEntry, Payer, Raise, Spend, Split, Tokens, Usage
from quarterdeck.store.ledger_schema import SUMS

PAGE = 5000

_SUMMED = ", ".join(f"sum({name})" for name in SUMS)
# A task that lies wholly within the days is ranked by its index; one that crosses an end is summed.
_DEAREST = """
    SELECT task FROM (
        SELECT * FROM (
            SELECT task, nano FROM task_spend INDEXED BY dearest_tasks
            WHERE first >= :since AND last <= :until ORDER BY nano DESC, task DESC LIMIT :limit
        )
        UNION ALL
        SELECT task, coalesce(sum(nano), 0) FROM ledger
        WHERE day BETWEEN :since AND :until AND task IN (
            SELECT task FROM task_spend WHERE first != last AND last >= :since AND first <= :until
            AND (first < :since OR last > :until)
        ) GROUP BY task
    ) ORDER BY nano DESC, task DESC LIMIT :limit
"""
_OF_TASKS = """
    SELECT task, payer, sum(input), sum(cache_read), sum(cache_write), sum(output),
        coalesce(sum(nano), 0), sum(nano IS NULL), sum(partial), sum(assumed)
    FROM ledger WHERE day BETWEEN :since AND :until
    AND task IN (SELECT value FROM json_each(:tasks)) GROUP BY task, payer
"""


def appending(entry: LedgerEntry) -> tuple[str, tuple[object, ...]]:
    usage = entry.usage
    values = (
        *(entry.task, entry.package, entry.attempt, entry.position, entry.at, str(entry.day)),
        *(entry.project, entry.agent, entry.route, entry.login),
        *(entry.recommended_model, entry.requested_model, entry.partial, entry.assumed),
        *astuple(usage.tokens),
        *(usage.nano, usage.model, usage.payer, usage.source, usage.priced_as),
    )
    return f"INSERT INTO ledger VALUES (NULL{', ?' * len(values)})", values


def raising(by: Raise) -> tuple[str, tuple[object, ...]]:
    sql = "INSERT INTO raises VALUES (?1, ?2) ON CONFLICT (period) DO UPDATE SET nano = nano + ?2"
    return sql, (by.period, by.nano)


class LedgerReader:
    """`since` and `until` are both included."""

    def __init__(self, connection: aiosqlite.Connection) -> None:
        self._rows = connection.execute_fetchall

    async def days(self, since: date = date.min, until: date = date.max) -> dict[date, Split]:
        sql = (
            f"SELECT day, payer, {', '.join(SUMS)} FROM daily_spend "
            "WHERE kind = 'all' AND day BETWEEN ? AND ? ORDER BY day"
        )
        found = _splits(await self._rows(sql, (str(since), str(until))))
        return {date.fromisoformat(day): split for day, split in found.items()}

    async def payers(self) -> dict[str, Payer]:
        """Who paid last, for each login."""
        return {row[0]: row[1] for row in await self._rows("SELECT * FROM logins")}

    async def raises(self) -> list[Raise]:
        return [Raise(*row) for row in await self._rows("SELECT * FROM raises")]

    async def landed(self, start: float, end: float) -> int:
        sql = "SELECT count(*) FROM landed WHERE at >= ? AND at < ?"
        [(number,)] = await self._rows(sql, (start, end))
        return int(number)

    async def total(self, since: date, until: date) -> Split:
        return (await self._named("all", since, until)).get("", Split())

    async def breakdown(
        self, by: By, since: date, until: date, limit: int, total: Split
    ) -> Breakdown:
        if by == "day":
            days = await self.days(since, until)
            return Breakdown(tuple(Share(str(day), split) for day, split in days.items()))
        if by == "task":
            shares = await self._tasks(since, until, limit)
        else:
            every = (Share(*pair) for pair in (await self._named(by, since, until)).items())
            shares = sorted(every, key=lambda share: -share.spend.all.nano)[:limit]
        return Breakdown(tuple(shares), total - sum((share.spend for share in shares), Split()))

    async def entries(self, since: date, until: date, after: int) -> dict[int, LedgerEntry]:
        """A page of them, by id."""
        sql = "SELECT * FROM ledger WHERE id > ? AND day BETWEEN ? AND ? ORDER BY id LIMIT ?"
        rows = await self._rows(sql, (after, str(since), str(until), PAGE))
        return {row[0]: _entry(*row[1:]) for row in rows}

    async def _named(self, kind: str, since: date, until: date) -> dict[str, Split]:
        sql = (
            f"SELECT name, payer, {_SUMMED} FROM daily_spend "
            "WHERE kind = ? AND day BETWEEN ? AND ? GROUP BY name, payer"
        )
        return _splits(await self._rows(sql, (kind, str(since), str(until))))

    async def _tasks(self, since: date, until: date, limit: int) -> list[Share]:
        days = {"since": str(since), "until": str(until)}
        ids = [task for (task,) in await self._rows(_DEAREST, {**days, "limit": limit})]
        spent = _splits(await self._rows(_OF_TASKS, {**days, "tasks": json.dumps(ids)}))
        sql = "SELECT task, title FROM task_spend WHERE task IN (SELECT value FROM json_each(?))"
        titles = {row[0]: row[1] for row in await self._rows(sql, (json.dumps(ids),))}
        return [Share(str(task), spent[task], titles[task] or "") for task in ids]


def _splits(rows: Iterable[Any]) -> dict[Any, Split]:
    by_payer: defaultdict[Any, dict[str, Spend]] = defaultdict(dict)
    for key, payer, *sums in rows:
        by_payer[key][payer] = Spend(Tokens(*sums[:4]), *sums[4:])
    return {key: Split(**spends) for key, spends in by_payer.items()}


def _entry(*row: Any) -> LedgerEntry:
    usage = Usage(Tokens(*row[14:18]), *row[18:])
    fields: Sequence[Any] = (*row[:5], date.fromisoformat(row[5]), usage, *row[6:12])
    return LedgerEntry(*fields, partial=bool(row[12]), assumed=row[13])  # type: ignore[misc]
