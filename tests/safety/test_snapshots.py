"""The boundaries sheet, and the question before work that nothing confines."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.boundary import Boundary
from quarterdeck.protocol import commands
from quarterdeck.protocol.boundary_commands import GetBoundaries
from quarterdeck.tui.mirror import Mirror, Place
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp, at_screen

ALL = "all that you can"
CLAUDE = Boundary(
    "claude",
    "bubblewrap",
    f"{ALL}, less what is hidden",
    ("its workspace", "~/.claude", "its temp and cache"),
    "the network, loopback included; no hidden socket",
    read_only=("~/.claude/hooks", "~/.claude/settings.json"),
    hidden=("~/.aws", "~/.codex", "~/.ssh", "~/shop/.env", "/run/user", "/run/docker.sock"),
    censored=("~/.npmrc",),
    variables=("ANTHROPIC_API_KEY",),
)
FOUND = [
    CLAUDE,
    Boundary("handoff", "nothing: you run the tool yourself", ALL, (ALL,), ALL, confined=False),
    replace(CLAUDE, name="checks", writes=("its workspace",), read_only=(), variables=()),
]


class WithBoundaries(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, GetBoundaries):
            return FOUND
        return await super().call(command, command_id)


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
def test_boundaries(snap_compare, size):
    steps = playing(["Edit src/export.py", ["Z"], "Enforced by"])
    app = WatchedApp(WithBoundaries().mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=steps)


async def test_a_rework_with_no_sandbox_asks_and_keeps_its_text_meanwhile(world):
    task = world.run("$ touch new")
    place = Place("devbox", str(world.project))
    async with at_screen(Mirror(world.home, world.env), place) as user:
        await user.sees("l land")
        user.press("w")
        await user.sees("Rework task 1")
        user.type("$ touch more")
        for answer in "ny":
            user.press("enter")
            await user.sees("Run it with no sandbox?")
            user.press(answer)
            await user.sees(without=["Run it with no sandbox?"])
        await user.sees(without=["Rework task 1"])
    assert world.call(commands.Wait((task.id,)))[0].changed_files == ("more", "new")
