"""Totals under retry, crash, resume and pruning; the breakdowns; `qd cost`."""

import asyncio
import csv
import io
import os
import random
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from quarterdeck.engine.budget_tab import Tab
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.progress import new_task
from quarterdeck.model.cost import By
from quarterdeck.model.money import NANO, LedgerEntry, Split, Tokens, Usage
from quarterdeck.model.plan import PackagePlan, Plan, Prices, Request, Route
from quarterdeck.model.status import Status
from quarterdeck.model.task import Attempt
from quarterdeck.protocol import commands
from quarterdeck.protocol.cost_commands import GetCostReport, Prune
from quarterdeck.store.database import Database
from quarterdeck.store.rows import Confirmed
from quarterdeck.system.paths import Home

EVERY = get_args(By)
FIRST = date(2026, 1, 1)
ROUTE = Route("key", "claude", "/bin/key", model="known", prices=Prices(10**6, output=10**6))
PLAN = Plan(
    *(Request("Go", "/shop"), "Go", "/shop", "", "", "", None, (PackagePlan("main", "Go", ROUTE),)),
    *((), (), (), 2, 60, 60, "none", ""),
)

usages = st.builds(
    Usage,
    st.builds(Tokens, st.integers(1, 10**6), output=st.integers(0, 10**4)),
    st.none() | st.integers(0, 10**10),
    st.sampled_from(["known", None]),
    st.sampled_from(["api", "subscription"]),
)
reports = st.lists(st.tuples(st.sampled_from(["stream", "final"]), usages), max_size=3)
turns = st.tuples(st.booleans(), reports, st.sampled_from(["end", "crash", "two crashes"]))


async def whole_report(database, since=date.min, until=date.max, limit=100):
    total = await database.ledger.total(since, until)
    by = {by: await database.ledger.breakdown(by, since, until, limit, total) for by in EVERY}
    return total, by


@settings(max_examples=30)
@given(st.lists(turns | st.just("prune"), max_size=6))
def test_totals_are_invariant_under_retry_crash_resume_and_pruning(history):
    """The route's prices make a token a nano-dollar. A crash leaves the engine only its disk."""

    async def play(home):
        engine, task_id, nano, unknown = await Engine.start(home), None, 0, 0
        for step in history:
            state = engine.state
            if step == "prune":
                before = await whole_report(state.database)
                assert bool(await engine.pruner.prune(0)) == bool(task_id)
                assert await whole_report(state.database) == before
                task_id = None
                continue
            retry, reported, ending = step
            if not (retry and task_id):
                task_id = state.last_task_id + 1
                state.save(new_task(task_id, PLAN), Confirmed(task_id, PLAN))
            run = await engine.open(task_id, {})
            number = run.task.packages[0].attempts + 1
            attempt = Attempt(task_id, "main", number, "key", 0)
            run.update_package("main", attempt, status=Status.RUNNING, attempts=number)
            tab = Tab(run, "main", stop=lambda: None)
            for kind, usage in reported:
                attempt = (tab.seen if kind == "stream" else tab.reported)(attempt, (usage,))
            last = len(reported) - 1
            counted = [u for at, (kind, u) in enumerate(reported) if kind == "final" or at == last]
            nano += sum(u.tokens.total if u.nano is None else u.nano for u in counted)
            unknown += not reported
            if ending == "end":
                attempt = replace(tab.close(attempt), ended_at=1)
                run.update(attempt, status=Status.FAILED, ended_at=1)
            for _ in range({"end": 0, "crash": 1, "two crashes": 2}[ending]):
                await engine.close()  # it knows of no job, so it settles nothing
                engine = await Engine.start(home)
            await engine.state.database.flushed()
            total, by = await whole_report(engine.state.database)
            assert (total.all.nano, total.all.unpriced) == (nano, unknown)
            assert total == engine.state.feed.cost().ever
            assert total.money == engine.state.totals.money("")
            assert all(sum((s.spend for s in b.shares), Split()) == total for b in by.values())
            [share] = (share for share in by["task"].shares if share.name == str(task_id))
            task = await engine.state.find(task_id)
            assert (task.spend, task.charged) == (share.spend.all, share.spend.money.charged)
        await engine.close()

    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(Home(folder)))


@pytest.mark.parametrize("seed", range(2))
def test_the_same_holds_for_a_real_daemon_that_is_killed(world, configure, seed):
    choose, spent = random.Random(seed), 0
    for fate in choose.sample(["crash", "cancel", "finish"], 3):
        tokens = choose.randrange(1, 10**5)
        text = f"use claude-opus-4-8 {tokens} 0\n" + "hang" * (fate != "finish")
        task, spent = world.submit(text, agent="key"), spent + tokens * 5000
        if fate != "finish":
            world.until_logged(task, "hanging")
            world.call(commands.Prioritise(task.id, 0))  # a write behind the usage
            world.kill_daemon() if fate == "crash" else world.call(commands.Cancel(task.id))
            assert world.call(commands.GetCost()).total.nano == spent
            world.call(commands.Retry(task.id))
            spent += NANO // 4
        world.wait(task)
        assert world.call(commands.Land(task.id)).landed
    before = world.call(GetCostReport(by=EVERY))
    assert (before.total.api.nano, before.total.api.partial, before.landed) == (spent, 2, 3)
    assert world.call(Prune(0)) == [1, 2, 3]
    world.kill_daemon()
    assert world.call(GetCostReport(by=EVERY)) == before


entries = st.tuples(st.integers(1, 6), st.integers(0, 5), usages)


