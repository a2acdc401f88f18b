import json
from pathlib import Path

import pytest

from quarterdeck.model.describe import plan_rows
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Elsewhere, Part
from quarterdeck.model.status import Reason, Status
from quarterdeck.protocol import commands
from tests.money.conftest import SPENDER
from tests.money.test_subscriptions import stand_ins

CHECK = ("grep -q right answer",)
ONLY_STRONG_CAN = "Answer it\ncheap: echo wrong >> answer\nstrong: echo right > answer"
BOTH_CAN = "Answer it\ncheap: echo right > answer\nstrong: echo right > answer"


def names(package):
    return [route.name for route in (package.route, *package.fallbacks)]


def agents(world, task):
    return [each.agent for each in world.call(commands.GetReport(task.id)).attempts]


def test_the_next_route_takes_over_when_the_rounds_fail(world, fleet):
    task = world.run(ONLY_STRONG_CAN, checks=CHECK, rounds=1)
    assert task.status is Status.SUCCEEDED
    assert agents(world, task) == ["cheap", "cheap", "strong"]
    assert "Another agent tried" in fleet.prompt("strong")
    assert "grep -q right answer" in fleet.prompt("strong")
    assert task.spend.unpriced == 3  # every attempt is in the ledger


def test_a_route_that_changes_nothing_is_passed_too_and_the_last_ends_the_chain(world, fleet):
    task = world.run("Answer it\nstrong: echo wrong > answer", checks=CHECK, rounds=0)
    assert (task.status, task.reason) == (Status.NEEDS_ATTENTION, Reason.CHECKS_FAILED)
    assert agents(world, task) == ["cheap", "strong"]


def test_a_check_that_passes_on_the_base_sends_the_work_to_the_best_route(world, fleet):
    plan = world.plan(BOTH_CAN, checks=("true",))
    [package] = plan.packages
    assert names(package) == ["cheap", "strong"]
    assert [route.name for route in package.otherwise] == ["strong"]
    assert agents(world, world.wait(world.call(commands.Submit(plan)))) == ["strong"]


def test_a_projects_check_that_fails_on_the_base_allows_cheap_first(world, fleet):
    world.commit({"quarterdeck.toml": f'[[checks]]\ncmd = "{CHECK[0]}"\n'})
    shown = world.qd("plan", BOTH_CAN, "--native").stdout
    assert "weak checks" in shown and "if one fails there: cheap > strong" in shown
    assert (
        world.qd_json("run", BOTH_CAN, "--native", "--yes", "--wait")["packages"][0]["agent"]
        == "cheap"
    )


def test_the_plan_explains_itself_and_follows_the_preset(world, fleet):
    rows = "\n".join(value for _, value in plan_rows(world.plan(BOTH_CAN, checks=CHECK)))
    assert "cheap > strong · about $" in rows and "balanced: cheap first" in rows
    assert "strong · about $1.40 · 92% chance" in rows and "a strong check" in rows
    assert names(world.plan(BOTH_CAN).packages[0]) == ["strong"]
    economy = world.qd_json("plan", BOTH_CAN, "--native", "--preset", "economy")["packages"][0]
    assert (economy["route"], economy["estimate_usd"]) == ("cheap", 0.05)


def test_a_named_agent_is_never_replaced(world, fleet):
    task = world.run(ONLY_STRONG_CAN, agent="cheap", checks=CHECK, rounds=0)
    assert agents(world, task) == ["cheap"]
    fleet.usual('default_agent = "cheap"')
    [package] = world.plan(BOTH_CAN, checks=CHECK).packages
    assert [route.name for route in package.routes] == ["cheap"]
    assert package.route.estimate == 50_000_000


def test_nor_is_one_that_a_retry_names(world, fleet):
    task = world.run("Answer it\ncheap: echo no >> answer", checks=CHECK, rounds=0)
    before = agents(world, task)
    world.call(commands.Retry(task.id, Elsewhere("cheap")))
    assert agents(world, world.wait(task)) == [*before, "cheap"]


