"""Keys of the user's own."""

import tomllib

import pytest

from quarterdeck.model.money import CostSummary
from quarterdeck.protocol.commands import Cancel
from quarterdeck.tui import keymap
from tests.tui.scene import Scene

OWN = """
[keys]
new = "f2"
cancel = []
down = ["ctrl+n", "down"]
help = "f1"
board = "f3"
board_add = "N"
shell = "f4"
pane_queue = "!"
"""


def test_the_keys_as_they_come_have_no_clash_and_each_id_one_screen():
    for where, actions in keymap.places():
        keys = [k for a in actions if not getattr(a, "gives_way", False) for k in a.keys]
        assert len(keys) == len(set(keys)), where
    for name in keymap.SCREENS:
        ids = {each.id for each in keymap.screen_table(name)}
        assert all(each.startswith(f"{name}_") for each in ids - keymap.SHARED)
    listed = [action.id for _, actions in keymap.sections() for action in actions]
    assert sorted(listed) == sorted({a.id for _, actions in keymap.places() for a in actions})


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('lnad = "f5"', ["keys.lnad is ignored: no action has that id; the nearest is land."]),
        ('land = "ctrl+m"', ["'ctrl+m' is not a key"]),
        ("land = 5", ["5 is not a key"]),
        ('land = "q"', ["q is the key of quit in the queue pane"]),
        ('down = "f"', ["f is the key of review_next_mark on the review screen"]),
        ('land = "f5"\ndiff = "f5"', ["keys.land is ignored: f5", "keys.diff is ignored: f5"]),
        ('land = "d"\ndiff = "q"', ["keys.diff is ignored: q", "keys.land is ignored: d"]),
        ("quit = []", ["it must have a key"]),
        ('shell = "ctrl+g"', ["ctrl+g is terminal.escape_key"]),
    ],
)
def test_a_mistake_is_named_and_costs_only_its_own_entry(config, table, said):
    problems = keymap.remap(tomllib.loads(f'{table}\nretry = "f9"'), "ctrl+g")
    assert len(problems) == len(said)
    assert all(words in problem for words, problem in zip(said, problems, strict=True))
    assert [keymap.key(each) for each in ("land", "diff", "quit", "retry")] == [*"ldq", "f9"]


def test_two_keys_can_be_swapped(config):
    assert keymap.remap({"land": "d", "diff": "l"}) == []
    assert (keymap.key("land"), keymap.key("diff")) == ("d", "l")


async def test_hints_in_empty_panes_and_other_screens_follow(shown):
    async with shown(OWN, Scene(tasks=(), approvals=(), cost=CostSummary()), (120, 36)) as user:
        await user.sees("f2 starts one", "f2  Start a task", "f4 opens a shell", "! Queue")
        await user.sees("f2 new", "f1 help")
        user.press("n", "f3")
        await user.sees("N add item", "f1 help")
        user.press("a", "N")
        await user.sees("New open item")
        user.press("escape", "f3")
        await user.sees("f2 starts one", without="add item")


async def test_old_keys_are_dead_and_an_edit_applies_at_the_next_key(shown, config):
    scene = Scene()
    async with shown(OWN, scene) as user:
        await user.sees("1 of 7", without="x cancel")
        user.press("x", "j", "j", "ctrl+n")
        await user.sees("2 of 7")
        user.press("f1")
        await user.sees("Keys in", "f2 ")
        user.press("escape", ":", *"cancel", "enter", "y")
        await user.sees("2 of 7", without="Cancel task")
        await user.pilot.pause()
        assert Cancel(42) in scene.calls
        config.write_text('[keys]\nnew = "f6"\nlnad = "f7"\n')
        user.press("j")
        await user.sees("3 of 7", "f6 new", "keys.lnad is ignored")


def test_the_commands_name_mistakes(world):
    refused = world.qd("config", "set", "keys.land", "ctrl+m")
    assert refused.returncode == 2 and "is not a key" in refused.stderr
    assert "q is the key of quit" in world.qd("config", "set", "keys.land", "q").stderr
    world.configure('[keys]\nland = "q"\ndiff = ["f5", "f6"]')
    listed = world.qd_json("keys", code=1)
    keys = {action["id"]: action["keys"] for action in listed["actions"]}
    assert (keys["land"], keys["diff"], len(listed["problems"])) == (["l"], ["f5", "f6"], 1)
