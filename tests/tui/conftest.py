from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from pytest_textual_snapshot import SVGImageExtension

from quarterdeck.tui.mirror import Mirror, Place
from tests.tui.user import at_screen

SNAPSHOTS = Path(__file__).parents[2] / "snapshots" / "test_snapshots"


@pytest.fixture(autouse=True)
def same_everywhere(monkeypatch):
    """The plugin has no option for where snapshots go."""
    monkeypatch.setattr(SVGImageExtension, "dirname", classmethod(lambda *_, **__: str(SNAPSHOTS)))
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def screen(world):
    """Opens the screen on the world's daemon, where the project may run without a sandbox."""
    world.configure(f'native_projects = ["{world.project}"]')

    @asynccontextmanager
    async def open_screen(size=(80, 24)):
        mirror = Mirror(world.home, world.env)
        async with at_screen(mirror, Place("devbox", str(world.project)), size) as user:
            await user.sees("running")
            yield user

    return open_screen
