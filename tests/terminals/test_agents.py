"""The real agents' own interfaces in the pane, on the scripted model API."""

import json

import pytest

from quarterdeck.model.status import Status
from quarterdeck.protocol import terminal_commands as commands
from tests.support.real_agents import real_agent
from tests.support.world import QD
from tests.terminals.outer import Outer
from tests.terminals.screens import until_shown

CHECK = "grep -q mended note.txt"


@pytest.fixture(params=["claude", "codex"])
def agent(request, world):
    with real_agent(request.param, world) as agent:
        agent.start_daemon()
        yield agent


def past_first_run(agent, folder):
    """As for someone who has used the agent before, and trusts the project."""
    folders = (str(agent.world.project), folder)
    if agent.name == "codex":
        with (agent.state / "config.toml").open("a") as settings:
            settings.writelines(
                f'[projects."{each}"]\ntrust_level = "trusted"\n' for each in folders
            )
        return
    known = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy-key"], "rejected": []},
        "projects": {each: {"hasTrustDialogAccepted": True} for each in folders},
    }
    (agent.world.user_home / ".claude.json").write_text(json.dumps(known))


def test_taking_over_a_failed_task_and_running_its_checks(agent, world, bubblewrap):
    world.native = False
    brief = "Note it.\n@@write note.txt draft @@say A walrus wrote it"
    task = world.run(brief, agent=agent.name, checks=(CHECK,), rounds=0)
    assert task.status is Status.NEEDS_ATTENTION
    past_first_run(agent, worktree := task.packages[0].workspace)
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("i take over")
        outer.send("i")
        outer.shows(f"[1:{agent.name} #1]")
        outer.send("\x1d+\r")  # zoomed, so that all on show is the agent's
        outer.until(lambda: "Queue" not in outer.text and outer.text.count("A walrus wrote it") > 1)
        outer.send("\x1b[200~@@say Heard a seal\x1b[201~")
        outer.shows("Heard a seal")
        outer.send("\r")
        outer.until(lambda: outer.text.count("Heard a seal") > 1)
        assert "A walrus wrote it" in json.dumps(agent.api.requests[-2:])
        assert world.qd_json("term", "open", "--task", task.id, "--take-over")["id"] == 1
        assert "Close the terminal" in world.qd("retry", task.id).stderr
        with open(f"{worktree}/note.txt", "w") as note:
            note.write("mended\n")
        outer.send("/exit")
        outer.shows("/exit")
        outer.send("\r")
        outer.shows("Run the checks of task 1?")
        outer.send("y")
        outer.shows("l land")
    assert world.git("show", f"{world.wait(task).result}:note.txt") == "mended"


def test_the_login_command_is_one_that_the_agent_has(agent, world):
    opened = world.qd(
        "term", "open", "--size", "99x99", "--agent", agent.name, "--login", "--", "--help"
    )
    assert "login" in until_shown(world, int(opened.stdout), "Usage:").lower()
    labels = [target.label for target in world.call(commands.ListTargets())]
    assert sum(agent.name in label.lower() for label in labels) == 2
