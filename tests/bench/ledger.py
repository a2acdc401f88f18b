"""The ledger's views and the search of the history, over two years of heavy use."""

import random
import sqlite3
import statistics
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from quarterdeck.model.money import LedgerEntry, Tokens, Usage
from quarterdeck.model.search import Filter
from quarterdeck.protocol.cost_commands import GetCostReport
from quarterdeck.protocol.queue_commands import FindTasks
from quarterdeck.store.ledger import appending
from tests.bench.engine import fresh_world, verdict
from tests.bench.seed import seed_tasks

TASKS, ROWS, DAYS, SAMPLES = 100_000, 1_000_000, 730, 5
SHOWN = ("project", "agent", "model", "task")
SEARCHES = (
    *map(Filter, ("t", "1", "module", "tidy module tests", "src/module_77.py", "登录", "absent")),
    Filter("tidy", states=("failed",)),
    Filter("add its 9", ("succeeded",), ("claude",), ("/srv",)),
    Filter(agents=("claude",)),
)


def rows():
    today = date.today()
    ranges = [(None, None), (today - timedelta(29), None), (today, None)]
    ranges += [(today - timedelta(600), today - timedelta(100)), (None, date(2001, 1, 1))]
    views = [GetCostReport(*days, by) for days in ranges for by in (SHOWN, ("day",), ("route",))]
    searches = [FindTasks(wanted, 200) for wanted in SEARCHES]
    with fresh_world() as world:
        seed_tasks(world.home, TASKS, booked=False)
        with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as raw, raw:
            sql, _ = appending(next(_entries(today)))
            raw.executemany(sql, (appending(entry)[1] for entry in _entries(today)))
            raw.execute("INSERT INTO landed SELECT id, ? FROM tasks", (time.time(),))
        worst = max(statistics.median(_took(world, v) for _ in range(SAMPLES)) for v in views)
        slowest = max(statistics.median(_took(world, s) for _ in range(SAMPLES)) for s in searches)
    what = f"Slowest of {len(views)} cost views, {TASKS:,} tasks and {ROWS:,} rows"
    searched = f"Slowest of {len(searches)} searches, {TASKS:,} tasks"
    return [
        (name, f"{took * 1000:.0f} ms", "", verdict("100 ms", took <= 0.1))
        for name, took in ((what, worst), (searched, slowest))
    ]


def _took(world, view):
    started = time.perf_counter()
    world.call(view)
    return time.perf_counter() - started


def _entries(today):
    choose = random.Random(0)
    for task in range(1, TASKS + 1):
        day, project = today - timedelta((TASKS - task) * DAYS // TASKS), f"/srv/{task % 20}"
        for position in range(ROWS // TASKS):
            model, agent = f"model-{choose.randrange(12)}", f"agent-{choose.randrange(6)}"
            payer, nano = choose.choice(["api", "subscription"]), choose.randrange(10**9)
            usage = Usage(Tokens(400, 4000, 40, 80), nano, model, payer, "agent")
            day += timedelta(position == 5 and task % 10 == 0)  # some run past midnight
            yield LedgerEntry(task, "main", 1, position, 0, day, usage, project, *[agent] * 3)
