"""Budgets through the daemon. 200,000 tokens of claude-opus-4-8 cost one dollar."""

from datetime import date
from zoneinfo import ZoneInfo

import pytest

from quarterdeck.engine.budget_gate import RESERVED
from quarterdeck.engine.ledger import day_of, start_of
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import NANO
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient

DOLLAR = "use claude-opus-4-8 200000 0\n"


def run(world, text, *options, code=0):
    return world.qd_json("run", text, "--agent", "key", "--yes", "--wait", *options, code=code)


def succeeded(world, task):
    return world.until(task, lambda task: task.status == "succeeded")


def test_a_turn_is_stopped_at_the_budget_and_allowing_raises_it_as_stated(world, configure):
    task = run(world, DOLLAR * 2 + "hang", "--budget", 1.5, code=3)
    assert (task["reason"], task["cost_usd"], task["partial"]) == ("over_budget", 2, True)
    assert "+work" in world.qd("diff", 1).stdout
    [item] = world.qd_json("approvals")
    assert item["kind"] == "budget" and "($2.00 of $1.50)" in item["summary"]
    assert "Allow raises the task's budget by $1.50." in item["summary"]
    world.qd_json("allow", item["id"])
    task = world.qd_json("wait", 1)
    assert (task["budget_usd"], task["cost_usd"], len(task["changed_files"])) == (3, 2.25, 2)


def test_denying_ends_the_task_and_a_retry_is_no_way_round(world, configure):
    run(world, DOLLAR + "hang", "--budget", 0.5, code=3)
    world.qd_json("retry", 1)
    assert world.qd_json("wait", 1, code=3)["cost_usd"] == 1
    [item] = world.qd_json("approvals")
    world.qd_json("deny", item["id"])
    task = world.until(world.call(commands.GetTask(1)), lambda task: task.status.ended)
    assert (task.status, task.reason) == ("failed", "over_budget")


def test_parallel_packages_cannot_overspend_together(world, configure, gate):
    configure("[budget]\ndaily_usd = 1.5\n[routes.key]\ntask_usd = 1")
    first = world.submit(f"$ {gate.command}\ncost 1", agent="key")
    second = world.submit("cost 1", agent="key")
    gate.reached()
    world.until(second, lambda task: task.message == RESERVED)
    assert world.qd_json("cost")["budgets"]["day"]["reserved_usd"] == 1
    gate.open()
    assert world.wait(first).status == "succeeded"
    assert (world.wait(second).reason, world.qd_json("cost")["api_usd"]) == ("over_budget", 1)
    configure("[budget]\ndaily_usd = 2\n[routes.key]\ntask_usd = 1")
    succeeded(world, second)
    assert world.qd_json("approvals") == []


def test_what_a_package_did_not_use_goes_to_the_next(world, configure):
    configure("[budget]\nmonthly_usd = 1.5")
    tasks = [world.submit("cost 0.1", agent="key") for _ in range(3)]
    assert [world.wait(task).status for task in tasks] == ["succeeded"] * 3


def test_held_work_survives_a_restart_and_goes_on_when_the_day_turns(world, configure):
    configure('timezone = "Etc/GMT+12"\n[budget]\ndaily_usd = 1')
    first, second = (world.submit("cost 1", agent="key") for _ in range(2))
    assert (world.wait(first).status, world.wait(second).reason) == ("succeeded", "over_budget")
    world.kill_daemon()
    assert world.wait(second).reason == "over_budget"
    configure('timezone = "Etc/GMT-14"\n[budget]\ndaily_usd = 1')  # 26 hours on
    succeeded(world, second)
    cost = world.qd_json("cost")
    assert (cost["api_usd"], cost["today"]["api_usd"]) == (2, 1)


def test_a_raise_is_for_the_package_that_was_allowed_and_outlives_the_daemon(world, configure):
    configure("[budget]\ndaily_usd = 1")
    world.call(commands.SetPaused(True))
    tasks = [world.submit("cost 1", agent="key") for _ in range(3)]
    world.call(commands.SetPaused(False))
    assert [world.wait(task).reason for task in tasks] == [None, "over_budget", "over_budget"]
    waiting, allowed = world.qd_json("approvals")
    world.qd_json("allow", allowed["id"])
    succeeded(world, tasks[2])
    assert world.qd_json("approvals") == [waiting]
    world.kill_daemon()
    assert world.qd_json("cost")["budgets"]["day"]["limit_usd"] == 2


