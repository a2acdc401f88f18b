"""The queue with marks, a package's load, the row on coming back, and the question for several."""

import os
from pathlib import Path

import msgspec
import pytest

from quarterdeck.model.load import Load
from quarterdeck.model.money import Split
from quarterdeck.protocol.queue_commands import ListEnded, WatchLoad, WatchSteps
from tests.tui.scene import COST, NOW, PLACE, TASKS, Scene, spend
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

MARKING = ["j", " ", " ", "g"]
STEPS = {
    "day": (MARKING, "2 marked", "1 of 7", "cpu 87%", "Check: pytest"),
    "several": (["%", "x"], "Left out"),
}


class Morning(Scene):
    def __init__(self):
        super().__init__()
        self.mirror.folder = lambda name: self.files.name
        seen = Path(self.files.name, "at-")
        seen.write_bytes(msgspec.json.encode(COST.ever - Split(spend(3.1))))
        os.utime(seen, (NOW - 33_120,) * 2)

    async def call(self, command, command_id=None):
        return TASKS[:4] if isinstance(command, ListEnded) else await super().call(command)

    async def stream(self, command):
        if isinstance(command, WatchLoad):
            yield {"api": Load(87, 412 << 20, 5)}
        elif isinstance(command, WatchSteps):
            yield "Check: pytest"
        async for item in super().stream(command):
            yield item


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", STEPS)
def test_days_work(snap_compare, name, size):
    shell = "git log" if size[1] > 24 else "bash"
    steps = ["Since you left", "cpu 87%", "Check: pytest", "Edit src/export.py", shell]
    last = ["Edit src/export.py"] * (name == "day")
    play = playing([*steps, *STEPS[name], *last])
    assert snap_compare(WatchedApp(Morning().mirror, PLACE), terminal_size=size, run_before=play)