def test_verdicts_move_the_choice_and_a_shown_plan_can_still_be_confirmed(world, fleet):
    shown = world.plan(BOTH_CAN, checks=CHECK)
    for _ in range(4):
        world.run(ONLY_STRONG_CAN, agent="cheap", checks=CHECK, rounds=0)
    world.client.shut_down()
    assert names(world.plan(BOTH_CAN, checks=CHECK).packages[0]) == ["strong"]
    assert agents(world, world.wait(world.call(commands.Submit(shown)))) == ["cheap"]


def test_a_route_that_was_changed_is_not_confirmed(world, fleet):
    shown = world.plan(BOTH_CAN, checks=CHECK)
    fleet.configure(cheap={"quality": 75}, strong={"quality": 92, "billing": "api-only"})
    with pytest.raises(Refused) as refusal:
        world.call(commands.Submit(shown))
    assert refusal.value.code == "plan_changed"


def test_a_team_is_kept_within_the_budget(world, fleet):
    parts = tuple(Part(f"p{n}", "Answer it") for n in range(4))
    plan = world.plan("Answer", parts=parts, budget=3)
    assert sorted(p.route.name for p in plan.packages) == ["cheap", "cheap", "strong", "strong"]
    assert "budget" in plan.packages[0].choice.why


def test_a_stronger_route_reviews_when_asked(world, fleet):
    fleet.usual('[routing]\nreview = "always"')
    text = "Answer it\ncheap: echo right > answer\nstrong: echo VERDICT: approve"
    task = world.run(text, checks=CHECK)
    assert task.status is Status.SUCCEEDED
    assert [(p.id, p.agent, p.spend.unpriced) for p in task.packages] == [
        ("main", "cheap", 1),
        ("review", "strong", 1),
    ]
    assert len(world.plan(text, agent="strong").packages) == 1
    fleet.usual('[routing]\nreview = "sample"')
    reviewed = sum(len(world.plan(f"Task {n}", agent="cheap").packages) - 1 for n in range(20))
    assert 0 < reviewed < 10


def test_each_routes_cost_is_booked_and_learnt_apart(world, fleet):
    Path(world.home.config_file).write_text(
        f'[agents.key]\nprotocol = "claude"\nargv = {json.dumps(SPENDER)}\n'
        '[routes.small]\nagent = "key"\nmodel = "s"\nquality = 75\ntask_usd = 0.1\n'
        '[routes.large]\nagent = "key"\nmodel = "l"\nquality = 92\ntask_usd = 1\n'
    )
    text = "Answer it\ncost 0.5\n$ test -e tried && echo right > answer; touch tried"
    task = world.run(text, checks=CHECK, rounds=0)
    assert (task.status, task.spend.usd, task.packages[0].model) == (Status.SUCCEEDED, 1, "l")
    small, large = world.qd_json("routes")
    assert small["estimate_usd"] == pytest.approx(0.2, abs=0.01) and small["quality"] < 75
    assert large["estimate_usd"] == pytest.approx(0.82, abs=0.01) and large["quality"] > 92


def test_a_chain_runs_in_the_sandbox(sandboxed, fleet):
    config = Path(sandboxed.home.config_file)
    config.write_text(config.read_text().replace(f"tee {sandboxed.root}/", "tee /tmp/"))
    task = sandboxed.run(ONLY_STRONG_CAN, checks=CHECK, rounds=0)
    assert (task.status, agents(sandboxed, task)) == (Status.SUCCEEDED, ["cheap", "strong"])


def test_a_route_at_its_limit_is_left_for_the_next_and_then_passed_over(world, fleet):
    routes = "[routes.small]\nquality = 75\ntask_usd = 0.1\n[routes.large]\nquality = 92\n"
    stand_ins(world, f"{routes}[routes.sh]\nenabled = false\n", small="3600", large="edit")
    config = Path(world.home.config_file)
    config.write_text(config.read_text().replace('default_agent = "sh"', ""))
    checks = ("test -e by-large",)
    assert agents(world, world.run("Edit", checks=checks)) == ["small", "large"]
    [package] = world.plan("Edit", checks=checks).packages
    assert names(package) == ["large"] and "small: at its limit until" in package.choice.why