def test_going_over_at_planning_needs_its_flag_and_the_operator(world, configure):
    configure("[budget]\ndaily_usd = 0\ntask_usd = 5")
    refusal = run(world, "cost 1", code=2)
    assert refusal["error"] == "over_budget" and "--over-budget" in refusal["message"]
    assert run(world, DOLLAR + "cost 1", "--over-budget")["status"] == "succeeded"
    orchestrator = BlockingClient(world.home, env=world.env, role=commands.Role.ORCHESTRATOR)
    asked = world.plan("cost 1", agent="key", native=False, over_budget=True)
    held = world.wait(orchestrator.call(commands.Submit(asked)))
    assert (held.status, held.started_at) == ("needs_user", None)
    with pytest.raises(Refused, match="may not use"):
        orchestrator.call(commands.Answer(world.qd_json("approvals")[0]["id"], True))
    assert world.wait(orchestrator.call(commands.Rework(1, "cost 1"))).status == "needs_user"
    assert world.wait(world.call(commands.Cancel(1))).spend.usd == 1
    assert world.wait(world.call(commands.Retry(1))).reason == "over_budget"


def test_a_subscription_is_no_api_money(world, configure):
    configure("[budget]\ndaily_usd = 0.5")
    assert world.run(DOLLAR * 3, agent="plan").status == "succeeded"
    assert world.run("cost 0.5", agent="key").status == "succeeded"
    assert world.run(DOLLAR, agent="plan", budget=0).status == "succeeded"
    cost = world.qd_json("cost")
    assert (cost["api_usd"], cost["subscription_usd"]) == (0.5, 4)
    assert cost["budgets"]["day"]["used_usd"] == 0.5


def test_unknown_cost_counts_against_a_budget_and_is_said_to(world, configure):
    configure("[budget]\ndaily_usd = 3\nassume_usd = 2")
    assert "sh reports no cost: each turn counts as $2.00" in world.qd("plan", "Go").stdout
    task = world.run("$ date +%N > a", checks=("false",), rounds=5)
    assert (task.reason, task.spend.unpriced) == ("over_budget", 2)
    assert "$4.00 is assumed, for unknown cost" in world.qd_json("approvals")[0]["detail"]
    cost = world.qd_json("cost")
    assert (cost["api_usd"], cost["unpriced"], cost["budgets"]["day"]["assumed_usd"]) == (0, 2, 4)


@pytest.mark.parametrize("amount", ["-1", "nan", "inf", "1e300"])
def test_a_bad_budget_is_refused(world, amount):
    assert "--budget" in world.qd_json("plan", "Go", "--budget", amount, code=2)["message"]


@pytest.mark.parametrize("text", ["[budget]\ndaily_uds = 1", 'timezone = "Mars/Olympus"'])
def test_a_limit_that_cannot_be_read_holds_new_work(world, configure, text):
    configure(text)
    assert run(world, "cost 1", code=2)["error"] == "bad_settings"
    assert world.qd_json("cost")["api_usd"] == 0


@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("Europe/Paris", date(2026, 3, 29), 23),
        ("Europe/Paris", date(2026, 10, 25), 25),
        ("America/Santiago", date(2026, 9, 6), 23),  # it has no midnight
    ],
)
def test_a_day_is_as_long_as_its_zone_makes_it(zone, day, hours):
    zone = ZoneInfo(zone)
    start, end = start_of(day, zone), start_of(day.replace(day=day.day + 1), zone)
    assert end - start == hours * 3600
    assert day_of(start - 1, zone) < day_of(start, zone) == day == day_of(end - 1, zone)


def test_a_crash_keeps_what_was_used_priced_and_partial(world, configure):
    task = world.submit(DOLLAR + "hang", agent="key")
    world.until_logged(task, "hanging")
    world.call(commands.SetPaused(True))  # a write behind the usage
    world.kill_daemon()
    spend = world.wait(task).spend
    assert (spend.nano, spend.partial, spend.unpriced) == (NANO, 1, 0)
    world.kill_daemon()
    assert world.call(commands.GetCost()).total == spend
