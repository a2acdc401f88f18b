"""What a sandboxed agent or check can and cannot touch."""

import shlex
from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused


def outcomes(world, probes):
    """For each shell command, whether it succeeded when an agent ran it."""
    lines = [
        f"$ if ({probe}) >/dev/null 2>&1; then echo yes; else echo no; fi >> outcomes"
        for probe in probes
    ]
    task = world.run("\n".join(lines))
    answers = world.git("show", f"{task.branch}:outcomes").split()
    return {probe: answer == "yes" for probe, answer in zip(probes, answers, strict=True)}


def test_only_the_workspace_and_a_private_temp_folder_are_writable(sandboxed):
    world = sandboxed
    for secret in (".ssh/id_test", ".codex/auth.json"):
        (world.user_home / secret).parent.mkdir()
        (world.user_home / secret).write_text("secret")
    other = world.run("$ touch theirs").packages[0].workspace
    private = f"/tmp/qd-test-{world.home.id}"
    expected = {
        "touch here": True,
        f"touch {private}": True,
        "git log -1": True,
        f"cat {world.project}/README.md": True,
        f"touch {world.project}/new": False,
        f"touch {world.project}/.git/hooks/post-merge": False,
        "echo > .git": False,
        "git add here && git commit -m Mine && git log -2": True,
        "git branch -f main HEAD": False,
        "touch ~/new": False,
        "cat ~/.ssh/id_test": False,
        "cat ~/.codex/auth.json": False,
        f"test -e {world.home.state}/quarterdeck.db": False,
        f"grep -q agents {world.home.config_file}": False,
        f"test -e {world.home.socket}": False,
        f"test -e {other}/theirs": False,
    }
    assert outcomes(world, list(expected)) == expected
    assert not Path(private).exists()
    assert "Mine" not in world.git("log", "--all", "--format=%s")


def test_an_agent_cannot_plant_settings_in_its_own_state(sandboxed):
    with open(sandboxed.home.config_file, "a") as config:
        config.write('state = ["~/.claude"]\n')
    expected = {
        "touch ~/.claude/history.jsonl": True,
        "echo x > ~/.claude/settings.json": False,
        "mkdir -p ~/.claude/hooks && touch ~/.claude/hooks/start": False,
    }
    assert outcomes(sandboxed, list(expected)) == expected


def test_checks_and_set_up_are_confined_too(sandboxed):
    escape = shlex.join(["sh", "-c", f"! touch {sandboxed.project}/escaped"])
    sandboxed.commit({"quarterdeck.toml": f'setup = ["{escape}"]'})
    assert sandboxed.run("$ touch new", checks=(escape,)).status == "succeeded"
    assert not (sandboxed.project / "escaped").exists()


def test_a_sandbox_that_does_not_work_is_never_skipped_silently(world):
    tools = world.root / "tools"
    tools.mkdir()
    (tools / "bwrap").write_text("#!/bin/sh\necho 'no user namespaces' >&2; exit 1\n")
    (tools / "bwrap").chmod(0o755)
    world.env["PATH"] = f"{tools}:{world.env['PATH']}"
    with pytest.raises(Refused, match=r"no user namespaces.*--native"):
        world.plan("$ touch new", native=False)
    with pytest.raises(Refused, match="only inside a sandbox"):
        world.plan("$ touch new", unattended=True)
    world.configure(f"native_projects = ['{world.project}']")
    assert world.plan("$ touch new", native=False).sandbox == "none"
