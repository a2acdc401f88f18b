"""A real engine in this process, on a clock that the test sets."""

import asyncio
import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest

from quarterdeck.engine.engine import Engine
from quarterdeck.engine.schedules import editing
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import When
from quarterdeck.model.status import Reason, Status

WORK = "$ echo $COLOUR > out.txt"
KEY = "k3y-of-the-shop-0192837465"


class Bench:
    def __init__(self, world):
        self.world, self.env = world, world.env | {"COLOUR": "teal"}
        self.configure()
        self.now = datetime.fromisoformat("2090-06-01T12:00Z").timestamp()

    def configure(self, text="", zone="UTC"):
        self.world.configure(f'timezone = "{zone}"\n{text}')

    async def start(self):
        self.engine = await Engine.start(self.world.home)
        self.table, self.state = self.engine.timetable, self.engine.state
        self.table.clock = lambda: self.now

    async def restart(self):
        await self.engine.close()
        await self.start()

    async def add(self, when, text=WORK, **options):
        request = Request(text, str(self.world.project), native=True, **options)
        plan = await self.engine.planner.plan(request, self.env)
        return (await editing.add(self.engine, [plan], When.typed(when), self.env, command()))[0]

    async def edit(self, when=None, paused=None):
        return await editing.edit(self.engine, 1, when, None, paused, self.env, command())

    async def at(self, text):
        """Set the clock, and give the number of tasks that there then are."""
        self.now = datetime.fromisoformat(f"2090-{text}Z").timestamp()
        await self.table.look()
        return self.state.last_task_id

    async def settled(self, task):
        return (await self.engine.wait((task,)))[0]

    async def until(self, task, condition):
        with self.state.feed.watch() as watcher:
            while not condition(await self.state.shown(task)):
                await watcher.woken()

    async def answer(self, allow):
        [item] = self.state.approvals.values()
        await self.engine.answer(item.id, allow, "", self.env, command())


def command():
    return os.urandom(8).hex()


@pytest.fixture
async def bench(world):
    bench = Bench(world)
    await bench.start()
    yield bench
    await bench.engine.close()


async def test_missed_runs_fire_once_in_the_stored_environment_from_the_newest_commit(bench, world):
    await bench.add("0 3 * * *")
    assert await bench.at("06-02T02:59") == 0
    await bench.restart()
    world.commit({"later.txt": "later\n"})
    assert await bench.at("06-09T10:00") == 1
    task = await bench.settled(1)
    assert world.git("show", f"{task.branch}:out.txt", f"{task.branch}:later.txt") == "teal\nlater"
    await bench.restart()
    assert await bench.at("06-10T02:59") == 1
    assert await bench.at("06-10T03:00") == 2


async def test_a_clock_that_goes_back_repeats_nothing_and_one_that_was_wrong_stalls_nothing(bench):
    await bench.add("0 3 * * *")
    assert await bench.at("06-02T03:00") == 1
    await bench.settled(1)
    assert [await bench.at("06-02T02:00"), await bench.at("06-02T03:00")] == [1, 1]
    assert await bench.at("12-25T12:00") == 2
    await bench.settled(2)
    assert [await bench.at("06-02T12:00"), await bench.at("06-03T03:00")] == [2, 3]


async def test_a_run_waits_for_the_one_before_and_starts_when_that_ends(bench):
    await bench.engine.set_paused(True, command())
    await bench.add("* * * * *")
    assert [await bench.at("06-01T12:01"), await bench.at("06-01T12:09")] == [1, 1]
    assert bench.table.rows()[0].next == "after task 1"
    with pytest.raises(Refused, match="do not overlap"):
        await bench.table.run_now(1, command())
    with bench.state.feed.watch() as watcher:
        await bench.engine.set_paused(False, command())
        while 2 not in watcher.tasks:
            await watcher.woken()
    assert (await bench.settled(2)).started_at >= bench.state.tasks[1].ended_at
    assert await bench.at("06-01T12:09") == 2


async def test_a_firing_that_cannot_be_stored_stores_no_task_and_fires_after_a_restart(
    bench, world
):
    await bench.add("13:00")
    with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as database:
        refusal = "BEFORE INSERT ON schedules BEGIN SELECT RAISE(ABORT, 'no'); END"
        database.execute(f"CREATE TRIGGER refusal {refusal}")
        await bench.engine.set_paused(True, command())
        await bench.table.close()
        with pytest.raises(QuarterdeckError, match="Cannot save"):
            await bench.at("06-01T13:00")
        assert database.execute("SELECT count(*) FROM tasks").fetchall() == [(0,)]
        await bench.engine.close()  # or its writer may hold the lock
        database.execute("DROP TRIGGER refusal")
    await bench.start()
    assert await bench.at("06-01T13:01") == 1
    await bench.restart()
    await bench.engine.set_paused(False, command())  # no client has lent an environment
    assert (await bench.settled(1)).status is Status.SUCCEEDED
    assert await bench.at("06-02T13:01") == 1


