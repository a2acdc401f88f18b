"""qd uninstall."""

import os
import re
import shutil
from pathlib import Path

import quarterdeck
from quarterdeck.daemon.uninstall.data import OURS
from quarterdeck.protocol.commands import Cancel, GetTask, Land, SetPaused
from quarterdeck.protocol.mcp_commands import Register


def kinds(things):
    return sorted(thing["kind"] for thing in things)


def test_it_takes_back_what_is_ours_and_keeps_all_work(world):
    tools = world.root / "bin"  # so that neither systemd nor an agent is reached
    tools.mkdir()
    for name in ("git", "sh", "sed", "touch", "sleep"):
        (tools / name).symlink_to(shutil.which(name))
    world.env["PATH"] = str(tools)
    root, state = Path(world.home.root), Path(world.home.state)
    unit = Path(world.qd_json("daemon", "install")["unit"])
    registered = world.call(Register("gemini"))
    landed, passed = world.run("$ touch landed"), world.run("$ touch passed")
    world.qd("term", "open", "--task", landed.id, "--", "sleep", "100")
    world.call(Land(landed.id))  # the terminal keeps its worktree there
    Path(landed.packages[0].workspace, "afterwards").write_text("by hand")
    world.run("$ true")  # it changes nothing, so it needs no branch
    stopped = world.submit("$ echo half > unfinished; echo ready; sleep 100")
    world.until_logged(stopped, "ready")

    busy = world.qd("uninstall")
    assert busy.returncode == 2 and "qd daemon stop" in busy.stderr and unit.exists()
    world.call(Cancel(stopped.id))
    world.call(SetPaused(True))
    unfinished = Path(world.call(GetTask(stopped.id)).packages[0].workspace)
    (unfinished / "mine").write_text("by hand")
    world.submit("$ touch never")
    world.client.shut_down()

    done = world.qd_json("uninstall")
    assert kinds(done["removed"]) == ["MCP server", "service", "skill", "worktree"]
    assert kinds(done["left"]) == ["branch", "data", "settings", *["worktree"] * 3]
    assert not any(map(os.path.exists, (unit, registered.skill_file, world.home.socket)))
    assert "quarterdeck" not in Path(registered.settings_file).read_text()
    assert (unfinished / "unfinished").exists()
    [saved] = (thing["where"] for thing in done["left"] if thing["kind"] == "branch")
    assert world.git("show", f"{saved}:afterwards") == "by hand"

    copy = root / "agents/codex/copy-npm-1.2.3-abc"
    copy.mkdir(parents=True)
    copy.with_name("current").symlink_to(copy.name)
    theirs = [root / "notes", root / "state/notes", state / "notes", copy.with_name("notes")]
    for file in theirs:
        file.write_text("not ours")
    refused = world.qd("uninstall", "--purge")
    assert refused.returncode == 2 and "--yes" in refused.stderr

    stray = state / "worktrees/99-main"
    stray.mkdir()
    held_up = world.qd_json("uninstall", "--purge", "--yes", code=1)
    assert str(stray) in held_up["problems"][0] and (state / "quarterdeck.db").exists()
    branches = [thing["where"] for thing in held_up["left"] if thing["kind"] == "branch"]
    files = [world.git("ls-tree", "--name-only", branch).split() for branch in branches]
    assert files == [["README.md", "landed", "mine", "unfinished"], ["README.md", "passed"]]
    assert branches[1] == passed.branch

    stray.rmdir()
    said = world.qd("uninstall", "--purge", "--yes")
    assert said.returncode == 0 and f"{state}/notes" in said.stdout and "touch never" in said.stdout
    left = {path for path in root.rglob("*") if not path.is_dir()}
    assert left == {*theirs, Path(world.home.config_file)}
    assert world.git("worktree", "list").count("\n") == 0 and not world.git("status", "-s")


def test_a_home_that_was_never_used_is_not_made(world):
    assert world.qd_json("uninstall", "--purge", "--yes")["removed"] == []
    assert os.listdir(world.home.root) == ["config.toml"]


def test_a_purge_knows_every_name_that_the_source_puts_in_the_state():
    sources = Path(quarterdeck.__file__).parent.rglob("*.py")
    pattern = r'(?:\.folder\(|\.state, )"([\w.-]+)"'
    named = {name for file in sources for name in re.findall(pattern, file.read_text("utf-8"))}
    assert "worktrees" in named and not named - set(OURS), "add it to uninstall/data.py"
