import pytest
from msgspec.structs import replace

from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import ScheduleRow, Template, When
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.protocol.commands import ListTasks, MakePlan
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

ROWS = (
    (
        "Bump the dependencies",
        "0 3 * * mon-fri",
        "active",
        "Tue 2030-01-08 03:00",
        12,
        40,
        "landed",
    ),
    ("Add types to the cart", "22:00-06:00", "active", "Mon 2030-01-07 22:00", 0, None, ""),
    ("Look for dead code", "@weekly", "paused", "paused", 2, 31, "failed"),
)
SCREENS = {
    "list": (),
    "edit": (["enter"], "Edit schedule 1"),
    "templates": (["t"], "Many tasks from a file"),
}


class WithSchedules(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, commands.ListTemplates):
            return [Template("bump", Request("Bump {{package}} to {{version}}", ""))]
        return await super().call(command, command_id)

    async def stream(self, command):
        if not isinstance(command, commands.WatchSchedules):
            async for item in super().stream(command):
                yield item
            return
        rows = []
        for at, (text, when, state, due, *runs) in enumerate(ROWS, 1):
            plan = replace(await self.call(MakePlan(Request(text, PLACE.project))), title=text)
            rows.append(
                ScheduleRow(at, When.typed(when), plan, state, None, due, "Europe/Paris", *runs)
            )
        yield rows


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_schedules(snap_compare, name, size):
    steps = ["Edit src/export.py", ["&"], "x remove", *SCREENS[name]]
    app = WatchedApp(WithSchedules().mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))


async def test_a_schedule_is_added_edited_paused_run_and_removed_by_keyboard(world, screen):
    async with screen() as user:
        user.press("&")
        await user.sees("Nothing is scheduled")
        user.press("a", *"$ touch a", "tab", *"0 3 1 13 *", "enter")
        await user.sees("bad month")
        user.press(*["backspace"] * 3, *" *", "enter")
        await user.sees("-01-01 03:00, then", "schedule it")
        user.press("enter")
        await user.sees("cron 0 3 1 1 *", without="New schedule")
        user.press("e", "b", "enter")
        await user.sees("Edit schedule 1", "schedule it")
        user.press("enter")
        await user.sees("$ touch ab", without="Edit schedule")
        user.press("p")
        await user.sees("paused")
        user.press("r", "y")
        await user.sees("1 succeeded")
        user.press("x", "y")
        await user.sees("Nothing is scheduled")
    assert world.call(ListTasks())[0].changed_files == ("ab",)


async def test_the_form_saves_and_fills_a_template_and_takes_a_file(world, screen):
    (world.root / "tasks.txt").write_text("$ touch one\n$ touch two\n")
    async with screen() as user:
        user.press("n", *"Fix {{what}}", "ctrl+o")
        await user.sees("Save the form")
        user.press("s", *"fix", "enter")
        await user.sees("Saved the template")
        user.press("n", "ctrl+o")
        await user.sees("fix: Fix {{what}}")
        user.press("1", "enter")
        await user.sees("needs a value for what")
        user.press(*"[b]it", "enter")
        await user.sees("New task", "Fix [b]it")
        user.press("ctrl+o")
        await user.sees("Many tasks from a file")
        user.press("f", *"../tasks.txt", "enter")
        await user.sees("Queue 2 tasks?", "Line 1   $ touch one")
        assert not world.call(ListTasks())
        user.press("y")
        await user.sees("Queued 2 tasks")
