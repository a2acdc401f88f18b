"""The order of the queue, and acting on several tasks at once."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.model.errors import Refused
from quarterdeck.model.order import lineup, moved
from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from quarterdeck.protocol.queue_commands import ListQueue
from tests.tui.scene import task

WAYS = st.sampled_from(["up", "down", "top", "bottom"])


@given(st.lists(st.integers(-1, 1), min_size=1), st.lists(st.tuples(st.integers(0), WAYS)))
def test_a_move_moves_one_task_as_in_a_list(priorities, moves):
    queue = {n: task(n, "", Status.QUEUED, priority=p) for n, p in enumerate(priorities, 1)}
    wanted = [each.id for each in lineup(queue)]
    for pick, way in moves:
        mover = wanted.pop(at := pick % len(wanted))
        to = {"up": max(at - 1, 0), "down": at + 1, "top": 0, "bottom": len(wanted)}[way]
        wanted.insert(to, mover)
        changed = moved(queue[mover], way, queue)
        assert all(t.priority == queue[t.id].priority for t in changed if t.id != mover)
        queue |= {each.id: each for each in changed}
        assert [each.id for each in lineup(queue)] == wanted


def test_a_task_that_waits_for_another_is_listed_last_whatever_its_priority():
    queue = {1: task(1, "", Status.QUEUED), 2: task(2, "", Status.QUEUED, after=(1,), priority=9)}
    assert [each.id for each in lineup(queue)] == [1, 2]
    with pytest.raises(Refused, match="after 1"):
        moved(queue[2], "top", queue)


async def test_tasks_start_in_the_order_shown_and_several_are_dealt_with_at_once(world, screen):
    world.configure(f'concurrency = 1\nnative_projects = ["{world.project}"]')
    world.call(commands.SetPaused(True))
    started = world.root / "started"
    for n, name in enumerate("aabcd", 1):  # the first two conflict
        world.submit(f"Job{n}\n$ echo {n} | tee {name} >> {started}", rounds=0)
    async with screen() as user:
        user.press("G", "^", "J")
        await user.sees("2 of 5")
        user.press("G", "K")
        await user.sees("4 of 5", "2 Run  #4 ")
        shown = [int(row.split("Job")[1][0]) for row in user.rows[2:7]]
        assert shown == [each.id for each in world.call(ListQueue())] == [1, 5, 2, 4, 3]

        user.press(" ", " ", "x")
        await user.sees("Cancel 2 tasks?")
        user.press("y")
        await user.sees("Cancelled 2 tasks.", without="marked")
        assert "--yes" in world.qd("retry", 3, 4).stderr
        assert "no task 9" in world.qd("retry", 3, 9, "--yes").stderr
        retried = world.qd_json("retry", 3, 1, 4, "--yes", code=1)
        assert [each.get("error") for each in retried] == [None, "not_now", None]
        assert "Job3" in world.qd("move", 3, "top").stdout.splitlines()[1]

        world.call(commands.SetPaused(False))
        world.call(commands.Wait((1, 2, 3, 4, 5)))
        assert started.read_text().split() == ["3", "1", "5", "2", "4"]
        await user.sees("0 running", without="queued")
        world.call(commands.Land(5))
        await user.sees("landed")
        user.press("%", "l")
        await user.sees("Land 4 tasks?", "Task 5 has already landed")
        user.press("y")
        await user.sees("Landed 3 of 5 tasks.", "Task 2: Not landed. It conflicts", "1 marked")
    assert [(world.project / name).read_text() for name in "abc"] == ["1\n", "3\n", "4\n"]
