import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.real_agents import real_agent

CODEX = '# Mine\nmodel = "o"  # keep\n\n[mcp_servers.other]\ncommand = "true"\n'
# Each takes seconds to start, so only `make test-agents` asks them.
OTHERS = ["codex", "gemini", "opencode"][: None if os.environ.get("QD_TEST_ALL_AGENTS") else 1]
SKILLS = {
    "codex": ("exec", "Hello"),
    "gemini": ("skills", "list"),
    "opencode": ("debug", "skill"),
}


def run(agent, *arguments):
    world = agent.world
    command = [*agent.enter, agent.name, *arguments]
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    done = subprocess.run(command, env=world.env, cwd=world.project, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_real_claude_code_leads_a_task_to_a_report(sandboxed):
    world = sandboxed
    task = {
        "projectPath": str(world.project),
        "task": "$ echo hi > greeting",
        "extraChecks": [{"name": "greets", "cmd": "grep hi greeting"}],
    }
    calls = {"run_task": task, "wait_task": {"taskId": "1"}, "get_task_report": {"taskId": "1"}}
    script = "\n".join(f"@@tool mcp__quarterdeck__{n} {json.dumps(a)}" for n, a in calls.items())
    with real_agent("claude", world) as claude:
        claude.start_daemon()
        assert world.qd_json("mcp", "install", "claude")["server"] == "installed"
        run(claude, "-p", script, "--allowedTools=mcp__quarterdeck")
        assert "greets: pass" in claude.api.heard
        assert "Delegate coding tasks to other agents through Quarterdeck" in claude.api.heard
        [removed] = world.qd_json("mcp", "uninstall", "--all")
    assert (removed["server"], removed["skill"]) == ("absent", "absent")
    [done] = world.qd_json("list")
    assert (done["status"], done["delegated"]) == ("succeeded", True)


@pytest.mark.parametrize("name", OTHERS)
def test_the_real_agents_find_the_server_and_the_skill(world, name):
    world.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    with real_agent(name, world) as agent:
        agent.start_daemon()
        world.qd_json("mcp", "install", name)
        listed = run(agent, "mcp", "list").lower()
        assert "-m quarterdeck mcp" in listed and "disconnected" not in listed
        assert ("enabled" if name == "codex" else "connected") in listed
        said = run(agent, *SKILLS[name])
        if name == "codex":  # it may list its skills with no descriptions
            assert "quarterdeck/SKILL.md" in agent.api.heard
        else:
            assert "Delegate coding tasks" in said
        world.qd_json("mcp", "uninstall", name)
        assert "-m quarterdeck mcp" not in run(agent, "mcp", "list")


def test_it_is_repeated_and_undone_and_keeps_the_users_edits(world):
    codex = world.user_home / ".codex" / "config.toml"
    codex.parent.mkdir()
    codex.write_text(CODEX)
    world.qd_json("mcp", "install", "codex")
    once = codex.read_text()
    world.qd_json("mcp", "install", "codex")
    assert codex.read_text() == once and once.startswith(CODEX)

    done = world.qd_json("mcp", "install", "gemini")
    settings, skill = Path(done["settings_file"]), Path(done["skill_file"])
    settings.write_text(edited := settings.read_text().replace('"args"', '"trust": true, "args"'))
    skill.write_text("Mine now")
    again = world.qd_json("mcp", "install", "gemini")
    assert (again["server"], again["skill"]) == ("yours", "yours")

    world.env["CODEX_HOME"] = str(world.root)  # the record knows where it was
    assert len(world.qd_json("mcp", "uninstall", "--all")) == 2
    assert codex.read_text().strip() == CODEX.strip()
    assert not (world.user_home / ".agents" / "skills" / "quarterdeck").exists()
    assert (settings.read_text(), skill.read_text()) == (edited, "Mine now")

    settings.write_text(commented := "// Mine\n{}")
    assert world.qd_json("mcp", "install", "gemini", code=2)["error"] == "bad_settings"
    assert settings.read_text() == commented
    assert world.qd_json("mcp", "install", "sh", code=2)["error"] == "cannot_lead"


async def test_from_the_agents_screen(screen, world):
    world.env["PATH"] = "/usr/bin:/bin"  # no agent's program is there to be probed
    skill = world.user_home / ".agents" / "skills" / "quarterdeck" / "SKILL.md"
    async with screen() as user:
        user.press("A")
        await user.sees("Codex")
        user.press("j", "M", "i")
        await user.sees("Codex as a lead")
        assert skill.exists()
        user.press("escape", "M", "x")
        await user.sees("not installed: ")
        assert not skill.exists()
