import pytest

from tests.inbox.desk import Desk
from tests.tui.conftest import same_everywhere  # noqa: F401


@pytest.fixture
def desk(world):
    return Desk(world)
