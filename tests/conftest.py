import subprocess
import time

import pytest
from hypothesis import settings

from tests.support.gate import Gate
from tests.support.needs import missing, need
from tests.support.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path)
    yield world
    world.close()


@pytest.fixture
def bubblewrap():
    if subprocess.run([need("bwrap"), "--ro-bind", "/", "/", "--unshare-pid", "true"]).returncode:
        missing("bubblewrap cannot run here")


@pytest.fixture
def sandboxed(world, bubblewrap):
    world.native = False
    return world


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path)


@pytest.fixture
def utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()
