"""The whole job by keyboard: real tmux at 80x24, real agent CLIs, the scripted model API."""

import os
import select
import subprocess
import time

import pytest

from tests.support.needs import need
from tests.support.real_agents import real_agent
from tests.support.world import QD

PATIENCE = 60

# When it fails, its output is the scripted model's next step.
CHECK = (
    "grep -qx hello greeting.txt || { echo '@@write greeting.txt hello @@say fixed'; exit 1; }\n"
)


class Tmux:
    """`qd` in a server of its own. The control client tells us when the pane has printed."""

    def __init__(self, world):
        self._tmux = [need("tmux"), "-u", "-f", os.devnull, "-S", "tmux.sock"]
        self._where = {"cwd": world.root, "env": world.env}
        session = [
            "new-session",
            "-x80",
            "-y24",
            "-c",
            str(world.project),
            f"{QD}; echo left $?; cat",
        ]
        self._control = subprocess.Popen(
            [*self._tmux, "-C", *session],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **self._where,
        )
        self._control.stdout.readline()

    def press(self, *keys):
        self._run("send-keys", *keys)

    def type(self, text):
        self._run("send-keys", "-l", text)

    def sees(self, *texts):
        deadline = time.monotonic() + PATIENCE
        while True:
            shown = self._run("capture-pane", "-p")
            if all(text in shown for text in texts):
                return
            left = deadline - time.monotonic()
            assert left > 0, f"wanted {texts} in\n{shown}"
            if select.select([self._control.stdout], [], [], left)[0]:
                os.read(self._control.stdout.fileno(), 1 << 16)

    def close(self):
        self._run("kill-server")
        self._control.communicate()

    def _run(self, *arguments):
        command = [*self._tmux, *arguments]
        return subprocess.check_output(command, text=True, **self._where)


@pytest.fixture(params=["claude", "codex"])
def agent(request, sandboxed):
    with real_agent(request.param, sandboxed) as agent:
        settings = (
            f'default_agent = "{agent.name}"\n[[checks]]\nname = "greets"\ncmd = "sh check"\n'
        )
        sandboxed.commit({"quarterdeck.toml": settings, "check": CHECK})
        agent.start_daemon()
        yield agent


@pytest.fixture
def tmux(agent):
    tmux = Tmux(agent.world)
    yield tmux
    tmux.close()


def test_a_change_is_allowed_checked_reworked_and_landed(agent, tmux):
    project = agent.world.project
    tmux.sees("No tasks yet")
    tmux.type("nGreet @@run touch allowed.txt @@write greeting.txt helo @@say written\r")
    tmux.sees("Greet @@run", "sh check", "bubblewrap", "enter queue it")
    tmux.press("Enter")

    tmux.sees("1 needs you", f"{agent.name} asks permission")
    tmux.press("a")
    tmux.sees("touch allowed.txt", "a allow")
    tmux.press("a")

    tmux.sees("round 2", "greets passed", "l land")
    tmux.press("v")
    tmux.sees("attempt 2", "greets passed", "attempt 1", "greets failed")
    tmux.press("d")
    tmux.sees("+hello")
    assert not (project / "greeting.txt").exists()

    tmux.press("l")
    tmux.sees("Task 1 landed on main")
    assert (project / "greeting.txt").read_text().strip() == "hello"
    assert (project / "allowed.txt").exists()

    tmux.press("5")
    tmux.sees(f"{agent.api.served.total:,} tokens")
    tmux.press("q")
    tmux.sees("left 0")
