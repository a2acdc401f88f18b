"""The daemon's door: election, roles, command ids, subscriptions and bad frames."""

import asyncio
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.daemon.dispatch import HANDLERS
from quarterdeck.engine.feed import MAX_BACKLOG, Feed
from quarterdeck.engine.ledger import Totals
from quarterdeck.model.errors import Refused, Unreachable
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, connect, wire
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.commands import Role
from tests.support.world import QD


def pid(world):
    return world.call(commands.GetStatus()).pid


def test_clients_that_start_together_get_one_daemon(world):
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: pid(world), range(4)))) == 1


def test_state_and_socket_are_private(world):
    world.run("$ touch new; echo said")
    state = Path(world.home.state)
    private = [state, state / "quarterdeck.db", state / "logs/1.jsonl"]
    for path in [*private, Path(world.home.socket).parent]:
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_deleted_socket_is_made_again_by_the_same_daemon(world):
    before = pid(world)
    os.unlink(world.home.socket)
    assert pid(world) == before


def test_a_home_that_was_deleted_starts_afresh(world):
    world.run("$ touch new")
    shutil.rmtree(world.home.data)
    assert world.call(commands.ListTasks()) == []


def test_a_repeated_command_id_does_nothing_twice_even_after_a_crash(world):
    world.call(commands.SetPaused(True))
    submit = commands.Submit(world.plan("$ touch new"))
    with ThreadPoolExecutor(3) as pool:
        assert {t.id for t in pool.map(lambda _: world.client.call(submit, "same"), "abc")} == {1}
    world.client.call(commands.Cancel(1), "cancel")
    world.call(commands.Retry(1))
    world.kill_daemon()
    assert world.client.call(submit, "same").id == 1
    assert world.client.call(commands.Cancel(1), "cancel").status == "cancelled"
    assert [task.status for task in world.call(commands.ListTasks())] == ["queued"]


def test_the_plan_is_checked_again_on_confirming(world):
    plan = world.plan("$ touch new")
    world.commit({"unrelated": ""})
    assert world.wait(world.call(commands.Submit(plan))).base == world.git("rev-parse", "HEAD")
    world.commit({"quarterdeck.toml": "setup = ['touch surprise']"})
    with pytest.raises(Refused) as refusal:
        world.call(commands.Submit(plan))
    assert refusal.value.code == "plan_changed"


def test_every_declared_command_has_a_handler():
    declared = {kind for base in (commands.Call, commands.Stream) for kind in base.__subclasses__()}
    assert declared == {kind for kind, _ in HANDLERS.values()}


def test_only_an_operator_approves_lands_or_lowers_the_sandbox(world):
    task = world.run("$ touch new")
    orchestrator = BlockingClient(world.home, Role.ORCHESTRATOR, world.env)
    assert orchestrator.call(commands.GetTask(task.id)).id == task.id
    assert orchestrator.call(commands.Submit(world.plan("$ touch new"))).reason == "unconfirmed"
    for command in (commands.Land(task.id), commands.Answer(1, True), commands.Shutdown()):
        with pytest.raises(Refused) as refusal:
            orchestrator.call(command)
        assert refusal.value.code == "forbidden"


def test_an_unsandboxed_agent_is_no_operator(world):
    landable = world.run("$ touch new")
    qd = f"QUARTERDECK_HOME={world.home.root} {QD}"
    task = world.run(f"$ {qd} land {landable.id} 2> said || true")
    assert "`worker` may not use Land" in world.git("show", f"{task.branch}:said")
    assert not world.wait(landable).landed


def test_another_version_replaces_an_idle_daemon_and_leaves_a_busy_one(world, gate, monkeypatch):
    task = world.submit(f"$ touch new; {gate.command}")
    gate.reached()
    before = pid(world)
    with monkeypatch.context() as patch:
        patch.setattr(connect, "__version__", "99")
        with pytest.raises(Unreachable, match=r"is 99.*busy"):
            world.call(commands.ListTasks())
        assert pid(world) == before
    gate.open()
    world.wait(task)
    versions = iter(["99", "99"])
    hello = wire.Hello
    monkeypatch.setattr(wire, "Hello", lambda ours, *rest: hello(next(versions, ours), *rest))
    assert len(world.call(commands.ListTasks())) == 1
    assert pid(world) != before


@pytest.mark.parametrize("junk", [b"\xff\xff\xff\xff", b"\x00\x00\x00\x02\xc1\xc1"])
def test_a_bad_frame_costs_only_its_connection(world, junk):
    before = pid(world)
    with closing(connect.connect(world.home, Role.OPERATOR, world.env)) as link:
        link.sendall(junk)
        assert link.recv(100) == b""
    assert pid(world) == before


def test_a_stalled_subscriber_slows_nothing_and_then_gets_the_latest(world):
    with closing(world.client.stream(commands.Subscribe())) as updates:
        snapshot = next(updates)
        tasks = [world.run(f"$ touch new{n}") for n in range(3)]
        update = next(updates)
    assert snapshot.snapshot and update.sequence > snapshot.sequence
    assert (list(update.tasks), update.cost.total.unpriced) == (tasks, 3)


def test_a_subscriber_far_behind_holds_no_backlog():
    feed = Feed(Totals({}))
    with feed.watch() as watcher:
        for number in range(MAX_BACKLOG + 1):
            feed.publish([Task(number, "", "", 0, ())])
        assert watcher.overflowed and not watcher.tasks


async def test_a_waiting_client_outlives_a_crash_but_does_not_undo_a_stop(world, gate):
    client = Client(world.home, env=world.env)
    task = world.submit(f"$ {gate.command}")
    gate.reached()
    waiting = asyncio.create_task(client.call(commands.Wait((task.id,))))
    await client.call(commands.Ping())
    world.kill_daemon()
    assert (await waiting)[0].status == "interrupted"
    world.call(commands.SetPaused(True))
    waiting = asyncio.create_task(client.call(commands.Wait((world.submit("$ true").id,))))
    await client.call(commands.Ping())
    await client.call(commands.Ping())  # the first may have overtaken the wait
    world.close()
    with pytest.raises(Unreachable, match="was stopped"):
        await waiting
    client.close()


@given(st.lists(st.binary(max_size=40), max_size=8), st.integers(1, 50))
def test_frames_survive_any_cutting(bodies, size):
    data, frames = b"".join(len(body).to_bytes(4) + body for body in bodies), wire.Frames()
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    assert [body for chunk in chunks for body in frames.feed(chunk)] == bodies
