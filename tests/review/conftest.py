import pytest

from quarterdeck.tui import actions
from quarterdeck.tui.delivery.actions import DELIVERY_ACTIONS
from tests.tui.conftest import same_everywhere, screen  # noqa: F401


@pytest.fixture(autouse=True)
def delivery_keys(monkeypatch):
    monkeypatch.setattr(actions, "ACTIONS", (*actions.ACTIONS, *DELIVERY_ACTIONS))