async def test_a_task_that_got_no_slot_within_its_window_waits_for_the_next(bench):
    await bench.engine.set_paused(True, command())
    assert (await bench.add("off-peak")).when.text == "22:00-06:00"
    assert [await bench.at("06-02T07:00"), await bench.at("06-03T05:59")] == [0, 1]
    await bench.at("06-03T06:00")
    await bench.engine.set_paused(False, command())
    await bench.until(1, lambda task: "waits for the window" in task.message)
    await bench.at("06-03T22:00")
    bench.engine.settings_changed()
    assert (await bench.settled(1)).status is Status.SUCCEEDED


async def test_pausing_skips_runs_and_another_time_zone_moves_them(bench):
    await bench.add("0 3 * * *")
    await bench.edit(paused=True)
    assert await bench.at("06-05T12:00") == 0
    assert (await bench.edit(paused=False)).next.endswith("06-06 03:00")
    bench.configure(zone="Asia/Tokyo")
    await asyncio.sleep(0)  # settings are read once for each turn of the loop
    assert [await bench.at("06-05T12:01"), await bench.at("06-05T18:00")] == [0, 1]


async def test_a_changed_plan_waits_in_the_inbox_and_allowing_it_holds_for_later_runs(bench, world):
    await bench.add("0 3 * * *")
    ran = world.root / "ran"
    world.commit({"quarterdeck.toml": f'setup = ["touch {ran}"]\n'})
    await bench.at("06-02T03:00")
    assert (await bench.settled(1)).reason is Reason.UNCONFIRMED
    [item] = bench.state.approvals.values()
    assert "changed commands" in item.summary
    assert f"touch {ran}" in item.detail
    await bench.answer(False)
    await bench.until(1, lambda task: task.status is Status.CANCELLED)
    await bench.at("06-03T03:00")
    await bench.restart()
    assert (await bench.settled(2)).reason is Reason.UNCONFIRMED
    assert not ran.exists()
    await bench.answer(True)
    assert (await bench.settled(2)).status is Status.SUCCEEDED
    assert ran.exists()
    await bench.restart()
    await bench.at("06-04T03:00")
    assert (await bench.settled(3)).status is Status.SUCCEEDED


async def test_a_run_that_cannot_be_planned_is_reported_and_can_be_tried_again(bench, world):
    await bench.add("13:00")
    away = world.project.rename(world.root / "away")
    await bench.at("06-01T13:00")
    assert (await bench.settled(1)).status is Status.FAILED
    [item] = bench.state.approvals.values()
    assert "could not be planned" in item.summary
    assert str(world.project) in item.detail
    away.rename(world.project)
    await bench.answer(True)
    assert (await bench.settled(2)).status is Status.SUCCEEDED
    assert not bench.state.approvals


async def test_no_secret_is_stored_and_a_run_whose_key_was_lost_waits_for_a_client(bench, world):
    agent = 'protocol = "command"\nargv = ["sh", "-c", "echo ${#SHOP_KEY} > out.txt"]'
    bench.configure(f'[agents.keyed]\n{agent}\nenv = ["SHOP_KEY"]')
    bench.env |= {"SHOP_KEY": KEY, "DATABASE": f"postgres://shop:{KEY}@localhost/shop"}
    await bench.add("0 3 * * *", agent="keyed")
    await bench.at("06-02T03:00")
    assert (await bench.settled(1)).status is Status.SUCCEEDED
    await bench.restart()
    await bench.at("06-03T03:00")
    assert (await bench.settled(2)).reason is Reason.LOGIN_REQUIRED
    bench.table.lend({"SHOP_KEY": KEY})
    await bench.until(2, lambda task: task.status.ended)
    assert world.git("show", f"{bench.state.tasks[2].branch}:out.txt") == str(len(KEY))
    files = [each for each in Path(world.home.root).rglob("*") if each.is_file()]
    assert not [each for each in files if KEY.encode() in each.read_bytes()]


async def test_a_spent_budget_holds_a_run_in_the_inbox(bench):
    await bench.add("13:00")
    bench.configure("[budget]\ndaily_usd = 0")
    await bench.at("06-01T13:00")
    assert (await bench.settled(1)).reason is Reason.OVER_BUDGET
    with pytest.raises(Refused, match="--over-budget"):
        await bench.add("@daily", over_budget=True)
