"""The look of the form that backs up."""

import pytest

from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
def test_backup(snap_compare, size):
    steps = ["Edit src/export.py", [":", *"back up", "enter"], "another disk is safer"]
    app = WatchedApp(Scene().mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))
