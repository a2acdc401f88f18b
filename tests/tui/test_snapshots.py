"""How each screen looks. `pytest tests/tui/test_snapshots.py --snapshot-update` redraws them."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.errors import Unreachable
from quarterdeck.model.message import Message
from quarterdeck.model.money import CostSummary
from quarterdeck.model.status import Status
from tests.tui.scene import AGENTS, LOG, PERMISSION, PLACE, QUESTION, TASKS, Scene, package, task
from tests.tui.user import User, WatchedApp

EMPTY = {"tasks": (), "approvals": (), "cost": CostSummary()}
TEXT = "Show the order total in the customer's own currency"
REPORT = (
    ("api", "plan", "[x] Write the rows\n[>] Quote the fields\n[ ] Stream the reply"),
    ("api", "text", "## Export\n- Fields are **quoted now**, by `csv.writer`\n"),
    ("api", "text", "```py\nwriter = csv.writer(out)\n```"),
)
TALKING = replace(
    TASKS[4],
    messages=(
        Message(1, "api", "Use semicolons for European shops", 0, "completed"),
        Message(2, "api", "Leave the currency symbol out", 0, "unknown"),
        Message(3, "api", "Then add a header row, as in @docs/sample.csv", 0),
    ),
)
_STAGES = [Status.SUCCEEDED] * 26 + [Status.FAILED] + [Status.RUNNING] * 4 + [Status.QUEUED] * 19
LARGE = task(
    44,
    "Port every report to the new schema",
    Status.RUNNING,
    *(
        package(f"report-{n}", "codex", stage, *[f"report-{n - 5}"] * (n > 40), took=40, ago=ago)
        for n, stage in enumerate(_STAGES)
        for ago in [max(260 - n // 4 * 40, 0)]
    ),
)

# The scene, then steps: a list is keys to press, a string is text to wait for.
SCREENS = {
    "first": (EMPTY, "Say what you want"),
    "no_agent": (EMPTY | {"agents": [replace(a, path=None) for a in AGENTS]}, "No coding agent"),
    "packages": ({},),
    "fifty": ({"tasks": (LARGE,), "approvals": ()}, "shows the other", "bash"),
    "succeeded": ({}, ["j", "j", "j"], "l land"),
    "log": ({}, ["o"], "Stream it"),
    "markdown": ({"log": (*LOG[:-1], *REPORT, LOG[-1])}, ["o"], "quoted now", "Stream the"),
    "log_search": ({}, ["o", "/", *"comma"], "api Fields"),
    "message": (
        {"tasks": (*TASKS[:4], TALKING)},
        "Edit src/export.py",
        ["m", "down", "enter"],
        "earlier ones",
        ["up"],
        "enter edit",
    ),
    "diff": ({}, ["d"], "csv.writer(out)"),
    "checks": ({}, ["v"], "IndexError"),
    "terminals": ({}, ["3"], "git log"),
    "permission": ({}, ["4"], "a allow"),
    "question": ({"approvals": (PERMISSION, QUESTION)}, ["4", "]"], "a answer", ["a"], "choose"),
    "ledger": ({}, ["5"], "of unknown cost"),
    "zoom": ({}, ["+"], "37 Drop Python 3.9      "),
    "filter": ({}, ["/", *"succ"], "/succ"),
    "plan": ({}, ["n", *TEXT, "enter"], "queue it"),
    "options": ({}, ["n", *TEXT, "tab", *"make lint"], "make lint"),
    "cancel": ({}, ["x"], "Cancel task 41?"),
    "help": ({}, ["?"], "Keys in"),
    "palette": ({}, [":", *"ca"], "ca▏"),
}


def playing(steps):
    async def play(pilot):
        user = User(pilot.app, pilot)
        for step in steps:
            await user.sees(step) if isinstance(step, str) else user.press(*step)

    return play


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_screen(snap_compare, name, size):
    given, *steps = SCREENS[name]
    shell = "git log" if size[1] > 24 else "bash"
    loaded = [] if "tasks" in given else ["Edit src/export.py", shell]
    app = WatchedApp(Scene(**given).mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(loaded + steps))


def test_demo(snap_compare):
    app = WatchedApp(Scene().mirror, PLACE._replace(demo=True))
    assert snap_compare(app, run_before=playing(["Edit src/export.py", "end demo"]))


def test_stale(snap_compare):
    scene = Scene()

    async def lose_daemon(pilot):
        await playing(["Edit src/export.py"])(pilot)
        scene.fail(Unreachable("connection_lost", "The connection to the daemon was lost."))
        await playing(["stale"])(pilot)

    assert snap_compare(WatchedApp(scene.mirror, PLACE), run_before=lose_daemon)


def test_too_small(snap_compare):
    assert snap_compare(WatchedApp(Scene().mirror, PLACE), terminal_size=(40, 10))
