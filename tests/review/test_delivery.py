"""Landing, undoing, verifying and reclaiming at the screen, against the real daemon."""

from pathlib import Path

from quarterdeck.protocol import commands
from tests.tui.test_stories import confirm, type_task

GREET = "Greet\n$ echo hello > greeting.txt"
SETTINGS = '[[checks]]\nname = "greets"\ncmd = "cat greeting.txt"\n'


async def test_land_elsewhere_then_undo(world, screen):
    world.git("branch", "release")
    world.run(GREET)
    async with screen() as user:
        await user.sees("l land")
        user.press("L", *"release", "tab", " ", "enter")
        await user.sees("Task 1 landed on release", "Landed   on")
        assert world.git("show", "release:greeting.txt") == "hello"
        assert world.call(commands.GetTask(1)).keep_commits
        user.press("u", "enter")
        await user.sees("Undo task 1?")
        user.press("y")
        await user.sees("Task 1 is reverted on release", "Undone")
    assert world.git("ls-tree", "--name-only", "release") == "README.md"


async def test_flags_are_marked_in_the_diff_and_shown_before_landing(world, screen):
    world.commit({"quarterdeck.toml": SETTINGS})
    world.run(GREET + "\n$ echo 'optional = true' >> quarterdeck.toml; echo '# TODO: x' > a.py")
    async with screen((120, 36)) as user:
        await user.sees("Flags", "! quarterdeck.toml", "fixed by this change")
        user.press("v")
        await user.sees("± 3 files, +3 -0", "▲ a.py:1")
        user.press("r")
        await user.sees("1 flag", "1 warning", "▲ warning:")
        user.press("f", "f")
        await user.sees("! flag:", "+optional = true")
        user.press("l")
        await user.sees("Land task 1 with its flags?", "! quarterdeck.toml")
        assert not (world.project / "greeting.txt").exists()
        user.press("y")
        await user.sees("Task 1 landed on main")


async def test_a_pull_request_pushes_only_after_a_yes(world, screen):
    remote, tools = world.root / "remote.git", world.root / "tools"
    world.git("init", "-q", "--bare", str(remote))
    world.git("remote", "add", "origin", str(remote))
    tools.mkdir()
    (tools / "gh").write_text("#!/bin/sh\ncat > /dev/null; echo https://example.test/pull/7\n")
    (tools / "gh").chmod(0o755)
    world.env["PATH"] = f"{tools}:{world.env['PATH']}"
    task = world.run(GREET)
    async with screen((120, 36)) as user:
        await user.sees("l land")
        user.press("P", "enter", "enter")
        await user.sees("Push task 1?")
        assert world.git("branch", cwd=remote) == ""
        user.press("y")
        await user.sees("PR       https://example.test/pull/7")
    assert world.git("rev-parse", task.branch, cwd=remote) == task.result


async def test_verify_the_project_and_a_task(world, screen):
    world.commit({"quarterdeck.toml": SETTINGS})
    world.run(GREET)
    async with screen() as user:
        await user.sees("l land")
        user.press("V", "p")
        await user.sees("Verify the project", "Not passed", "greets failed")
        user.press("escape", "V", "t")
        await user.sees("Verify task 1", "✓ Passed", "│ hello")


async def test_the_settings_are_written_once(world, screen):
    async with screen() as user:
        user.press("I", "y")
        await user.sees("Wrote")
        assert (world.project / "quarterdeck.toml").exists()
        user.press("I", "y")
        await user.sees("exists")


async def test_a_worktree_is_discarded_only_after_a_yes(world, screen):
    worktree = Path(world.run(GREET).packages[0].workspace)
    async with screen() as user:
        await user.sees("l land")
        user.press("U")
        await user.sees("Free", "x discard")
        user.press("r")
        await user.sees("Freed")
        user.press("x")
        await user.sees("Discard the worktree of task 1")
        assert worktree.exists()
        user.press("y")
        await user.sees("Freed", without=("x discard", "Discard the"))
        assert not worktree.exists()
        user.press("escape", "r")
        await user.sees("+hello")
        user.press("e")
        await user.sees("1 has no worktree")


async def test_the_form_asks_a_read_only_question(world, screen):
    async with screen((120, 36)) as user:
        type_task(user, "What is this?\n$ echo It is a shop.")
        user.press(*["shift+tab"] * 4, " ")
        await user.sees("[x] answer")
        await confirm(user)
        await user.sees("read only", "Answer", "It is a shop.")
    assert world.call(commands.GetTask(1)).read_only
