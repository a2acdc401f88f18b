"""Who pays, and what happens at a subscription's limit."""

import json
import sys

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from tests.support.real_agents import real_agent

TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"

# Speaks Claude Code's protocol. Each run takes the next line of its script: a limit that resets
# after so many seconds, a failure, or an edit.
STAND_IN = """
import json, pathlib, sys, time
def say(**message): print(json.dumps(message), flush=True)
script = pathlib.Path(sys.argv[1])
step, *rest = script.read_text().split()
script.write_text(" ".join(rest))
for line in sys.stdin:
    if json.loads(line)["type"] != "user":
        say(type="control_response", response={"response": {}})
        continue
    if step.isdigit():
        info = {"status": "rejected", "rateLimitType": "five_hour"}
        say(type="rate_limit_event", rate_limit_info=info | {"resetsAt": time.time() + int(step)})
    elif step == "edit":
        pathlib.Path(f"by-{script.name}").touch()
    status = 429 if step.isdigit() else 500
    say(type="result", is_error=step != "edit", api_error_status=status, result=step)
    say(type="system", subtype="session_state_changed", state="idle")
"""


def stand_ins(world, more="", **scripts):
    for name, script in scripts.items():
        (world.root / name).write_text(script)
        argv = json.dumps([sys.executable, "-IS", "-c", STAND_IN, str(world.root / name)])
        more += f'\n[agents.{name}]\nprotocol = "claude"\nargv = {argv}\n'
    world.configure(more)


def resting(world, task):
    return world.until(task, lambda task: "at its limit until" in task.message)


@pytest.fixture
def claude(world):
    with real_agent("claude", world) as agent:
        world.env[TOKEN] = "sk-ant-oat01-dummy"
        agent.start_daemon()
        yield agent


def test_work_goes_on_at_the_reset_and_spends_no_round(world):
    stand_ins(world, plan="1 edit")
    task = world.run("Edit", agent="plan", rounds=0)
    assert (task.status, task.packages[0].attempts) == ("succeeded", 2)


def test_a_cooldown_holds_other_tasks_survives_a_crash_and_yields_to_a_retry(world):
    stand_ins(world, plan="3600 edit edit")
    first = resting(world, world.submit("Edit", agent="plan"))
    assert world.run("$ touch a").status == "succeeded"
    world.kill_daemon()
    second = resting(world, world.submit("Edit", agent="plan"))
    assert (second.status, second.packages[0].attempts) == ("queued", 0)
    [window] = world.call(commands.GetCost()).windows
    assert (window.route, window.kind, window.used_percent) == ("plan", "5 hours", 100)
    world.call(commands.Retry(first.id))
    assert [world.wait(task).status for task in (first, second)] == ["succeeded"] * 2


BEHIND = '[routes.plan]\napi_route = "paid"\n[routes.paid]\n'


def test_at_the_limit_it_moves_to_the_api_route_that_the_plan_showed(world):
    stand_ins(world, BEHIND, plan="3600", paid="edit")
    assert "your subscription; at its limit, the API key" in (
        world.qd("plan", "Edit", "--agent", "plan", "--native").stdout
    )
    assert world.run("Edit", agent="plan").changed_files == ("by-paid",)


def test_any_other_failure_of_a_subscription_asks(world):
    stand_ins(world, BEHIND, plan="fail fail fail", paid="edit")
    task = world.run("Edit", agent="plan")
    assert (task.status, task.reason) == ("needs_user", "agent_failed")
    assert world.qd("allow", 1, "perhaps").returncode == 2
    world.qd_json("allow", 1)
    assert world.wait(task).packages[0].attempts == 2
    world.qd_json("allow", 2, "api")
    assert world.wait(task).changed_files == ("by-paid",)
    other = world.run("Edit", agent="plan")
    world.qd_json("deny", 3)
    assert world.until(other, lambda task: task.status.ended).status == "cancelled"


def test_a_subscription_attempt_gets_no_api_key_and_keeps_its_conversation_on_the_api(claude):
    world = claude.world
    task = world.submit("Codeword heron.\n@@limit", agent="claude")
    moved = world.until(task, lambda task: task.packages[0].route is not None).packages[0]
    assert (moved.route.payer, moved.route.key_names) == ("api", ("ANTHROPIC_API_KEY",))
    assert moved.session and "x-api-key" not in claude.api.headers[0]
    assert world.call(commands.GetCost()).windows[0].used_percent == 100
    world.call(commands.Cancel(task.id))
    done = world.qd_json("send", task.id, "@@write a x", "--wait")
    assert done["changed_files"] == ["a"] and "heron" in claude.api.heard
    assert "authorization" not in claude.api.headers[-1]
    assert world.qd_json("cost")["api_usd"] > 0


@pytest.mark.parametrize(
    ("billing", "payer"), [("subscription-only", "subscription"), ("api-only", "api")]
)
def test_the_payer_in_the_ledger_is_the_only_one_that_the_route_allows(claude, billing, payer):
    world = claude.world
    world.configure(f'[routes.claude]\nbilling = "{billing}"')
    assert world.plan("Edit", agent="claude").packages[0].route.api_route is None
    assert world.run("@@write a x", agent="claude").status == "succeeded"
    cost = world.call(commands.GetCost())
    assert getattr(cost.ever, payer) == cost.total and cost.total.tokens.total


def test_a_login_of_the_other_kind_is_noticed_before_the_prompt_goes(claude):
    world = claude.world
    world.configure('[routes.claude]\nbilling = "subscription-only"')
    del world.env[TOKEN]
    (claude.state / "settings.json").write_text('{"apiKeyHelper": "echo dummy-key"}')
    done = world.qd_json("run", "Edit", "--agent=claude", "--native", "--yes", "--wait", code=3)
    assert "would pay by an API key" in done["message"] and not claude.api.requests


def test_a_stored_login_is_preferred_to_a_key_unless_the_key_is_for_another_server(claude):
    world = claude.world
    login = {"accessToken": "dummy", "scopes": ["user:inference"], "subscriptionType": "max"}
    (claude.state / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    del world.env[TOKEN]

    def payer():
        return world.qd_json("plan", "Edit", "--agent=claude", "--native")["packages"][0]["payer"]

    assert payer() == "api"
    del world.env["ANTHROPIC_BASE_URL"]
    assert payer() == "subscription"


def test_api_only_with_no_key_is_refused(claude):
    claude.world.configure('[routes.claude]\nbilling = "api-only"')
    del claude.world.env["ANTHROPIC_API_KEY"]
    with pytest.raises(Refused, match="no API key is set"):
        claude.world.plan("Edit", agent="claude")


def test_codex_rests_until_the_reset_that_it_reports(world):
    with real_agent("codex", world) as codex:
        codex.start_daemon()
        resting(world, world.submit("@@limit", agent="codex"))
        [window] = world.call(commands.GetCost()).windows
        assert (window.route, window.kind, window.used_percent) == ("codex", "5 hours", 100)
