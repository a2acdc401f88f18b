"""The main screen in each look, with every status."""

import pytest

from tests.looks.test_looks import EVERY_STATUS
from tests.tui.scene import Scene
from tests.tui.test_snapshots import playing

LOOKS = {
    "dark": 'colours = "dark"',
    "light": 'colours = "light"',
    "16": 'colours = "16"',
    "none": 'colours = "none"',
    "ascii": 'colours = "none"\ncharacters = "ascii"',
}


@pytest.mark.parametrize("name", LOOKS)
def test_look(snap_compare, configured, name):
    app = configured(f"[look]\n{LOOKS[name]}", Scene(EVERY_STATUS))
    steps = ["git log", ["j", "j"], "Edit src/export.py"]
    assert snap_compare(app, terminal_size=(120, 36), run_before=playing(steps))
