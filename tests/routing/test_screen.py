import pytest

from quarterdeck.model.routing import RouteRow, Routes
from quarterdeck.protocol.route_commands import ListRoutes
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

CENT = 10_000_000
CHEAP = {"agent": "opencode", "model": "deepseek-v4-pro", "cli_model": "deepseek/deepseek-v4-pro"}
CHEAP |= {"prices.input": "0.44", "prices.output": "0.87", "specialties": "fix, tests"}
ROWS = (
    RouteRow(
        *("cheap", "opencode", "deepseek-v4-pro", CHEAP, True, ""),
        *(71.5, "learnt", 6 * CENT, "learnt", 12, {"fix": 0.013}),
    ),
    RouteRow(
        *("opus", "claude", "claude-opus-4-8", {}, True, "at its limit until Tue 14:00"),
        *(83.8, "public", 74 * CENT, "public", 0, {}),
    ),
    RouteRow("codex", "codex", None, {}, False, "", None, "assumed", None, "assumed", 0, {}),
)
SCREENS = {
    "list": (),
    "search": (["/", *"opus"], "/opus"),
    "edit": (["enter"], "Edit cheap"),
    "policy": (["p"], "How the router chooses"),
}


class WithRoutes(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, ListRoutes):
            return Routes(ROWS, "balanced", True, "off")
        return await super().call(command, command_id)


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_routes(snap_compare, name, size):
    steps = ["Edit src/export.py", ["M"], "x remove", *SCREENS[name]]
    app = WatchedApp(WithRoutes().mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))


async def test_a_route_is_added_mended_found_and_removed_by_keyboard(world, screen, fleet):
    async with screen() as user:
        user.press("M")
        await user.sees("cheap", "strong", "$1.40")
        user.press("a")
        await user.sees("Add a route")
        user.press(*"third", "tab", *"cheap", "tab", "tab", "tab", *"800", "enter")
        await user.sees("Quality cannot be '800'")
        user.press("backspace", "enter")
        await user.sees("▌third", "80 of 100", without="Add a route")
        user.press("/", *"thi", "enter")
        await user.sees("third", without="strong")
        user.press("x")
        await user.sees("Remove third?")
        user.press("y")
        await user.sees("Nothing matches")
        user.press("p")
        await user.sees("How the router chooses")
        user.press("e")
        await user.sees("economy · review off")
    assert world.plan("Go").packages[0].route.name == "cheap"


async def test_the_form_explains_the_route_and_the_result_is_rated(world, screen, fleet):
    fleet.usual(f'native_projects = ["{world.project}"]')
    world.run("Fix it\nstrong: touch done")
    async with screen() as user:
        await user.sees("Fix it")
        user.press("*")
        await user.sees("Rate the result")
        user.press("5")
        await user.sees("Rated strong: 5 of 5")
        user.press("n", *"Add more", "enter")
        await user.sees("strong · about $1.40", "no check", "cheap · about $0.05 · 75% chance")
