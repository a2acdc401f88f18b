from contextlib import asynccontextmanager

import pytest

from quarterdeck.tui import keymap
from quarterdeck.tui.preferences import Preferences
from tests.tui.conftest import same_everywhere  # noqa: F401
from tests.tui.scene import PLACE, Scene
from tests.tui.user import User, WatchedApp


@pytest.fixture
def config(tmp_path):
    yield tmp_path / "config.toml"
    keymap.remap({})


@pytest.fixture
def configured(config):
    """Makes the app on a scene, with these settings, in a terminal that shows everything."""

    def make(settings, scene=None):
        config.write_text(settings)
        preferences = Preferences(str(config), {"TERM": "xterm-256color"})
        return WatchedApp((scene or Scene()).mirror, PLACE, None, preferences)

    return make


@pytest.fixture
def shown(configured):
    @asynccontextmanager
    async def show(settings, scene=None, size=(80, 24)):
        app = configured(settings, scene)
        async with app.run_test(size=size, notifications=True) as pilot:
            yield User(app, pilot)

    return show
