"""How the Settings screen looks."""

import pytest

from quarterdeck.config.layers import Layer, listed
from quarterdeck.model.settings import Overview, Problem, ProjectCommands
from quarterdeck.protocol.settings_commands import GetSettings
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

MINE, PROJECTS = "/srv/config/config.toml", "/srv/shop/quarterdeck.toml"
LAYERS = [
    Layer("global", MINE, {"concurrency": 8, "agents": {"codex": {"path": "/opt/codex"}}}),
    Layer("project", PROJECTS, {"rounds": 3, "checks": [{"cmd": "pytest -q"}]}),
]
# A fixed choice, so that a new setting changes no picture.
SHOWN = ("concurrency", "default_agent", "rounds", "task_timeout", "idle_timeout", "checks.")
SHOWN += ("setup", "terminal.", "agents.codex", "agents.NAME.path")
PROBLEMS = (
    Problem(MINE, "rules.deyn", "`rules.deyn` is not a setting; the nearest is `deny`", True),
    Problem(PROJECTS, "sandbox", "`sandbox` can be set only in your own config.toml", False),
)
COMMANDS = ProjectCommands(PROJECTS, "changed", (("Set-up", "uv sync"), ("Checks", "pytest")), ())
SCREENS = {
    "list": (["j", "j"], "Rework rounds"),
    "filter": (["/", *"time"], "/time"),
    "edit": (["j", "j", "enter"], "Set rounds"),
    "problems": ("New work waits",),
    "trust": (["t"], "trust them"),
}


class WithSettings(Scene):
    troubled = False

    async def call(self, command, command_id=None):
        if not isinstance(command, GetSettings):
            return await super().call(command, command_id)
        settings = tuple(each for each in listed(LAYERS) if each.key.startswith(SHOWN))
        trouble = (PROBLEMS, COMMANDS) if self.troubled else ((), None)
        return Overview(MINE, PROJECTS, settings, *trouble)


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_settings(snap_compare, name, size):
    scene = WithSettings()
    scene.troubled = name in ("problems", "trust")
    steps = ["Edit src/export.py", [","], "x unset", *SCREENS[name]]
    app = WatchedApp(scene.mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))
