"""How terminals look. `--snapshot-update` redraws them."""

import asyncio

import pytest
from msgspec.structs import replace

from quarterdeck.model.terminal import Frame, Target, Transcript
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.terminals.core import core_class
from tests.tui.conftest import same_everywhere  # noqa: F401
from tests.tui.scene import PLACE, SHELL, Scene
from tests.tui.test_snapshots import playing
from tests.tui.user import WatchedApp

TESTS = "".join(f"test_cart.py::test_{n} \x1b[32mPASSED\x1b[m\r\n" for n in range(60))
COLOURS = "".join(f"\x1b[{code}m{code} " for code in (*range(30, 38), *range(90, 98)))
OUTPUT = {
    1: f"{COLOURS}\x1b[m\r\n\x1b[1mbold\x1b[m \x1b[4munderline\x1b[m \x1b[7mreverse\x1b[m\r\n$ ",
    2: f"{TESTS}test_cart.py::test_total \x1b[1;31mFAILED\x1b[m\r\n$ ",
}
TERMINALS = [replace(SHELL, bell=True), replace(SHELL, id=2, job="pytest")]
TARGETS = [
    Target("claude", False, "Claude Code", ("/usr/bin/claude",)),
    Target("claude", True, "Log in to Claude Code", ("/usr/bin/claude", "auth", "login")),
]
SCREENS = {
    "typing": (["enter"], "Keys go to"),
    "split": (["|"], "underline"),
    "search": (["/", *"test_3"], "11 of 11", "test_39"),
    "selection": (["v", *"kkvj$"], "selecting"),
    "open": (["O"], "Log in to", ["down"], "/usr/bin/claude"),
    "rename": (["r", *"tests"], "tests"),
    "close": (["x"], "This ends pytest"),
}


class Terminals(Scene):
    def __init__(self):
        super().__init__()
        self.cores = {n: core_class("pyte")(36, 11, lambda _: None) for n in OUTPUT}
        for n, core in self.cores.items():
            core.feed(OUTPUT[n].encode())

    def frame(self, terminal, top=None):
        core = self.cores[terminal]
        top = core.history() if top is None else min(top, core.history())
        return Frame(36, 11, dict(enumerate(core.page(top))), core.cursor(), core.history(), top)

    async def call(self, command, command_id=None):
        match command:
            case commands.ListTargets():
                return TARGETS
            case commands.ReadScreen(terminal, top):
                return self.frame(terminal, top)
        return await super().call(command, command_id)

    async def stream(self, command):
        match command:
            case commands.WatchTerminals():
                yield TERMINALS
            case commands.WatchScreen(terminal):
                yield self.frame(terminal)
            case commands.HoldTranscript(terminal):
                yield Transcript(1, self.cores[terminal].lines())
            case _:
                async for item in super().stream(command):
                    yield item
        await asyncio.Event().wait()


@pytest.mark.parametrize("size", [(80, 24), (120, 36)], ids=["80x24", "120x36"])
@pytest.mark.parametrize("name", SCREENS)
def test_terminal(snap_compare, name, size):
    play = playing(["Edit src/export.py", ["3"], "FAILED", "x close", *SCREENS[name]])
    assert snap_compare(WatchedApp(Terminals().mirror, PLACE), terminal_size=size, run_before=play)
