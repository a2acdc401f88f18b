"""The whole app in a real terminal, with its own driver and real programs in the pane."""

import base64
import os
import shlex
import signal
import subprocess
from contextlib import closing
from itertools import islice

import pytest

from quarterdeck.protocol.terminal_commands import ListTerminals, WatchScreen
from tests.support.needs import need
from tests.support.world import QD
from tests.terminals.outer import Outer
from tests.terminals.screens import open_script, until_ended, until_shown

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


def test_a_new_title_repaints_only_the_border_and_red_is_not_magenta(world):
    script = r"printf '\033[31mred \033[35mmagenta'; stty -echo; read go; printf '\033]2;spun\007'"
    open_script(world, f"{script}; exec cat")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("red magenta")
        outer.send("3\r")
        outer.shows("Keys go to the terminal")
        while outer.read(0.3):
            pass
        runs = [run for row in outer.core.screen() for run in row]
        assert len({pen for text, _, pen in runs if text.strip() in ("red", "magenta")}) == 2
        outer.written.clear()
        outer.send("\r")
        outer.shows("[1:spun]")
        outer.read(0.3)
        assert b"magenta" not in outer.written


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


def test_the_screen_and_the_cursor_come_back_after_a_suspension(world):
    open_script(world, r"printf '\033[6 qready'; exec cat")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        outer.send("3\r")
        outer.until(lambda: outer.core.cursor().shape == "bar")
        os.kill(outer.pid, signal.SIGTSTP)
        outer.until(lambda: "ready" not in outer.text)
        os.waitpid(outer.pid, os.WUNTRACED)
        assert outer.core.cursor().shape == "block"
        os.kill(outer.pid, signal.SIGCONT)
        outer.shows("ready")
        outer.until(lambda: outer.core.cursor().visible and outer.core.cursor().shape == "bar")
        outer.send("!")
        outer.shows("ready!")


def test_a_double_click_copies_a_word_to_the_outer_clipboard(world):
    open_script(world, "echo see src/export.py now; exec cat")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("export.py")
        outer.send("3")
        outer.shows("x close")
        outer.until(lambda: "export.py" in "".join(outer.text.split("\n")[:20]))
        [(y, x)] = [
            (y, r.index("port")) for y, r in enumerate(outer.text.split("\n")) if "port" in r
        ]
        outer.send(f"\x1b[<0;{x};{y + 1}M\x1b[<0;{x};{y + 1}m" * 2)
        copied = b"\x1b]52;c;" + base64.b64encode(b"src/export.py")
        outer.until(lambda: copied in outer.written)


def test_attaching_gives_the_whole_window_and_puts_everything_back(world):
    script = r"stty raw -echo; printf '\033[?2004h\033[?1000h\033[>1u\033[31mready'; exec cat -v"
    terminal = open_script(world, script)
    with Outer([QD, "term", "attach", str(terminal.id)], world.env, world.project, 70, 9) as outer:
        outer.until(lambda: outer.core.screen()[0] == (("ready", 5, (1, -1, 0)),))
        outer.until(lambda: (outer.core.modes(), outer.core.kitty_flags()) == ((1000, 2004), 1))
        outer.send(f"\x03\x1b[13;2u{LEAVE}{LEAVE}q")
        outer.shows("ready^C^[[13;2u^]q")
        outer.resize(50, 7)
        outer.send("\x1b[93;5u")
        assert outer.until_exit() == 0 and "Left terminal 1: running" in outer.text
        assert (outer.core.modes(), outer.core.kitty_flags()) == ((), 0)
    assert [(each.columns, each.rows) for each in world.call(ListTerminals())] == [(50, 7)]


def test_two_clients_see_one_terminal_and_the_size_follows_the_last_to_type(world):
    attach = [QD, "term", "attach", str(open_script(world, "while read x; do stty size; done").id)]
    with (
        Outer(attach, world.env, world.project, 70, 9) as raw,
        Outer([QD], world.env, world.project, 80, 24) as screen,
    ):
        raw.until(lambda: raw.core.on_alternate())
        screen.shows("1:sh")
        screen.send("3")
        screen.shows("enter types")
        for typist, keys, size in [(raw, "\r", "9 70"), (screen, "\r\r", "19 46")]:
            typist.send(keys)
            raw.shows(size)
            screen.shows(size)
        raw.send("\r\x04")
        assert raw.until_exit() == 0 and "exit 0" in raw.text
    assert until_shown(world, 1, "19 46").split()[-2:] == ["9", "70"]