@settings(max_examples=30)
@given(st.lists(entries, max_size=20), st.integers(0, 5), st.integers(0, 5), st.integers(1, 4))
def test_any_range_and_limit_agrees_with_the_entries(rows, start, length, limit):
    booked = [
        LedgerEntry(task, "main", 1, at, 0, FIRST + timedelta(day), usage, f"/{task % 2}", *"arl")
        for at, (task, day, usage) in enumerate(rows)
    ]
    since, until = FIRST + timedelta(start), FIRST + timedelta(start + length)

    async def read(path):
        database = await Database.open(path)
        await database.write(booked)
        found = await whole_report(database, since, until, limit)
        listed = await database.ledger.entries(since, until, 0)
        await database.close()
        return *found, list(listed.values())

    with tempfile.TemporaryDirectory() as folder:
        total, by, listed = asyncio.run(read(Path(folder, "db")))
    assert listed == [entry for entry in booked if since <= entry.day <= until]
    assert total == sum((entry.split for entry in listed), Split())
    assert all(sum((s.spend for s in each.whole), Split()) == total for each in by.values())
    tasks = Counter()
    for entry in listed:
        tasks[entry.task] += entry.usage.nano or 0
    dearest = sorted(((nano, task) for task, nano in tasks.items()), reverse=True)[:limit]
    assert [(share.spend.all.nano, int(share.name)) for share in by["task"].shares] == dearest


@pytest.mark.parametrize(
    "sql",
    [
        "UPDATE ledger SET nano = 0",
        "DELETE FROM ledger",
        "REPLACE INTO ledger SELECT * FROM ledger",
    ],
)
async def test_the_ledger_is_append_only(tmp_path, sql):
    database = await Database.open(tmp_path / "db")
    await database.write([LedgerEntry(1, "main", 1, 0, 0, FIRST, Usage(nano=5), *"parl")])
    await database.close()
    with closing(sqlite3.connect(tmp_path / "db")) as raw, pytest.raises(sqlite3.Error) as refusal:
        raw.execute(sql)
    assert "append-only" in str(refusal.value)


def test_cost_has_ranges_breakdowns_and_csv_that_runs_no_formula(world, configure):
    configure('[routes.big]\nagent = "key"\nmodel = "claude-opus-4-8"')
    world.run("=1+1, twice\nuse claude-opus-4-8 200000 0\nuse @SUM(A1) 5 5", agent="big")
    world.run("cost 2", agent="plan")
    world.call(commands.Land(1))
    cost = world.qd_json("cost")
    assert (cost["api_usd"], cost["subscription_usd"], cost["unpriced"]) == (1, 2, 1)
    assert (cost["landed"], cost["per_landed_task"]["api_usd"]) == (1, 1)
    assert [share["name"] for share in cost["by"]["agent"]] == ["plan", "key"]
    text = world.qd("cost").stdout
    assert "$1.00+?" in text and "vendor's bill decides" in text
    known, unknown, own = csv.DictReader(io.StringIO(world.qd("cost", "--csv").stdout))
    assert (known["route"], known["usd"], known["source"]) == ("big", "1.000000000", "catalogue")
    assert known["requested_model"] == known["recommended_model"] == "claude-opus-4-8"
    assert (unknown["reported_model"], unknown["usd"]) == ("'@SUM(A1)", "")
    assert (own["source"], own["payer"]) == ("agent", "subscription")
    tasks = list(csv.DictReader(io.StringIO(world.qd("cost", "--csv", "--by", "task").stdout)))
    assert tasks[1]["title"].startswith("'=1+1, twice")
    earlier = world.qd_json("cost", "--until", "2020-01-01")
    assert (earlier["api_usd"], earlier["landed"], earlier["by"]["task"]) == (0, 0, [])
    world.call(commands.Undo(1))
    assert world.qd_json("cost")["per_landed_task"] is None
    for bad in (["--since", "May"], ["--since", "2026-02-02", "--until", "2026-02-01"], ["--csv"]):
        world.qd_json("cost", *bad, code=2)


def test_pruning_keeps_unlanded_work_and_never_reuses_an_id(world):
    world.commit({"notes.txt": "Notes\n"})
    needed = world.run("$ touch a")
    unlanded = world.run("$ touch b", after=(needed.id,))
    failed = world.run("$ touch c", checks=("false",), rounds=0)
    old = world.run("$ touch d\nSee @notes.txt")
    for task in (needed, old):
        assert world.call(commands.Land(task.id)).landed
    world.call(commands.Reclaim((unlanded.id, failed.id)))
    assert world.qd_json("prune", "--older-than", 1)["pruned"] == []
    assert world.qd_json("prune", "--older-than", 0, "--dry-run")["pruned"] == [old.id]
    assert world.qd_json("prune", "--older-than", 0)["pruned"] == [old.id]
    assert world.qd_json("show", old.id, code=2)["error"] == "unknown_task"
    assert sorted(os.listdir(world.home.folder("logs"))) == ["1.jsonl", "2.jsonl", "3.jsonl"]
    assert os.listdir(world.home.folder("attachments")) == []
    world.kill_daemon()
    with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as raw:
        assert not [line for line in raw.iterdump() if "notes.txt" in line and "spend" not in line]
    assert world.run("$ touch e").id == old.id + 1
    assert world.call(commands.Land(unlanded.id)).landed
    world.qd_json("prune", "--older-than", "nan", code=2)


def test_the_retention_setting_prunes_by_itself(world):
    world.call(commands.Land(world.run("$ touch a").id))
    world.close()
    with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as raw, raw:
        raw.execute("UPDATE tasks SET record = json_set(record, '$.ended_at', 1000.0)")
    world.configure("keep_history_days = 30")
    with closing(world.client.stream(commands.Subscribe())) as updates:
        update = next(each for each in updates if each.snapshot and not each.tasks)
    assert (update.cost.total.unpriced, world.qd_json("list")) == (1, [])
