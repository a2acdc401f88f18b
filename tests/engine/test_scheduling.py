"""What starts when: slots, priority, pausing, dependencies, limits and cancelling."""

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from quarterdeck.protocol.review_commands import ReadDiff
from tests.support.gate import Gate


def status(world, task):
    return world.call(commands.GetTask(task.id)).status


def test_slots_are_filled_by_priority_then_age(world, gate):
    world.configure("concurrency = 1")
    order = world.root / "order"
    blocker = world.submit(f"$ touch x; {gate.command}")
    gate.reached()
    tasks = [
        world.submit(f"$ touch x; echo {name} >> {order}", priority=priority)
        for name, priority in [("a", 0), ("b", 5), ("c", 0), ("d", 0)]
    ]
    world.call(commands.Prioritise(tasks[3].id, 9))
    assert [status(world, task) for task in tasks] == ["queued"] * 4
    gate.open()
    world.call(commands.Wait(tuple(task.id for task in [blocker, *tasks])))
    assert order.read_text().split() == ["d", "b", "a", "c"]


def test_pausing_holds_the_queue_across_a_restart_while_running_work_goes_on(world, gate):
    running = world.submit(f"$ touch x; {gate.command}")
    gate.reached()
    world.call(commands.SetPaused(True))
    held = world.submit("$ touch y")
    gate.open()
    assert world.wait(running).status == "succeeded"
    world.kill_daemon()
    assert world.call(commands.GetStatus()).paused and status(world, held) == "queued"
    world.call(commands.SetPaused(False))
    assert world.wait(held).status == "succeeded"


def test_sixteen_tasks_start_at_once(world):
    world.configure("concurrency = 16")
    world.call(commands.SetPaused(True))
    ids = tuple(world.submit(f"$ touch file{n}").id for n in range(16))
    world.call(commands.SetPaused(False))
    assert {task.status for task in world.call(commands.Wait(ids))} == {"succeeded"}
    assert len(world.git("branch", "--list", "qd/*").splitlines()) == 16


def test_after_starts_from_the_earlier_tasks_work_and_lands_only_after_it(world):
    first = world.submit("$ echo one > notes")
    second = world.submit("$ sed -i s/one/two/ notes", after=(first.id,))
    third = world.run("$ cp notes copy", after=(second.id,))
    assert (third.changed_files, world.git("show", f"{third.branch}:copy")) == (("copy",), "two")
    assert "Land that first" in world.call(commands.Land(second.id)).message
    assert all(world.call(commands.Land(task.id)).landed for task in (first, second, third))
    assert (world.project / "notes").read_text() == "two\n"


def test_a_failed_predecessor_blocks_by_name_until_it_is_retried(world):
    first = world.submit(f"$ touch x; test -f {world.root}/mended")
    second = world.submit("$ cp x y", after=(first.id,))
    third = world.run("$ cp y z", after=(second.id,))
    assert (third.status, third.reason, third.started_at) == ("needs_user", "blocked", None)
    assert "task 1 (failed)" in world.wait(second).message
    (world.root / "mended").touch()
    world.call(commands.Retry(first.id))
    assert world.until(third, lambda task: task.status.ended).status == "succeeded"


@pytest.mark.parametrize("native", [True, False], ids=["native", "sandboxed"])
def test_cancel_ends_the_whole_tree_and_keeps_the_work(world, request, native):
    if not native:
        request.getfixturevalue("sandboxed")
    gates = [Gate(world.root, name) for name in ("detached", "scrubbed", "stubborn")]
    task = world.submit(
        f"$ echo draft > new; (setsid {gates[0].command} &); (env -i {gates[1].command} &)\n"
        f"$ trap '' TERM; {gates[2].command}"
    )
    for gate in gates:
        gate.reached()
    task = world.call(commands.Cancel(task.id))
    assert (task.status, task.reason) == ("cancelled", None)
    assert [gate.waiting() for gate in gates] == [[], [], []]
    assert "+draft" in "".join(world.client.stream(ReadDiff(task.id)))
    with pytest.raises(Refused, match="already ended"):
        world.call(commands.Cancel(task.id))


def test_what_an_agent_leaves_running_is_stopped_before_the_checks(world, gate):
    task = world.run(f"$ touch new; (setsid {gate.command} &)")
    assert task.status == "succeeded" and not gate.waiting()


def test_a_queued_task_can_be_cancelled_and_retried(world):
    world.call(commands.SetPaused(True))
    task = world.call(commands.Cancel(world.submit("$ touch x").id))
    assert (task.status, task.packages[0].attempts) == ("cancelled", 0)
    world.call(commands.SetPaused(False))
    assert world.wait(world.call(commands.Retry(task.id))).status == "succeeded"


def test_time_limits_stop_the_agent_and_name_themselves(world, gate):
    task = world.run(f"$ {gate.command}", timeout=0.5)
    assert (task.status, task.reason, gate.waiting()) == ("failed", "task_timeout", [])
    world.configure("idle_timeout = 0.3")
    task = world.run(f"$ {gate.command}")
    assert (task.status, task.reason, gate.waiting()) == ("failed", "idle_timeout", [])
