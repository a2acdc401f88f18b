"""A task as a graph of packages."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.engine import progress
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.protocol import commands
from tests.support.gate import Gate


def team(world, *packages):
    """Each package is (id, script, ids that it comes after)."""
    path = world.root / "packages.toml"
    path.write_text(
        "".join(
            f'[[packages]]\nid = "{name}"\nbrief = {json.dumps("$ " + script)}\n'
            f"after = {json.dumps(after)}\n"
            for name, script, *after in packages
        )
    )
    return {"packages_file": str(path)}


def test_a_diamond_runs_its_sides_at_once_and_lands_as_one_commit(world):
    left, right = Gate(world.root, "left"), Gate(world.root, "right")
    packages = team(
        world,
        ("join", "cat l r > both", "left", "right"),
        ("left", f"cp top l; {left.command}", "top"),
        ("right", f"cp top r; {right.command}", "top"),
        ("top", "echo t > top"),
    )
    task = world.submit("Diamond", land=True, checks=("test -f top",), **packages)
    left.reached(), right.reached()
    assert world.call(commands.GetTask(task.id)).package("join").status == "queued"
    left.open(), right.open()
    task = world.wait(task)
    assert (task.landed, task.changed_files) == (True, ("both", "l", "r", "top"))
    assert world.git("log", "--format=%s").split() == ["Diamond", "Change"]
    assert (world.project / "both").read_text() == "t\nt\n"


def test_a_failure_blocks_only_its_dependants_and_retry_runs_just_the_rest(world):
    packages = team(
        world,
        ("flaky", f"touch a; test -f {world.root}/mended"),
        ("needs", "cp a b", "flaky"),
        ("free", "touch c"),
    )
    task = world.run("Team", **packages)
    assert (task.status, task.reason) == ("failed", "agent_failed")
    assert task.package("needs").message == "Blocked by flaky, which did not succeed."
    assert task.package("free").status == "succeeded"
    (world.root / "mended").touch()
    task = world.wait(world.call(commands.Retry(task.id)))
    assert task.changed_files == ("a", "b", "c")
    assert {p.id: p.attempts for p in task.packages} == {"flaky": 2, "needs": 1, "free": 1}


def test_a_retry_can_move_one_package_to_another_agent(world):
    world.configure('[agents.other]\nprotocol = "command"\nargv = ["touch", "by-other"]')
    task = world.run("Team", **team(world, ("a", "touch a; false"), ("b", "touch b", "a")))
    assert "only: a, b" in world.qd("retry", task.id, "--agent", "other", "--package", "c").stderr
    done = world.qd_json("retry", task.id, "--agent", "other", "--package", "a", "--wait")
    assert [package["agent"] for package in done["packages"]] == ["other", "sh"]
    assert done["changed_files"] == ["a", "b", "by-other"]
    assert world.qd("diff", task.id, "--package", "b", "--stat").stdout.split()[3] == "b"


def test_a_follow_up_counts_although_a_dependant_has_built_on_the_earlier_work(world):
    task = world.run("Team", **team(world, ("a", "touch a"), ("b", "touch b", "a")))
    done = world.qd_json("send", task.id, "$ touch later", "--package", "a", "--wait")
    assert done["changed_files"] == ["a", "b", "later"]


def test_packages_that_pass_alone_and_fail_together_do_not_succeed(world):
    packages = team(world, ("a", "touch a"), ("b", "touch b"))
    task = world.run("Team", checks=("sh -c '! test -f a -a -f b'",), rounds=1, **packages)
    assert (task.status, task.reason, task.branch) == ("needs_attention", "checks_failed", None)
    task = world.wait(world.call(commands.Rework(task.id, "$ mv a c")))
    assert (task.status, task.changed_files) == ("succeeded", ("b", "c"))


def test_a_lone_package_with_its_own_checks_must_pass_the_tasks_too(world):
    packages = team(world, ("only", "touch a"))
    with open(packages["packages_file"], "a") as file:
        file.write('checks = ["true"]')
    assert world.run("One", checks=("false",), **packages).status == "needs_attention"


def test_a_conflict_goes_to_an_agent_and_markers_never_pass(world):
    packages = team(world, ("a", "echo a > same"), ("b", "test -f same || echo b > same"))
    task = world.run("Team", **packages)
    assert (task.status, task.package("b").checks[0].detail) == (
        "needs_attention",
        "conflict markers remain",
    )
    task = world.wait(world.call(commands.Rework(task.id, "$ echo both > same")))
    assert world.git("show", f"{task.branch}:same") == "both"


@pytest.mark.parametrize(
    ("packages", "named"),
    [
        ([("a", "x", "b"), ("b", "x", "a")], "wait for each other"),
        ([("a", "x", "ghost")], "ghost"),
        ([("twin", "x"), ("Twin", "x")], "twin"),
        ([("../up", "x")], "id"),
        ([(f"p{n}", "x") for n in range(201)], "not 201"),
        ([], "not 0"),
    ],
)
def test_a_bad_graph_is_refused_by_name(world, packages, named):
    with pytest.raises(Refused, match=named):
        world.plan("Team", **team(world, *packages))


@given(st.data())
def test_no_package_starts_early_or_twice_and_every_graph_comes_to_an_end(data):
    names = [f"p{n}" for n in range(data.draw(st.integers(1, 8)))]
    packages = [
        Package(name, "sh", tuple(earlier for earlier in names[:n] if data.draw(st.booleans())))
        for n, name in enumerate(names)
    ]
    task, succeeded = Task(1, "Team", "/", 0, tuple(packages)), []
    for may_fail in (True, False):
        while ready := list(progress.ready(task)):
            package = data.draw(st.sampled_from(ready))
            assert package.id not in succeeded and set(package.after) <= set(succeeded)
            if may_fail and data.draw(st.booleans()):
                halt = Halt(Reason.AGENT_FAILED, "failed")
            else:
                halt = Halt(None, "", Status.SUCCEEDED)
                succeeded.append(package.id)
            task = progress.updated(task, progress.halted(package, halt))
        assert all(package.status.ended for package in task.packages)
        failure = progress.failure(task)
        assert failure.reason is Reason.AGENT_FAILED if failure else len(succeeded) == len(names)
        task = progress.requeued(task, rounds=0)
    assert sorted(succeeded) == names
