"""kill -9, and what the next daemon makes of it."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from quarterdeck.model.status import Status
from quarterdeck.model.task import Landing
from quarterdeck.protocol import commands, wire
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.review_commands import ReadDiff
from tests.support.gate import Gate


def database(world):
    return closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"), isolation_level=None))


@pytest.mark.parametrize("native", [True, False], ids=["native", "sandboxed"])
def test_leftovers_are_reaped_work_is_kept_and_the_queue_goes_on(world, gate, request, native):
    if not native:
        request.getfixturevalue("sandboxed")
    world.configure("concurrency = 1")
    stray = Gate(world.root, "stray")
    script = f"$ test -f draft || {{ echo a > draft; (setsid {stray.command} &); {gate.command}; }}"
    running, queued = world.submit(script), world.submit("$ touch other")
    gate.reached(), stray.reached()
    world.kill_daemon()

    assert world.wait(queued).status == "succeeded"
    assert (gate.waiting(), stray.waiting()) == ([], [])
    running = world.wait(running)
    assert (running.status, running.spend.unpriced) == ("interrupted", 1)
    assert "+a" in "".join(world.client.stream(ReadDiff(running.id)))
    running = world.wait(world.call(commands.Retry(running.id)))
    assert (running.status, running.changed_files) == ("succeeded", ("draft",))
    attempts = world.call(commands.GetReport(running.id)).attempts
    assert [attempt.status for attempt in attempts] == ["interrupted", "succeeded"]
    world.kill_daemon()
    assert world.call(commands.GetCost()).total.unpriced == 3


def test_interrupted_checks_run_again_without_the_agent_or_their_litter(world, gate):
    check = f"sh -c 'touch litter; test ! -f notes -o -f {world.root}/again || {gate.command}'"
    task = world.submit("$ echo once >> notes", checks=(check,))
    gate.reached()
    world.kill_daemon()
    (world.root / "again").touch()
    task = world.wait(world.call(commands.Retry(task.id)))
    assert (task.changed_files, world.git("show", f"{task.branch}:notes")) == (("notes",), "once")


def test_a_retry_survives_the_loss_of_the_worktree(world):
    check = "sh -c 'test $(wc -l < notes) = 2'"
    task = world.run("$ echo line >> notes", checks=(check,), rounds=0)
    shutil.rmtree(task.packages[0].workspace)
    assert world.wait(world.call(commands.Retry(task.id))).status == "succeeded"


def test_stopping_the_daemon_interrupts_in_good_order(world, gate):
    task = world.submit(f"$ {gate.command}")
    gate.reached()
    world.close()
    assert not gate.waiting()
    assert world.wait(task).status == "interrupted"


@pytest.mark.parametrize("moved", [True, False])
def test_a_landing_cut_short_is_reconciled_against_git(world, moved):
    task = world.run("$ touch new")
    world.close()
    journal = Landing("main", task.result, task.base)
    task = msgspec.structs.replace(task, status=Status.VERIFYING, land_into="main", landing=journal)
    with database(world) as connection:
        record = msgspec.json.encode(task).decode()
        connection.execute("UPDATE tasks SET ended = 0, record = ?", (record,))
    if moved:
        world.git("merge", "--ff-only", task.result)
    task = world.wait(task)
    assert (task.status, task.landed) == ("succeeded", moved)
    assert len(world.call(commands.ListApprovals())) == (0 if moved else 1)


def test_a_crash_in_mid_fast_forward_is_waited_out(world, gate):
    world.commit({".gitattributes": "new filter=slow"})
    task = world.run("$ echo text > new")
    world.git("config", "filter.slow.smudge", f"{gate.command}; cat")
    with closing(connect(world.home, commands.Role.OPERATOR, world.env)) as link:
        link.sendall(wire.ask("land", commands.Land(task.id)))
        gate.reached()
        world.kill_daemon()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(world.wait, task)
        gate.open()
        assert waiting.result().landed
    assert world.git("status", "-s") == ""


def test_a_task_whose_key_went_with_the_daemon_waits_for_it(world):
    world.configure(
        "[agents.keyed]\nprotocol = 'command'\nenv = ['TOOL_KEY']\n"
        "argv = ['sh', '-c', 'echo $TOOL_KEY > used']"
    )
    world.env["TOOL_KEY"] = "first"
    world.call(commands.SetPaused(True))
    task = world.submit("Use the key", agent="keyed")
    world.kill_daemon()
    del world.env["TOOL_KEY"]
    world.call(commands.SetPaused(False))
    task = world.wait(task)
    assert (task.status, task.reason) == ("needs_user", "login_required")
    assert [approval.kind for approval in world.call(commands.ListApprovals())] == ["login"]
    world.env["TOOL_KEY"] = "second"
    task = world.until(task, lambda task: task.status.ended)
    assert world.git("show", f"{task.branch}:used") == "second"


def test_cancel_stops_the_agent_while_the_database_is_locked(world, gate):
    task = world.submit(f"$ {gate.command}")
    gate.reached()
    agents = gate.waiting()
    with database(world) as connection, ThreadPoolExecutor() as pool:
        connection.execute("BEGIN IMMEDIATE")
        cancelling = pool.submit(world.call, commands.Cancel(task.id))
        gate.abandoned()
        assert agents and not cancelling.done()
        assert world.call(commands.GetTask(task.id)).status == "running"
        connection.execute("ROLLBACK")
        assert cancelling.result().status == "cancelled"
    world.kill_daemon()
    assert world.wait(task).status == "cancelled"


def test_a_record_that_cannot_be_read_is_reported_and_leaves_no_daemon_behind(world):
    world.run("$ touch a")
    world.close()
    with closing(sqlite3.connect(Path(world.home.state, "quarterdeck.db"))) as database:
        database.execute("UPDATE tasks SET record = '{}'")
        database.commit()
    for _ in range(2):
        done = world.qd("list")
        assert done.returncode == 4 and "is damaged" in done.stderr
