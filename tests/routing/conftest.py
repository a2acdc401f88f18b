import json
from pathlib import Path

import pytest

from tests.tui.conftest import same_everywhere, screen  # noqa: F401


class Fleet:
    """Stand-in agents behind routes. Each runs the lines of its prompt that start with its name."""

    def __init__(self, world):
        self.world = world

    def configure(self, text="", **routes):
        lines = [text]
        for name, own in routes.items():
            script = f"tee {self.world.root}/{name}.prompt | sed -n 's/^{name}: //p' | sh -e"
            lines += [f"[agents.{name}]", 'protocol = "command"']
            lines += [f"argv = {json.dumps(['sh', '-c', script])}", f"[routes.{name}]"]
            lines += [f"{key} = {json.dumps(value)}" for key, value in own.items()]
        Path(self.world.home.config_file).write_text("\n".join(lines) + "\n")

    def usual(self, text=""):
        cheap, strong = {"quality": 75, "task_usd": 0.05}, {"quality": 92, "task_usd": 1.4}
        self.configure(text, cheap=cheap, strong=strong)

    def prompt(self, name):
        path = self.world.root / f"{name}.prompt"
        return path.read_text() if path.exists() else None


@pytest.fixture
def fleet(world):
    world.env["PATH"] = "/usr/bin:/bin"  # without the real agents, each of which would be a route
    made = Fleet(world)
    made.usual()
    return made
