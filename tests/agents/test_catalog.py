import pytest

from quarterdeck.agents.catalog import route_for, vendor_state
from quarterdeck.agents.copies import list_agents
from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.model.errors import Refused
from quarterdeck.system.environment import for_child


@pytest.fixture
def env(tmp_path):
    for name in ("bin/claude", "bin/codex", "bin/tool", "shop/run.sh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch(0o755)
    return {"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")}


def route(env, agent, /, model=None, **own):
    settings = Settings(agents={agent: AgentSettings(**own)} if own else {})
    return route_for(agent, settings, env, f"{env['HOME']}/shop", model, None)


def test_agents_are_listed_installed_or_not(env, tmp_path):
    (tmp_path / "bin/codex").unlink()
    settings = Settings(agents={"a": AgentSettings("command", argv=("tool",), scripted=True)})
    claude, codex, *_, own = list_agents(settings, env)
    assert (claude.path, codex.path) == (str(tmp_path / "bin/claude"), None)
    assert (own.id, own.scripted) == ("a", True)
    with pytest.raises(Refused, match="qd agents install codex"):
        route(env, "codex")


def test_an_agent_keeps_its_own_keys_and_no_others(env, tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved/config.toml").write_text('[model_providers.x]\nenv_key = "X_KEY"\n')
    secrets = dict.fromkeys(
        ["X_KEY", "ANTHROPIC_API_KEY", "GH_TOKEN", "AWS_SECRET_ACCESS_KEY"], "x"
    )
    env |= secrets | {"CODEX_HOME": "~/moved"}

    def kept(route):
        return secrets.keys() & for_child(env, route.variables).keys()

    codex = route(env, "codex")
    assert (kept(codex), codex.key_names) == ({"X_KEY"}, ("X_KEY",))
    assert str(tmp_path / "moved/config.toml") in codex.protected
    assert vendor_state(Settings(), env)[:2] == (str(tmp_path / ".claude"), str(tmp_path / "moved"))
    assert kept(route(env, "claude", env=("GH_TOKEN",))) == {"ANTHROPIC_API_KEY", "GH_TOKEN"}
    assert kept(route(env, "own", protocol="claude", argv=("tool",))) == set()
    env["CLAUDE_CODE_USE_BEDROCK"] = "1"
    assert "AWS_SECRET_ACCESS_KEY" in kept(route(env, "claude"))


def test_a_declared_agent_may_wrap_a_built_in_one(env, tmp_path):
    own = route(
        env, "own", "opus", protocol="claude", argv=("./run.sh", "-x"), state=("~/.claude",)
    )
    assert (own.executable, own.argv) == (str(tmp_path / "shop/run.sh"), ("-x",))
    assert str(tmp_path / ".claude/settings.json") in own.protected


@pytest.mark.parametrize(
    ("agent", "options", "words"),
    [
        ("nobody", {}, "claude, codex"),
        ("codex", {"path": "/no/such/codex"}, "/no/such/codex"),
        ("codex", {"path": "codex"}, "absolute path"),
        ("codex", {"argv": ("tool",)}, "built in"),
        ("own", {"argv": ("tool",)}, "needs a `protocol`"),
        ("own", {"protocol": "command"}, "needs an `argv`"),
        ("own", {"protocol": "command", "argv": ("absent",)}, "absent"),
        ("own", {"protocol": "command", "argv": ("tool",), "model": "big"}, "model"),
        ("own", {"protocol": "command", "argv": ("tool",), "state": ("~",)}, "home folder"),
        ("own", {"protocol": "command", "argv": ("tool",), "state": ("here",)}, "absolute"),
    ],
)
def test_refusals_name_their_cause(env, agent, options, words):
    with pytest.raises(Refused, match=words):
        route(env, agent, **options)
