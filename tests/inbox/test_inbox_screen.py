"""Answering for a task or for good, the rules and the audit trail, by keyboard."""

from pathlib import Path

from quarterdeck.tui.mirror import Mirror, Place
from tests.inbox.desk import runs
from tests.tui.user import at_screen


async def test_for_this_task_and_always(desk, world):
    desk.configure("# mine")
    task = desk.submit(*(runs(f"make {goal}") for goal in ("a", "a", "'b c'", "'b c'", "d")))
    async with at_screen(Mirror(world.home, world.env), Place("box", str(world.project))) as user:
        await user.sees("1 waiting")
        user.press("a")
        await user.sees("make a", "a allow")
        user.press("A")
        for number in (2, 3):
            await user.sees(f"Approval {number}:")
            user.press("4")
            await user.sees("a allow")
            user.press("Y", "y")
        await user.sees("succeeded")
        user.press("F", *"make 'b c'", "enter")
        await user.sees("allow commands #2   make d")
        user.press("enter")
        await user.sees("allow: it matches `make 'b c'`")
        user.press("escape", "W")
        await user.sees("approval 1, for this task", "rules.allow.commands #1")
    assert desk.told(task) == ["allow"] * 5
    assert "# mine" in Path(world.home.config_file).read_text()
