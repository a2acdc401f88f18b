"""How review and delivery look. `--snapshot-update` redraws them."""

import pytest

from tests.review.scene import Reviewed
from tests.tui.scene import PLACE
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

OPEN = (["r"], "ROUND_HALF_UP")
COMMENT = (*OPEN, [*"jjjjj", "c", *"Name it after the currency's smallest unit"], "smallest unit")
SCREENS = {
    "unified": (*COMMENT, ["enter"], "» Name it"),
    "split": (*OPEN, ["s", "j"], "s unified"),
    "binary": (*OPEN, ["tab", "j"], "A binary file"),
    "comment": COMMENT,
    "send": (*COMMENT, ["enter", "w"], "Rework task 40"),
    "rounds": (*OPEN, ["r"], "round 2"),
    "keys": (*OPEN, ["?"], "Keys in"),
    "overview": (),
    "findings": (["v"], "coverage.xml"),
    "land": (["L"], "one for each round"),
    "flags": (["L", "enter"], "with its flags?"),
    "undo": (["j", "j", "u"], "Undo task 38?"),
    "pull_request": (["P"], "as a draft"),
    "verdict": (["V", "t"], "Passed"),
    "init": (["I"], "Write the settings?"),
    "disk": (["U"], "Reclaimable"),
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_review(snap_compare, name, size):
    async def play(pilot):
        await playing(["l land", "bash", *SCREENS[name]])(pilot)
        for worker in [each for each in pilot.app.workers if each.group == "colour"]:
            await worker.wait()

    assert snap_compare(WatchedApp(Reviewed().mirror, PLACE), terminal_size=size, run_before=play)
