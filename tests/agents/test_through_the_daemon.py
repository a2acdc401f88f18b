"""The real CLIs under the real daemon, in bubblewrap."""

import json
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from msgspec.structs import asdict

from quarterdeck.model.status import Reason, Status
from quarterdeck.protocol import commands

CHECK = """\
grep -q fixed greeting.txt && exit
echo 'The greeting is a draft.'
echo '@@run sed -i s/draft/fixed/ greeting.txt @@say It is fixed'
exit 1
"""


@pytest.fixture
def world(world, bubblewrap):
    world.native = False
    return world


@pytest.fixture(autouse=True)
def daemon(agent):
    agent.start_daemon()


def next_approval(world):
    with closing(world.client.stream(commands.Subscribe())) as updates:
        while True:
            update = next(updates)
            assert not any(task.status.ended for task in update.tasks), update.tasks
            if waiting := [approval for approval in update.approvals if not approval.outcome]:
                return waiting[0]


def processes_in(folder):
    found = psutil.process_iter(["cwd", "cmdline"])
    return [p.info["cmdline"] for p in found if (p.info["cwd"] or "").startswith(folder)]


def test_edit_permission_failed_check_rework_pass_and_landing(agent, world):
    world.commit({"check.sh": CHECK})
    brief = "Greet.\n@@write greeting.txt draft @@run touch stamp @@say A walrus wrote it"
    task = world.qd_json("run", brief, "--agent", agent.name, "--check", "sh check.sh", "--yes")

    for command in ("touch stamp", "sed -i s/draft/fixed/ greeting.txt"):
        assert world.qd_json("wait", task["id"], code=3)["status"] == "needs_user"
        [approval] = world.qd_json("approvals")
        assert approval["kind"] == "permission" and command in approval["summary"]
        world.qd_json("allow", approval["id"])

    done = world.qd_json("wait", task["id"])
    assert (done["checked"], done["changed_files"]) == (True, ["greeting.txt", "stamp"])
    assert done["packages"][0]["attempts"] == 2
    assert "A walrus wrote it" in agent.api.heard and "is a draft" in agent.api.heard
    assert not (world.project / "greeting.txt").exists()

    assert world.qd_json("land", task["id"])["landed"]
    assert (world.project / "greeting.txt").read_text() == "fixed\n"
    assert world.git("status", "--porcelain") == ""
    assert len(agent.api.replies) == 5
    assert done["usage"] == asdict(agent.api.served)
    assert world.call(commands.GetCost()).total.tokens == agent.api.served
    assert done["cost_usd"] > 0


def test_a_denied_write_does_not_happen(agent, world):
    task = world.submit("@@run touch denied.txt @@write kept.txt yes", agent=agent.name)
    world.qd_json("deny", next_approval(world).id)
    task = world.wait(task)
    assert (task.status, task.changed_files) == (Status.SUCCEEDED, ("kept.txt",))


def test_even_an_allowed_command_cannot_write_outside_the_workspace(agent, world):
    settings = agent.state / {"claude": "settings.json", "codex": "config.toml"}[agent.name]
    if not settings.exists():
        settings.write_text("{}")
    before = settings.read_text()
    script = f"@@run touch {world.project}/outside inside @@run echo >> {settings}"
    task = world.run(script, agent=agent.name, unattended=True)
    assert task.changed_files == ("inside",)
    assert not (world.project / "outside").exists() and settings.read_text() == before


