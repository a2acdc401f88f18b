"""A home with a long history, made without running anything."""

import asyncio
import time
from datetime import date
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.engine.progress import new_task
from quarterdeck.model.money import LedgerEntry, Spend, Tokens, Usage
from quarterdeck.model.plan import PackagePlan, Plan, Request, Route
from quarterdeck.model.status import Status
from quarterdeck.model.task import CheckResult
from quarterdeck.store.database import Database
from quarterdeck.store.rows import Confirmed


def seed_tasks(home, count, booked=True):
    """Store `count` finished tasks, each with a ledger entry. Call it before the daemon starts."""
    home.folder("logs")
    asyncio.run(_seed(Path(home.state, "quarterdeck.db"), count, booked))


async def _seed(path, count, booked):
    database = await Database.open(path)
    records = (record for number in range(1, count + 1) for record in _records(number))
    await database.write(each for each in records if booked or not isinstance(each, LedgerEntry))
    await database.close()


def _records(number):
    title, when = f"Tidy module {number} and add its tests", time.time() - 86400 + number / 100
    package = PackagePlan("main", title, Route("claude", "claude", "/usr/bin/claude"))
    plan = Plan(
        *(Request(title, "/srv/shop"), title, "/srv/shop", "/srv/shop/.git", "", "0" * 40, "main"),
        *((package,), (), (), (), 2, 7200, 1200, "bubblewrap", "edits"),
    )
    usage = Usage(Tokens(400, 4000, 40, 80), 4_200_000, "model", "api")
    task = new_task(number, plan)
    done = replace(task.packages[0], status=Status.SUCCEEDED, attempts=1, spend=Spend.of(usage))
    yield replace(
        task.with_package(done),
        status=Status.SUCCEEDED,
        message="1 check passed",
        checked=True,
        checks=(CheckResult("pytest", "pass", command="pytest -q", detail="exit 0"),),
        changed_files=(f"src/module_{number}.py",),
        branch=f"qd/{number}-tidy-module",
    )
    yield Confirmed(number, plan)
    day = date.fromtimestamp(when)
    yield LedgerEntry(number, "main", 1, 0, when, day, usage, "/srv/shop", *["claude"] * 3)
