import os

import pytest

from tests.remote.far import Far
from tests.tui.conftest import same_everywhere  # noqa: F401


@pytest.fixture
def far(world, tmp_path, monkeypatch):
    """Saved in the world's settings as `far`."""
    far = Far(tmp_path / "far")
    far.configure(f'native_projects = ["{far.project}"]')
    monkeypatch.setenv("PATH", f"{far.bin}:{os.environ['PATH']}")
    world.env |= {"PATH": os.environ["PATH"], "WHOSE": "near", "ONLY_NEAR": "1"}
    world.configure(f'[hosts.far]\nproject = "{far.project}"')
    yield far
    far.close()
