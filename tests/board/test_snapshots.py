"""How the Board screen looks."""

import pytest

from quarterdeck.model.board import BoardView, Evidence, Handoff, Item, Letter, Lock, Peer
from quarterdeck.protocol.board_commands import WatchBoard
from tests.tui.scene import NOW, PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp


def by(author, number, text):
    return number, PLACE.project, NOW - 600 + 40 * number, author, text


BUSY = BoardView(
    PLACE.project,
    (
        Peer("41/api", "claude", 41),
        Peer("41/docs", "codex", 41),
        Peer("codex-3f9a01", "codex"),
    ),
    (
        Lock(*by("41/api", 6, "Quoting the fields"), "src/export.py"),
        Lock(*by("41/docs", 7, ""), "docs"),
        Item(*by("operator", 1, "Try the export in a spreadsheet"), "claimed", "41/docs"),
        Item(*by("41/schema", 3, "Drop the old `total` column")),
        Letter(*by("41/api", 9, "Should prices be in cents?"), "operator"),
        Letter(*by("41/api", 8, "The flag is now --csv"), "41/docs", ("41/docs",)),
        Evidence(*by("41/schema", 4, "pytest -q: 14 passed")),
        Handoff(*by("41/schema", 2, "Orders have a currency"), "Two new ones", "Old rows say EUR"),
    ),
)
SCREENS = {
    "busy": (BUSY, ["G"], "Risks: Old rows"),
    "empty": (BoardView(PLACE.project, (), ()), "Nothing is on"),
    "reply": (BUSY, ["r"], "To 41/api"),
}


class WithBoard(Scene):
    async def stream(self, command):
        if isinstance(command, WatchBoard):
            yield self.board
        async for item in super().stream(command):
            yield item


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_board(snap_compare, name, size):
    scene = WithBoard()
    scene.board, *then = SCREENS[name]
    steps = ["Edit src/export.py", ["B"], "a add item", "Peers", *then]
    app = WatchedApp(scene.mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))
