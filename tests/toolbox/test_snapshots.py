"""How the Agents screen looks."""

import pytest
from msgspec.structs import replace

from quarterdeck.model.agent_status import AgentStatus, Fact, Job, Offer, Offers
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.plan import Capabilities
from quarterdeck.protocol.agent_commands import ListOffers, WatchAgents
from tests.tui.scene import PLACE, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

YES, CAN = Fact(True), Capabilities(ask=True, resume=True, model=True, usage=True)
ABSENT = AgentStatus("", "", "acp", "verified", Fact(False), can=CAN, methods=("npm", "pnpm"))
LOG = (
    "$ npm view @google/gemini-cli@latest version",
    "0.72.0",
    "$ npm install --save-exact @google/gemini-cli@0.72.0",
    *(f"npm http fetch GET 200 package-{n}" for n in range(3)),
)


def absent(agent, name, **more):
    return replace(ABSENT, id=agent, name=name, folder=f"/srv/agents/{agent}", **more)


AGENTS = [
    replace(
        absent("claude", "Claude Code", installed=YES, launchable=YES, version="2.1.358"),
        logged_in=Fact(True, "ANTHROPIC_API_KEY is set"),
        model_access=Fact(True, "its last attempt got an answer"),
        path="/srv/agents/claude/current/node_modules/.bin/claude",
        origin="quarterdeck",
        others=("/usr/bin/claude",),
        login=("claude", "auth", "login"),
    ),
    absent(
        "codex", "Codex", installed=YES, launchable=YES, logged_in=Fact(False), version="0.177.4"
    ),
    absent("gemini", "Gemini CLI", job=Job(1, "gemini", "install", log=LOG)),
    absent("opencode", "OpenCode", installed=YES, probing=True),
    absent("kimi", "Kimi Code", path="/usr/bin/kimi"),
    absent("qwen", "Qwen Code"),
    absent("zcode", "ZCode", support="documented", methods=()),
]
FOUND = [
    Diagnosis("database", "ok", "Intact, at schema 1: /srv/state/quarterdeck.db"),
    Diagnosis("git", "fault", "git 2.34.1 cannot merge without a checkout.", "Install git 2.38."),
    Diagnosis("sandbox", "warn", "None works, so tasks need --native.", "Install bubblewrap."),
]
SCREENS = {
    "table": (),
    "job": (["j", "j"], "x cancel"),
    "install": ([*"jjjjj", "i"], "Install Qwen Code?"),
    "offers": (["m"], "Modes"),
    "doctor": (["H"], "Install git"),
}


class WithAgents(Scene):
    async def call(self, command, command_id=None):
        if isinstance(command, ListOffers):
            models = Offer("opus", "For hard work"), Offer("haiku", "The fastest")
            return Offers(models, commands=(Offer("review", "Review a pull request"),))
        return await super().call(command, command_id)

    async def stream(self, command):
        if isinstance(command, WatchAgents):
            yield AGENTS
        async for item in super().stream(command):
            yield item


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_agents(snap_compare, monkeypatch, name, size):
    monkeypatch.setattr("quarterdeck.tui.agents.doctor.diagnose", lambda *_: FOUND)
    steps = ["Edit src/export.py", ["A"], "u update", *SCREENS[name]]
    app = WatchedApp(WithAgents().mirror, PLACE)
    assert snap_compare(app, terminal_size=size, run_before=playing(steps))
