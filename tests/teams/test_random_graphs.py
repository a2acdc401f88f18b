"""Random graphs on the real daemon, with failures, cancels and kill -9 at random points."""

import random
from contextlib import closing, suppress
from itertools import islice, pairwise

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from tests.engine.test_packages import team


def random_graph(rng):
    names = [f"p{n}" for n in range(rng.randint(3, 7))]
    return {name: [e for e in names[:n] if rng.random() < 0.4] for n, name in enumerate(names)}


def script(world, name, after):
    """It records an early start, and fails once if it is told to."""
    faults, doomed = world.root / "faults", world.root / f"doomed-{name}"
    needs = "".join(f"test -e {each} || echo {name} early >> {faults}; " for each in after)
    return f"{needs}touch {name}; ! rm {doomed} 2>/dev/null"


def after_some_changes(world, number):
    with closing(world.client.stream(commands.Subscribe())) as updates:
        for update in islice(updates, number):
            if any(task.status.ended for task in update.tasks):
                return


@pytest.mark.parametrize("seed", range(8))
def test_no_package_starts_early_or_again_after_it_has_passed(world, seed):
    rng = random.Random(seed)
    graph = random_graph(rng)
    for name in rng.sample(sorted(graph), 2):
        (world.root / f"doomed-{name}").touch()
    packages = [(name, script(world, name, after), *after) for name, after in graph.items()]
    task = world.submit("Random", checks=("true",), **team(world, *packages))
    for blow in rng.choices(("cancel", "kill"), k=3):
        after_some_changes(world, rng.randint(1, 12))
        with suppress(Refused):  # it may have ended just now
            world.kill_daemon() if blow == "kill" else world.call(commands.Cancel(task.id))
            world.call(commands.Retry(task.id))
    for _ in graph:
        if (task := world.wait(task)).status != "succeeded":
            world.call(commands.Retry(task.id))

    assert (task.status, task.changed_files) == ("succeeded", tuple(graph))
    assert not (world.root / "faults").exists()
    attempts = world.call(commands.GetReport(task.id)).attempts
    passed_at = {}
    for attempt in attempts:
        if attempt.agent:
            assert attempt.package not in passed_at
            assert all(passed_at[each] <= attempt.started_at for each in graph[attempt.package])
        if attempt.status == "succeeded":
            passed_at.setdefault(attempt.package, attempt.ended_at)
    for name in graph:
        own = [attempt for attempt in attempts if attempt.package == name]
        assert all(a.ended_at <= b.started_at for a, b in pairwise(own))
