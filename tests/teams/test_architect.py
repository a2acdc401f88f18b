"""--architect: a paid proposal, which is validated and then confirmed like any plan."""

import json

import pytest

from quarterdeck.engine.team.architect import parts_from
from quarterdeck.model.errors import Refused
from quarterdeck.model.team import TeamRole
from tests.support.real_agents import real_agent
from tests.teams.architects import GOOD, answer, hire

RUN = ("run", "Two files", "--architect", "--agent", "arch", "--native")


def test_nothing_is_spent_unconfirmed_or_on_a_request_that_cannot_be_planned(world):
    hire(world, answer(*GOOD))
    asked = world.qd("plan", *RUN[1:])
    assert asked.returncode == 2 and "costs money" in asked.stderr and "--yes" in asked.stderr
    assert "without a shell" in world.qd(*RUN, "--yes", "--check", "a && b").stderr
    assert world.qd_json("list") == []


def test_a_bad_answer_goes_back_and_the_good_one_is_run(world):
    hire(world, answer({**GOOD[0], "checks": ["rm -r ."]}), answer(*GOOD))
    done = world.qd_json(*RUN, "--yes", "--wait", "--land", "--check", "test -f a -a -f b")
    assert (done["id"], done["landed"], done["changed_files"]) == (2, True, ["a", "b"])
    asked = world.qd_json("show", 1)
    assert (asked["read_only"], asked["packages"][0]["attempts"]) == (True, 2)
    assert "unknown field `checks`" in (world.root / "told").read_text()
    again = world.qd_json("plan", "Two files", "--proposal", 1, "--native")
    assert [package["id"] for package in again["packages"]] == ["one", "two"]
    assert "not queued with --architect" in world.qd("plan", "x", "--proposal", 2).stderr


def test_bad_answers_are_bounded_and_a_failure_is_reported(world):
    hire(world, "No idea", "Still none")
    done = world.qd(*RUN, "--yes", "--rounds", 1)
    assert done.returncode == 2 and "after 2 attempts" in done.stderr
    done = world.qd(*RUN, "--yes")  # it has run out of answers
    assert done.returncode == 1 and "task 2 has no proposal (failed)" in done.stderr
    assert len(world.qd_json("list")) == 2


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_a_real_architects_cost_is_booked(sandboxed, name):
    with real_agent(name, sandboxed) as agent:
        agent.start_daemon()
        text = f"Two files\n@@say {json.dumps({'packages': GOOD})}"
        plan = sandboxed.qd_json("plan", text, "--architect", "--agent", name, "--yes")
        assert [(p["id"], p["agent"]) for p in plan["packages"]] == [("one", name), ("two", name)]
        assert "You are the architect" in agent.api.heard
        assert sandboxed.qd_json("cost")["usage"]["output"] == agent.api.served.output > 0


def read(text):
    return parts_from(text, [TeamRole("implementer")], {"edit": ["claude"]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unattended": True}, "unknown field `unattended`"),
        ({"model": "dear"}, "unknown field `model`"),
        ({"agent": "codex"}, "agent 'codex', which is not on offer"),
        ({"role": "boss"}, "unknown role 'boss'"),
        ({"after": ["one"]}, "wait for each other"),
        ({"id": "../x"}, "must be up to 40"),
        ({"brief": " "}, "empty brief"),
    ],
)
def test_what_it_may_not_propose(change, message):
    with pytest.raises(Refused, match=message):
        read(answer(GOOD[0] | change))


def test_packages_that_share_a_file_are_put_in_order():
    packages = [GOOD[0] | {"files": ["src/"]}, GOOD[1] | {"files": ["src/a.py"]}]
    assert [part.after for part in read(json.dumps({"packages": packages}))] == [(), ("one",)]
