import json
import sys
from pathlib import Path

import pytest

from tests.tui.conftest import same_everywhere, screen  # noqa: F401

SPENDER = [sys.executable, "-S", str(Path(__file__).with_name("spender.py"))]


@pytest.fixture
def configure(world):
    """Writes config.toml with the agents `key`, on an API key, and `plan`, on a subscription."""

    def write(text=""):
        agents = {"key": SPENDER, "plan": [*SPENDER, "--plan"]}
        tables = (
            f'\n[agents.{name}]\nprotocol = "claude"\nargv = {json.dumps(argv)}'
            for name, argv in agents.items()
        )
        world.configure(f'native_projects = ["{world.project}"]\n' + text + "".join(tables))

    write()
    return write
