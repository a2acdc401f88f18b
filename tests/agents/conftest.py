import pytest

from tests.support.real_agents import real_agent


@pytest.fixture(params=["claude", "codex"])
def agent(request, world):
    with real_agent(request.param, world) as agent:
        yield agent
