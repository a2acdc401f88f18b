"""The whole app in a real terminal, with its own driver and real programs in the pane."""

import os
import shlex
import subprocess
from contextlib import closing
from itertools import islice

import pytest

from quarterdeck.protocol.terminal_commands import WatchScreen
from tests.support.needs import need
from tests.support.world import QD
from tests.terminals.outer import Outer
from tests.terminals.screens import open_script, until_ended

LEAVE = "\x1d"


@pytest.fixture
def tmux(world):
    """The command that runs `qd` in a tmux server of this test's own."""
    server = [need("tmux"), "-u", "-f", "/dev/null", "-L", f"quarterdeck-test-{os.getpid()}"]
    yield [*server, "set", "-s", "escape-time", "0", ";", "new-session", shlex.quote(QD)]
    subprocess.run([*server, "kill-server"], env=world.env, capture_output=True)


def test_a_shell_and_vim_inside_tmux(world, tmux):
    vim = need("vim")
    with Outer(tmux, world.env, world.project, 80, 25) as outer:
        outer.shows("3 Terminals")
        outer.send("techo $((6 * 7))th\r")
        outer.shows("42th")
        outer.send(f"{vim} -N -u NONE -i NONE README.md\r")
        outer.shows("# Shop")
        assert "42th" not in outer.text
        outer.send("oqd 日本\x1b")
        outer.shows("qd 日本")
        outer.send("\x1b[AA!\x1b:wq\r")
        outer.shows("42th")
        assert (world.project / "README.md").read_text() == "# Shop!\nqd 日本\n"


def test_a_terminal_outlives_the_screen_and_gets_the_real_cursor_back(world):
    open_script(world, r"printf 'name\033[6 q: '; exec cat")
    for typed, shown in [("a", "name: a"), ("b", "name: ab")]:
        with Outer([QD], world.env, world.project) as outer:
            outer.shows("name:")
            outer.send(f"3\r{typed}")
            outer.shows(shown)

            def at_caret(shown=shown):
                cursor = outer.core.cursor()
                before = outer.text.split("\n")[cursor.y][: cursor.x]
                return cursor.visible and cursor.shape == "bar" and before.endswith(shown)

            outer.until(at_caret)
            outer.send(LEAVE)
            outer.until(lambda: not outer.core.cursor().visible)


@pytest.mark.parametrize("bracketed", [True, False])
def test_a_large_paste_arrives_whole_and_triggers_nothing(world, bracketed):
    text = "q\r\rnext line 日本語\r" * 5000
    expected = (f"\x1b[200~{text}\x1b[201~" if bracketed else text).encode()
    ask = r"\033[?2004h" if bracketed else ""
    script = f"stty raw -echo; printf '{ask}ready'; head -c {len(expected)} > pasted"
    terminal = open_script(world, script)
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        outer.send("3\r")
        outer.shows("ctrl+] leaves")
        sent = f"\x1b[200~{text}\x1b[201~".encode()
        for start in range(0, len(sent), 97):
            outer.send(sent[start : start + 97])
        until_ended(world, terminal.id)
        outer.shows("exit 0")
    assert (world.project / "pasted").read_bytes() == expected


def test_a_program_cannot_reach_the_outer_title_or_clipboard(world):
    sequences = r"\033]0;secret\007\033]52;c;secret\007\302\2352;x\302\234"
    terminal = open_script(world, f"printf ready; read go; printf '{sequences} finished'; exec cat")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        world.qd("term", "send", terminal.id, "--enter", "")
        written = b""
        while "finished" not in outer.text:
            written += outer.read(30)
    assert b"secret" not in written and "\x9d".encode() not in written


def test_keys_get_through_while_the_outer_terminal_is_not_reading(world):
    flood = "od -x /dev/urandom & head -n 1 > typed; kill $!"
    terminal = open_script(world, f"echo ready; read go; {flood}")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        outer.send("3\r")
        outer.shows("ctrl+] leaves")
        outer.send("\r")
        with closing(world.client.stream(WatchScreen(terminal.id))) as frames:
            assert len(list(islice(frames, 45))) == 45  # far more than a PTY holds
        outer.send("heard\r")
        until_ended(world, terminal.id)
        assert (world.project / "typed").read_text() == "heard\n"
        outer.shows("exit 0")
        outer.send("q")
        assert outer.until_exit() == 0
        assert outer.core.cursor().visible and "Terminals" not in outer.text
