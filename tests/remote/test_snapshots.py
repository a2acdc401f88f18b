"""How hosts look. `pytest tests/remote/test_snapshots.py --snapshot-update` redraws them."""

import pytest

from quarterdeck.config.hosts import HostSettings
from quarterdeck.model.errors import Unreachable
from quarterdeck.tui.hosts.lookout import Sighting
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

DOWN = Unreachable("link_down", "ssh cannot reach devbox: No route to host")
WAITING = {3: "#12 make release", 4: "#14 Which database should the tests use?"}
STEPS = {
    "list": [["@"], "nothing waits"],
    "add": [["@", "a"], "Program"],
    "link_down": ["link down"],
}


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", STEPS)
def test_hosts(snap_compare, name, size):
    scene = Scene()
    scene.mirror.remote, lookout = True, scene.mirror.lookout

    async def as_it_is():
        pass

    lookout.read, lookout.shown = as_it_is, "devbox"
    lookout.saved = dict.fromkeys(("devbox", "gpu", "office"), HostSettings())
    lookout.others = {
        None: Sighting(seen=True),
        "gpu": Sighting(waiting=WAITING, seen=True),
        "office": Sighting(trouble=DOWN),
    }

    async def play(pilot):
        await playing(["Edit src/export.py", "git log" if size[1] > 24 else "bash"])(pilot)
        if name == "link_down":
            scene.fail(DOWN)
        await playing(STEPS[name])(pilot)

    assert snap_compare(WatchedApp(scene.mirror, PLACE), terminal_size=size, run_before=play)
