"""The database, its migrations, the ledger's sums and the logs."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from datetime import date
from pathlib import Path

import aiosqlite
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from quarterdeck.engine import ledger
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import Spend, Tokens, Usage
from quarterdeck.model.plan import Route
from quarterdeck.model.task import Attempt, Package, Task
from quarterdeck.store import logs
from quarterdeck.store.database import Database
from quarterdeck.store.schema import MIGRATIONS, migrate

TASK = Task(1, "Title", "/shop", 0, (Package("main", "claude"),))
ATTEMPT = Attempt(1, "main", 1, "claude", 0)
ROUTE = Route("claude", "claude", "/bin/claude")

usages = st.builds(
    Usage,
    st.builds(Tokens, *[st.integers(0, 10**7)] * 4),
    st.none() | st.integers(0, 10**12),
    payer=st.sampled_from(["api", "subscription"]),
)


def query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


async def test_a_migration_backs_up_first_and_a_failed_one_changes_nothing(tmp_path):
    path, ours = tmp_path / "db", len(MIGRATIONS)
    database = await Database.open(path)
    await database.write([TASK])
    await database.close()
    async with aiosqlite.connect(path, isolation_level=None) as connection:
        with pytest.raises(sqlite3.Error):
            await migrate(connection, path, [*MIGRATIONS, "DELETE FROM tasks; NONSENSE"])
        assert query(path, "SELECT count(*) FROM tasks") == [(1,)]
        await migrate(connection, path, [*MIGRATIONS, "UPDATE tasks SET id = 2"])
    assert query(path, "PRAGMA user_version") == [(ours + 1,)]
    assert query(tmp_path / f"db.schema-{ours}", "SELECT id FROM tasks") == [(1,)]
    with pytest.raises(QuarterdeckError, match="newer Quarterdeck"):
        await Database.open(path)


def test_a_damaged_database_is_reported_and_kept(world):
    path = Path(world.home.folder("logs")).with_name("quarterdeck.db")
    path.write_bytes(b"not a database" * 100)
    done = world.qd("list")
    assert (done.returncode, "Traceback" in done.stderr) == (4, False)
    assert str(path) in done.stderr and path.read_bytes() == b"not a database" * 100


async def test_an_entry_cannot_be_booked_twice_and_its_transaction_goes_with_it(tmp_path):
    database = await Database.open(tmp_path / "db")
    task, _, entries = ledger.book(TASK, ATTEMPT, ROUTE, [Usage(nano=5)])
    await database.write([task, *entries])
    with pytest.raises(QuarterdeckError):
        await database.write([replace(task, title="Changed"), *entries])
    assert await database.task(1) == task
    assert [day.all for day in (await database.ledger.days()).values()] == [Spend(nano=5)]
    await database.close()


@settings(max_examples=25)
@given(st.lists(st.lists(usages, max_size=3), max_size=5))
def test_the_task_the_live_totals_and_the_stored_totals_agree(reports):
    async def book_all(path):
        database, live = await Database.open(path), ledger.Totals({})
        task, attempt = TASK, ATTEMPT
        for report in reports:
            task, attempt, entries = ledger.book(task, attempt, ROUTE, report)
            database.write([task, attempt, *entries])
            for entry in entries:
                live.add(entry)
        await database.flushed()
        stored = ledger.Totals(await database.ledger.days())
        await database.close()
        return task, live.summary(date.today()), stored.summary(date.today())

    with tempfile.TemporaryDirectory() as folder:
        task, live, stored = asyncio.run(book_all(Path(folder, "db")))
    amounts = [usage.nano for report in reports for usage in report]
    assert live == stored and live.total == task.spend == sum((d.all for d in live.days), Spend())
    assert task.spend.nano == sum(filter(None, amounts))
    assert (task.spend.usd is None) == (None in amounts)


async def test_a_log_pages_without_loss_and_holds_no_escape(tmp_path):
    store = logs.Logs(tmp_path, lambda task: None)
    words = [f"wörd{n}\x1b[31m\x07 " for n in range(60_000)]
    for start in range(0, len(words), 100):
        store.add(1, "main", "text", "".join(words[start : start + 100]))
    text, start, pages = "", 0, 0
    while (page := store.read(1, start)).entries:
        text, start, pages = text + "".join(e.text for e in page.entries), page.end, pages + 1
    assert pages > 1 and text.split() == [f"wörd{n}" for n in range(60_000)]
    tail = store.read(1, -50_000)
    assert tail.start > 0 and text.endswith("".join(entry.text for entry in tail.entries))


async def test_a_full_log_says_so_and_keeps_only_our_own_lines(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 100)
    store = logs.Logs(tmp_path, lambda task: None)
    for kind in ("text", "text", "pass"):
        store.add(1, "main", kind, "x" * 200)
        store.flush()
    assert [entry.kind for entry in store.read(1, 0).entries] == ["text", "note", "pass"]
