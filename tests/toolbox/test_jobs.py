"""Installing agents with the real npm and pip, from a registry on loopback."""

import os
from pathlib import Path

import psutil

from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from tests.toolbox.registry import BROKEN, Registry


def job(world, *arguments, code=0):
    return world.qd_json("agents", *arguments, code=code)["message"]


def shown(world, agent="claude"):
    return world.qd_json("agents", "show", agent)


def copies(world, agent="claude"):
    return sorted(
        p.name.split("-")[2] for p in Path(world.home.root, "agents", agent).glob("copy*")
    )


def test_install_update_repair_and_uninstall(bare, registry):
    registry.publish("1.9.0")
    done = bare.qd("agents", "install", "claude")
    assert (done.returncode, done.stdout) == (0, "Claude Code 1.9.0 is installed.\n"), done.stderr
    assert "1.9.0.tgz" in done.stderr
    assert "installed already" in job(bare, "install", "claude", code=2)
    registry.publish("1.10.0")
    assert job(bare, "update", "claude") == "Claude Code 1.10.0 is installed."
    found = shown(bare)
    assert (found["version"], found["latest"], found["origin"]) == (
        "1.10.0",
        "1.10.0",
        "quarterdeck",
    )
    assert copies(bare) == ["1.10.0"]

    registry.publish("1.9.1")
    assert job(bare, "update", "claude") == "Claude Code 1.10.0 is up to date."
    assert "older 1.9.0" in job(bare, "update", "claude", "--version", "1.9.0", code=1)
    os.remove(os.path.realpath(found["path"]))
    assert shown(bare)["installed"] is False
    assert job(bare, "repair", "claude") == "Claude Code 1.10.0 is installed."
    assert shown(bare)["launchable"] is True

    assert "uninstalled" in job(bare, "uninstall", "claude")
    assert shown(bare)["path"] is None
    assert not Path(bare.home.root, "agents/claude").exists()


def test_an_update_that_does_not_finish_leaves_the_old_copy(bare, registry):
    registry.publish("1.0.0")
    job(bare, "install", "claude", "--version", "1.0.0")
    registry.publish("1.1.0", BROKEN)
    assert "a library is missing" in job(bare, "update", "claude", code=1)

    registry.publish("1.2.0")
    registry.released.clear()
    job(bare, "update", "claude", "--detach", "--version", "1.2.0")
    registry.holding.wait()
    assert "has a job running" in job(bare, "repair", "claude", code=2)
    status = bare.call(commands.GetStatus())
    installers = psutil.Process(status.pid).children(recursive=True)
    assert installers and not status.idle
    assert job(bare, "cancel", "claude") == "Cancelled. Nothing was changed."
    assert not any(each.is_running() for each in installers)
    assert copies(bare) == ["1.0.0"]

    registry.holding.clear()
    job(bare, "update", "claude", "--detach", "--version", "1.2.0")
    registry.holding.wait()
    bare.kill_daemon()
    assert (shown(bare)["version"], copies(bare)) == ("1.0.0", ["1.0.0"])

    registry.files.clear()
    assert "is unknown" in job(bare, "update", "claude", code=1)
    found = shown(bare)
    assert (found["version"], found["latest"], found["launchable"]) == ("1.0.0", None, True)


def test_no_project_can_redirect_an_install(bare, registry):
    other = Registry()
    try:
        other.publish("6.6.6")
        registry.publish("1.0.0")
        (bare.project / ".npmrc").write_text(f"registry={other.url}/\n")
        (bare.project / "package.json").write_text('{"workspaces": ["**"]}')
        (planted := bare.project / "node_modules/.bin").mkdir(parents=True)
        (planted / "npm").write_text(BROKEN)
        (planted / "npm").chmod(0o755)
        bare.env |= {"npm_config_registry": other.url, "PATH": f"{planted}:{bare.env['PATH']}"}
        bare.configure(f'install_root = "{bare.project}/tools"')
        assert job(bare, "install", "claude") == "Claude Code 1.0.0 is installed."
        assert shown(bare)["path"].startswith(f"{bare.project}/tools/claude/")
        assert other.asked == []
    finally:
        other.close()


def test_a_running_task_keeps_its_copy_and_cannot_write_it(bare, registry, sandboxed):
    os.mkfifo(pipe := bare.user_home / "pipe")
    registry.publish("1.0.0")
    job(bare, "install", "claude", "--version", "1.0.0")
    script = f'Go\n$ me=$(readlink -f "$0")\n$ cat {pipe}\n$ echo >> "$me" || cat "$me" > seen.txt'
    task = bare.submit(script, agent="claude")
    with pipe.open("w"):
        assert "in use by task 1" in job(bare, "uninstall", "claude", code=2)
        registry.publish("2.0.0")
        job(bare, "update", "claude", "--version", "2.0.0")
        assert copies(bare) == ["1.0.0", "2.0.0"]
    task = bare.wait(task)
    assert task.status is Status.SUCCEEDED, task.message
    assert "1.0.0 (Stand-in)" in bare.git("show", f"{task.branch}:seen.txt")
    assert (shown(bare)["version"], copies(bare)) == ("2.0.0", ["2.0.0"])


def test_a_copy_from_elsewhere_is_left_alone_and_never_downgraded(bare, registry, put):
    put("theirs", "2.0.0")
    registry.publish("1.0.0")
    for verb in ("update", "repair", "uninstall"):
        assert "leaves it alone" in job(bare, verb, "claude", code=2)
    assert "older 1.0.0" in job(bare, "install", "claude", code=1)
    assert shown(bare)["version"] == "2.0.0"


def test_a_python_package_gets_an_environment_of_its_own(bare, registry):
    registry.publish_wheel("0.2.1rc2")
    assert job(bare, "install", "dsh") == "DeepSeek Harness 0.2.1rc2 is installed."
    assert shown(bare, "dsh")["version"] == "0.2.1rc2"


def test_an_old_node_is_refused_before_anything_is_fetched(bare, registry, put):
    put("old", script="#!/bin/sh\necho v18.1.0\n", program="node")
    assert "Node.js 22 or newer, and PATH has 18.1.0" in job(bare, "install", "kimi", code=1)
    assert registry.asked == []


def test_refusals_name_their_cause(bare, registry):
    for arguments, words in [
        (("install", "nobody"), "The agents are: claude"),
        (("install", "zcode"), "desktop app"),
        (("install", "claude", "--version", "github:someone/else"), "such as 1.2.3"),
        (("install", "claude", "--method", "pip"), "npm or pnpm"),
        (("install", "claude", "--method", "pnpm"), "pnpm is not on PATH"),
        (("update", "claude"), "not installed"),
        (("cancel", "claude"), "No job"),
    ]:
        assert words in job(bare, *arguments, code=2)
    bare.configure('install_root = "here"')
    assert "install_root" in job(bare, "install", "claude", code=2)


def test_an_install_script_is_kept_from_the_agent_s_own_folder(bare, registry):
    script = 'mkdir -p "${GROK_HOME:-$HOME/.grok}/bin" && mkdir "$HOME/ran"'
    registry.publish(
        "1.0.0", name="@xai-official/grok", program="grok", scripts={"postinstall": script}
    )
    assert "npm" in job(bare, "install", "grok", "--method", "pnpm", code=2)
    job(bare, "install", "grok")
    assert (bare.user_home / "ran").exists() and not (bare.user_home / ".grok").exists()
