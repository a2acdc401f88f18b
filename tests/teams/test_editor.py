"""Teams in the new-task form, and the plan editor."""

from quarterdeck.protocol import commands
from quarterdeck.tui.dialogs.options import OPTIONS
from tests.teams.architects import GOOD, answer, hire
from tests.tui.conftest import screen  # noqa: F401


def tabs_to(option):
    return ["tab"] * (1 + [each.id for each in OPTIONS].index(option))


def queued(world, task=1):
    world.call(commands.Wait((task,)))
    return world.call(commands.GetReport(task))


async def test_a_split_plan_is_edited_and_runs_as_edited(world, screen):  # noqa: F811
    other = '[agents.other]\nprotocol = "command"\nargv = ["touch", "by-other"]\n'
    world.configure(f'native_projects = ["{world.project}"]\n{other}')
    async with screen() as user:
        user.press("n")
        user.paste("Files\n- Add one\n$ touch one\n- Add two\n- Add three")
        user.press(*tabs_to("team"), " ", "enter")
        await user.sees("add-three", "ctrl+t edit packages")
        user.press("ctrl+t")
        await user.sees("1 of 3")
        user.press("j", "x", "u", "j", "K", "g", *"other", "enter", "j", "x")
        await user.sees("2 of 2", "other", without="add-two")
        user.press("d", *"one", "enter", "K")
        await user.sees("add-three comes after add-one; d changes that")
        user.press("k", "d", "enter")
        await user.sees("Packages wait for each other")
        user.press("a", "enter")
        await user.sees("has an empty brief")
        user.press(*"$ touch new", "tab", *"is tidy", "enter", "r", *"tester", "enter")
        await user.sees("2 of 3", "[ ] is tidy", "tester")
        user.press("enter", "escape")
        await user.sees(without=["New task", "Packages ·"])
        user.press("n", "enter")  # closing the form loses no edit
        await user.sees("packages edited", "part-3", "queue it")
        user.press("enter")
        await user.sees("Files", without="New task")
    report = queued(world)
    assert report.task.changed_files == ("by-other", "new", "one")
    assert [(p.id, p.role, p.after, p.checklist) for p in report.plan.packages] == [
        ("add-one", "implementer", (), ()),
        ("part-3", "tester", (), ("is tidy",)),
        ("add-three", "implementer", ("add-one",), ()),
    ]


async def test_edits_are_set_aside_while_the_text_differs(world, screen):  # noqa: F811
    async with screen() as user:
        user.press("n", *"Look", "ctrl+t")
        await user.sees("1 of 1")
        user.press("r", *"researcher", "enter", "enter")
        await user.sees("researcher, reads", "it gives an answer")
        user.press("!", "enter")
        await user.sees("edits set aside", "queue it", without="researcher")
        user.press("backspace", "enter")
        await user.sees("researcher, reads")


async def test_the_architect_is_confirmed_and_then_its_plan(world, screen):  # noqa: F811
    hire(world, "Hm", answer(*GOOD), settings=f'native_projects = ["{world.project}"]')
    async with screen() as user:
        user.press("n", *"Two files", *tabs_to("agent"), *"arch")
        user.press(*tabs_to("architect")[len(tabs_to("agent")) :], " ", "enter")
        await user.sees("costs money", "ask the architect")
        assert world.call(commands.ListTasks()) == []
        user.press("enter")
        await user.sees("two: $ touch b", "queue it")
        assert len(world.call(commands.ListTasks())) == 1
        user.press("!", "enter")  # another task has no claim on that proposal
        await user.sees("ask the architect")
        user.press("backspace", "enter")
        await user.sees("two: $ touch b", "queue it")
        user.press("enter")
        await user.sees(without="New task")
    assert queued(world, 2).task.changed_files == ("a", "b")


async def test_a_race_is_started_from_the_form(world, screen):  # noqa: F811
    async with screen() as user:
        user.press("n", *"$ touch a", *tabs_to("race"), *"sh, sh", "tab", " ", "enter")
        await user.sees("sh, sh_2: all finish")
        user.press("enter")
        await user.sees(without="New task")
    assert queued(world).task.race == "all"
