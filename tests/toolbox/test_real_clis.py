"""Probing the real CLIs, whose only network is the scripted model API."""

import pytest

from tests.support.real_agents import real_agent


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_only_the_connection_test_calls_a_model(name, bare, bubblewrap):
    with real_agent(name, bare) as agent:
        agent.start_daemon()
        keys = {key: bare.env.pop(key) for key in list(bare.env) if key.endswith("_API_KEY")}
        (settings := agent.state / "config.toml").touch()
        settings.rename(aside := agent.state / "aside")
        found = bare.qd_json("agents", "show", name)
        assert [found[f] for f in ("launchable", "logged_in", "model_access")] == [
            True,
            False,
            None,
        ]
        assert found["version"] and found["support"] == "verified"
        aside.rename(settings)
        bare.env |= keys
        assert bare.qd_json("agents", "offers", name)["models"]
        assert "--yes" in bare.qd_json("agents", "test", name, code=2)["message"]
        assert not agent.api.requests

        task = bare.qd_json("agents", "test", name, "--yes")
        assert task["usage"]["output"] and agent.api.requests
        found = bare.qd_json("agents", "show", name)
        assert (found["logged_in"], found["model_access"]) == (True, True)
        [attempt] = bare.qd_json("report", task["id"])["attempts"]
        assert attempt["program"]["version"] == found["version"]
