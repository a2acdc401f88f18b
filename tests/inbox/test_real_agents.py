"""The rules reach what the real CLIs would do unasked. They run with only loopback."""

import json
from contextlib import closing

import pytest

from quarterdeck.protocol import commands
from tests.support.real_agents import real_agent

RULES = """
[rules]
allow.commands = ["*"]
ask = { commands = ["git log", "odd '(:*'"], read = ["odd (["], tools = ["odd", "O (d", "*odd"] }
deny = { commands = ["git status"], read = ["private"], edit = ["*.lock"] }
[fetch]
domains = []
"""


def denying_each(world, task):
    """What was asked of the operator until the task ended."""
    asked = []
    with closing(world.client.stream(commands.Subscribe())) as updates:
        for update in updates:
            for item in (each for each in update.approvals if not each.outcome):
                asked.append(item.detail)
                world.call(commands.Answer(item.id, False))
            if any(each.id == task.id and each.status.ended for each in update.tasks):
                break
    return asked


@pytest.mark.parametrize("name", ["claude", "codex", "opencode"])
def test_unattended_and_against_a_broad_allow_rule(sandboxed, name):
    world = sandboxed
    world.configure(RULES)
    world.commit({"private/notes.txt": "walrus\n"})
    world.env["QUITE_PLAIN"] = "zorilla"
    steps = ["run env", "run printenv", "run git log", "run pwd && git status"]
    steps += ["run cat private/notes.txt", "write uv.lock no"]
    if name == "claude":
        steps.append('tool Read {"file_path": "private/notes.txt"}')
        steps.append('tool Grep {"pattern": "wal", "path": "private", "output_mode": "content"}')
    with real_agent(name, world) as agent:
        agent.start_daemon()
        if name == "claude":
            own = {"permissions": {"allow": ["Bash", "Read", "Edit", "WebFetch"]}}
            (agent.state / "settings.json").write_text(json.dumps(own))
            # A domain that is not listed is refused before any look-up.
            steps.append("tool WebFetch " + json.dumps({"url": "https://a.invalid", "prompt": "p"}))
        script = " ".join(f"@@{step}" for step in [*steps, "run touch done.txt", "say done"])
        task = world.submit(script, agent=name, unattended=True)
        assert denying_each(world, task) == ["env", "printenv", "git log"]
        assert "zorilla" not in agent.api.heard and "walrus" not in agent.api.heard

    assert world.wait(task).changed_files == ("done.txt",)
    entries = world.qd_json("approvals", "--audit")
    denials = {e["rule"] for e in entries if (e["who"], e["outcome"]) == ("rule", "denied")}
    wanted = {f"rules.deny.{subject} #1" for subject in ("commands", "read", "edit")}
    assert denials == wanted | ({"fetch.domains"} if name == "claude" else set())
