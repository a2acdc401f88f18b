"""The bell and the desktop notification."""

import os
import select
import subprocess

import ptyprocess
import pytest

from quarterdeck.model.notice import Herald
from quarterdeck.protocol import commands
from quarterdeck.tui.inbox.desktop import TITLE, Desktop, sequence
from tests.inbox.desk import runs
from tests.support.needs import need
from tests.support.world import QD
from tests.tui.scene import PERMISSION, QUESTION

PATIENCE = 30


def test_they_arrive_through_a_tmux_with_its_default_settings(desk, world):
    tmux = [need("tmux"), "-u", "-f", os.devnull, "-S", str(world.root / "t")]
    where = {"cwd": str(world.root), "env": world.env | {"TERM": "xterm-256color"}}
    session = ["new-session", "-c", str(world.project), f"{QD}; echo left; cat"]
    terminal = ptyprocess.PtyProcess.spawn([*tmux, *session], dimensions=(30, 100), **where)
    received = bytearray()

    def receives(wanted):
        while (at := received.find(wanted)) < 0:
            assert select.select([terminal.fd], [], [], PATIENCE)[0], (wanted, received[-2000:])
            received.extend(terminal.read(1 << 16))
        del received[: at + len(wanted)]

    try:
        receives(b"running")
        desk.submit(runs("make"))
        receives(b"\x1b]9;Quarterdeck: Task 1: asker asks permission\x07")
        receives(b"\x07")
        desk.configure('[notify]\nterminal = "osc777"')
        world.call(commands.Answer(1, True))
        receives(b"\x1b]777;notify;Quarterdeck;Task 1 succeeded: Ask\x07")
        terminal.write(b"q")
        receives(b"left")
        assert subprocess.check_output([*tmux, "show-options", "-p"], **where) == b""
    finally:
        subprocess.run([*tmux, "kill-server"], **where)
        terminal.close()


@pytest.mark.parametrize("dialect", ["osc9", "osc777", "osc99"])
def test_text_stays_text(dialect):
    assert sequence("a\x07\x1b\\\x9c\x18\x1b[2Jb\nc", dialect) == sequence("a\\b", dialect)


def test_the_dialect_goes_by_the_terminal():
    def start(term):
        return Desktop({"TERM": term}).notification("x", None).partition(TITLE)[0]

    assert [start(term) for term in ("xterm-kitty", "foot", "xterm", "tmux-256color")] == [
        *("\x1b]99;;", "\x1b]777;notify;", "\x1b]9;", "\x1bPtmux;\x1b\x1b]9;")
    ]


def test_only_what_is_new_is_told():
    herald = Herald()
    assert herald.news({}, [PERMISSION]) == []
    assert [notice.approval for notice in herald.news({}, [PERMISSION, QUESTION])] == [8]
    assert herald.news({}, [PERMISSION, QUESTION]) == []