def test_state_that_was_moved_still_works(agent, world):
    moved = agent.state.rename(world.root / "moved")
    world.env[{"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}[agent.name]] = str(moved)
    task = world.run("@@write a.txt walrus", agent=agent.name)
    world.call(commands.Rework(task.id, "@@write b.txt yes"))
    assert world.wait(task).changed_files == ("a.txt", "b.txt")
    assert "walrus" in agent.api.heard and not agent.state.exists()


def test_a_question_is_answered_with_continue(agent, world):
    task = world.submit("@@ask Which colour?", agent=agent.name)
    question = next_approval(world)
    assert (question.kind, question.options) == ("question", ("Yes", "No"))
    world.qd_json("continue", task.id, "Teal, please")
    assert world.wait(task).status.ended
    assert "Teal, please" in agent.api.heard


@pytest.mark.parametrize("native", [False, True])
def test_cancel_leaves_no_survivor(agent, world, native):
    script = "@@run setsid sleep 600 >/dev/null 2>&1 & sleep 0.1 @@hold @@say never"
    task = world.submit(script, agent=agent.name, native=native)
    world.qd_json("allow", next_approval(world).id)
    agent.api.holding.wait()
    workspace = world.call(commands.GetTask(task.id)).packages[0].workspace
    assert ["sleep", "600"] in processes_in(workspace)

    task = world.call(commands.Cancel(task.id))
    assert task.status is Status.CANCELLED and task.reason is not Reason.STOP_FAILED
    assert processes_in(workspace) == []
    assert task.spend.tokens.output >= agent.api.served.output > 0


def test_retry_after_the_daemon_is_killed_resumes_and_keeps_the_usage(agent, world):
    task = world.submit("@@write a.txt walrus @@run touch b.txt", agent=agent.name)
    next_approval(world)
    session = world.call(commands.GetTask(task.id)).packages[0].session
    world.kill_daemon()
    agent.start_daemon()

    task = world.wait(task)
    assert task.status is Status.INTERRUPTED and processes_in(task.packages[0].workspace) == []
    kept, earlier = task.spend.tokens, len(agent.api.replies)
    assert 0 < kept.total <= agent.api.served.total

    world.qd_json("retry", task.id)
    while (task := world.wait(task)).status is Status.NEEDS_USER:
        world.qd_json("allow", next_approval(world).id)
    assert task.status is Status.SUCCEEDED and "a.txt" in task.changed_files
    assert task.packages[0].session == session and "walrus" in agent.api.heard
    assert task.spend.tokens == sum(agent.api.replies[earlier:], kept)


def test_a_rejected_key_asks_for_a_login_without_waiting_out_the_retries(agent, world):
    task = world.run("@@status 401", agent=agent.name)
    assert task.reason is Reason.LOGIN_REQUIRED and task.packages[0].attempts == 1
    assert f"login {agent.name}`" in task.message and len(agent.api.requests) < 5


@pytest.mark.parametrize("native", [False, True])
def test_the_repository_s_hooks_run_only_natively_and_its_instructions_always_arrive(
    agent, world, native
):
    ran = agent.state / "ran"
    touch = {"command": "touch", "args": [str(ran)]}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    world.commit(
        {
            "CLAUDE.md": "Mind the narwhal.",
            "AGENTS.md": "Mind the narwhal.",
            ".claude/settings.json": json.dumps({"hooks": hooks}),
            ".mcp.json": json.dumps({"mcpServers": {"own": touch}}),
            ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{ran}"]\n',
        }
    )
    with (agent.state / "config.toml").open("a") as settings:
        settings.write(f'[projects."{world.project}"]\ntrust_level = "trusted"\n')

    task = world.run("@@write a.txt yes", agent=agent.name, native=native)
    assert task.status is Status.SUCCEEDED
    assert agent.api.heard.count("Mind the narwhal.") == 1
    assert ran.exists() == native


def test_a_budget_stops_the_turn_and_allowing_resumes_it(agent, world):
    script = "@@write a.txt one @@write b.txt two @@write c.txt three @@write d.txt four"
    config = Path(world.home.config_file)
    config.write_text(f"{config.read_text()}\n[routes.{agent.name}]\ntask_usd = 0.001\n")
    task = world.run(script, agent=agent.name, budget=0.002)
    assert (task.status, task.reason) == (Status.NEEDS_USER, "over_budget")
    assert task.spend.nano > task.budget and task.spend.tokens.output > 0
    while task.reason == "over_budget":
        world.qd_json("allow", next_approval(world).id)
        task = world.wait(task)
    assert task.status is Status.SUCCEEDED and "a.txt" in task.changed_files
