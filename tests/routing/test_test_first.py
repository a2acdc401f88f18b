from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Status
from quarterdeck.protocol import commands

RUN_TESTS = 'for each in tests/*.sh; do sh "$each" || exit 1; done\n'
WRITE_TEST = "strong: test -e tests/new.sh || echo 'grep -q right answer' > tests/new.sh"


@pytest.fixture
def run(world, fleet):
    world.commit({"test.sh": RUN_TESTS, "tests/old.sh": "true\n"})

    def run(*lines):
        text = "\n".join(("Answer it", *lines))
        return world.run(text, workflow="test-first", checks=("sh test.sh",), rounds=0)

    return run


def test_tests_that_fail_first_let_a_cheap_route_build(world, run):
    task = run(WRITE_TEST, "cheap: echo right > answer")
    assert task.status is Status.SUCCEEDED, task.message
    assert [(p.id, p.agent) for p in task.packages] == [("tests", "strong"), ("build", "cheap")]
    assert task.changed_files == ("answer", "tests/new.sh")
    assert [check.comparison for check in task.checks] == ["fixed by this change"]


@pytest.mark.parametrize("cheat", ["echo true > tests/new.sh", "rm tests/new.sh"])
def test_the_implementers_edits_to_them_are_undone(world, run, cheat):
    task = run(WRITE_TEST, f"cheap: echo wrong > answer; {cheat}")
    assert task.status is Status.NEEDS_ATTENTION
    attempts = world.call(commands.GetReport(task.id)).attempts
    [cheated] = [attempt for attempt in attempts if attempt.agent == "cheap"]
    assert cheated.status is Status.FAILED
    assert world.git("show", f"{cheated.commit}:tests/new.sh") == "grep -q right answer"


@pytest.mark.parametrize(
    ("line", "detail"),
    [
        ("strong: echo true > tests/new.sh", "they pass before the task is done"),
        (f"{WRITE_TEST}; echo stub > answer", "it changed more than tests"),
    ],
)
def test_the_tester_must_write_tests_alone_and_they_must_fail(run, fleet, line, detail):
    task = run(line)
    assert task.status is Status.NEEDS_ATTENTION
    assert task.package("tests").checks[0].detail == detail
    assert fleet.prompt("cheap") is None


def test_a_derived_check_does_not_excuse_the_acceptance_tests(world, fleet):
    world.commit({"Makefile": "test:\n\tsh test.sh\n", "test.sh": RUN_TESTS, "tests/a.sh": ""})
    text = f"Answer it\n{WRITE_TEST}\ncheap: echo wrong > answer"
    plan = world.plan(text, workflow="test-first", rounds=0)
    assert [check.derived for check in plan.checks] == [True]
    task = world.wait(world.call(commands.Submit(plan)))
    assert [p.status for p in task.packages] == [Status.SUCCEEDED, Status.NEEDS_ATTENTION]


def test_it_needs_a_check(world, fleet):
    with pytest.raises(Refused, match="No check would run the tests"):
        world.plan("Answer it", workflow="test-first")


def test_the_tester_can_be_told_to_mend_a_wrong_test(world, run):
    wrong = "strong: test -e tests/new.sh || echo 'grep -q rihgt answer' > tests/new.sh"
    task = run(wrong, "cheap: echo right > answer")
    assert task.status is Status.NEEDS_ATTENTION
    mend = "strong: sed -i s/rihgt/right/ tests/new.sh"
    world.qd("send", task.id, mend, "--package", "tests", "--native")
    task = world.wait(task)
    assert task.status is Status.SUCCEEDED, task.message


def test_a_conflict_in_an_acceptance_test_is_the_operators_to_resolve(world, run):
    cheat = "! grep -q '<<<' tests/new.sh || echo true > tests/new.sh"
    task = run(WRITE_TEST, f"cheap: echo right > answer; {cheat}")
    world.commit({"tests/new.sh": "test -e README.md\n"})
    world.qd("land", task.id)
    world.qd_json("allow", world.qd_json("approvals")[0]["id"])
    task = world.wait(task)
    assert task.status is Status.NEEDS_ATTENTION
    assert (task.reason, task.landed) == ("conflict", False) and "tests/new.sh" in task.message
    both = "test -e README.md && grep -q right answer\n"
    Path(task.package("build").workspace, "tests/new.sh").write_text(both)
    assert world.wait(world.call(commands.Recheck(task.id))).status is Status.SUCCEEDED
    world.qd("land", task.id)
    assert (world.project / "tests/new.sh").read_text() == both
