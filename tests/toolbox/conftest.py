import os
import sys
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.toolbox.registry import AGENT, Registry
from tests.tui.conftest import same_everywhere, screen  # noqa: F401


@pytest.fixture
def bare(world):
    """A world whose PATH has no agent, whatever this machine has."""
    tools = world.root / "tools"
    tools.mkdir()
    (tools / "python3").symlink_to(os.path.realpath(sys.executable))
    wanted = "sh env sed cat git node npm bwrap id mkdir test readlink dirname uname"
    for folder in filter(os.path.isdir, world.env["PATH"].split(os.pathsep)):
        for name in wanted.split():
            if Path(folder, name).exists() and not (tools / name).exists():
                (tools / name).symlink_to(Path(folder, name))
    world.env["PATH"] = str(tools)
    return world


@pytest.fixture
def put(bare):
    """Puts a stand-in agent in a folder at the front of PATH."""

    def put(folder, version="1.0.0", script=AGENT, program="claude"):
        path = bare.root / folder / program
        path.parent.mkdir(exist_ok=True)
        path.write_text(script.replace("{version}", version))
        path.chmod(0o755)
        bare.env["PATH"] = f"{path.parent}{os.pathsep}{bare.env['PATH']}"
        return path

    return put


@pytest.fixture
def registry(bare):
    """The one that the user's own settings name."""
    need("npm")
    registry = Registry()
    (bare.user_home / ".npmrc").write_text(f"registry={registry.url}/\nfetch-retries=0\n")
    (bare.user_home / ".config/pip").mkdir(parents=True)
    index = f"[global]\nindex-url = {registry.url}/simple\n"
    (bare.user_home / ".config/pip/pip.conf").write_text(index)
    yield registry
    registry.close()
