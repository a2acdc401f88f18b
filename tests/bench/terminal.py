"""Start-up and key-to-echo times, through a real outer terminal, beside tmux and Toad.

Run by itself with `python -m tests.bench.terminal`.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.commands import Ping
from tests.bench.seed import seed_tasks
from tests.support.world import QD, World
from tests.terminals.outer import Outer

STORED_TASKS, STARTS, KEYS = 10_000, 7, 300
NOT_INSTALLED = "not installed"
EMPTY_APP = """
from textual.app import App
from textual.widgets import Label
class Empty(App):
    def compose(self):
        yield Label("painted")
Empty().run()
"""
ECHO = "echo listening; exec cat"
FLOOD = "while :; do cat flood; done"


def rows():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        try:
            seed_tasks(world.home, STORED_TASKS)
            world.call(Ping())
            return [_start_up(world), *_echoes(world)]
        finally:
            world.close()


def _toad():
    """The command that runs Toad with no network, or None."""
    toad, unshare = shutil.which("toad"), shutil.which("unshare")
    offline = unshare and not subprocess.run([unshare, "-rn", "true"]).returncode
    return [unshare, "-rn", toad] if toad and offline else None


def _start_up(world):
    # Ours counts once the newest stored task is on show, which takes the daemon's snapshot.
    starts = {
        "ours": ([QD], str(STORED_TASKS)),
        "empty": ([sys.executable, "-c", EMPTY_APP], "painted"),
    }
    if toad := _toad():
        starts["toad"] = (toad, "Recommended")
    times = {name: [] for name in starts}
    for _ in range(1 + STARTS):  # in turns, so that a change of load falls on all alike
        for name, (argv, sign) in starts.items():
            began = time.perf_counter()
            with Outer(argv, world.env, world.project) as outer:
                outer.shows(sign)
                times[name].append((time.perf_counter() - began) * 1000)
    ms = {name: statistics.median(each[1:]) for name, each in times.items()}
    peer = f"Toad {ms['toad']:.0f} ms" if toad else f"Toad {NOT_INSTALLED}"
    ratio = ms["ours"] / ms["toad"] if toad else None
    verdict = f"{_met(ratio <= 0.5)} ({ratio:.2f})" if ratio else "not compared"
    return (
        f"Start to a usable screen, {STORED_TASKS:,} tasks stored",
        f"{ms['ours']:.0f} ms",
        f"{peer}; empty Textual app {ms['empty']:.0f} ms",
        f"half of Toad's: {verdict}",
    )


def _echoes(world):
    _write_flood(world.project / "flood")
    for what, flooding, target in [
        ("Key to echo, p50 / p99", False, (2, 5)),
        ("The same beside a flooding terminal", True, (4, 16)),
    ]:
        ours, tmux = _echo(_in_quarterdeck(world, flooding)), None
        if shutil.which("tmux"):
            tmux = _echo(_in_tmux(world, flooding))
        peers = f"tmux {_pair(tmux)}"
        if not flooding:  # Toad's shell runs one program at a time
            peers += f"; Toad {_pair(_echo(_in_toad(world)) if _toad() else None)}"
        verdict = _met(ours[0] <= target[0] and ours[1] <= target[1])
        ratio = f" ({ours[0] / tmux[0]:.1f}x tmux's p50)" if tmux else ""
        yield what, _pair(ours), peers, f"{target[0]} / {target[1]} ms: {verdict}{ratio}"


def _echo(session):
    """The median and 99th percentile, in ms, from writing a key to reading its glyph."""
    pause, times = random.Random(1), []
    with session as outer:
        _idle(outer, 1)
        for n in range(KEYS):
            glyph = chr(0x100 + n).encode()  # each differs, so a repaint is never taken for one
            read, began = b"", time.perf_counter()
            outer.send(glyph)
            while glyph not in read:
                more = outer.read(10)
                assert more, f"no echo at:\n{outer.text}"
                read += more
            times.append((time.perf_counter() - began) * 1000)
            _idle(outer, pause.uniform(0.02, 0.04))
    return statistics.median(times), statistics.quantiles(times, n=100)[98]


@contextmanager
def _in_quarterdeck(world, flooding):
    opened = [
        world.call(commands.OpenTerminal(str(world.project), ("sh", "-c", script)))
        for script in [FLOOD] * flooding + [ECHO]
    ]
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("listening")
        outer.send("3\r")
        outer.shows("ctrl+] leaves")
        yield outer
    for terminal in opened:
        world.call(commands.CloseTerminal(terminal.id))


@contextmanager
def _in_tmux(world, flooding):
    server = ["tmux", "-u", "-f", "/dev/null", "-L", f"quarterdeck-bench-{os.getpid()}-{flooding}"]
    beside = [";", "new-window", "-d", FLOOD] if flooding else []
    try:
        with Outer([*server, "new-session", ECHO, *beside], world.env, world.project) as outer:
            outer.shows("listening")
            yield outer
    finally:
        subprocess.run([*server, "kill-server"], env=world.env, capture_output=True)


@contextmanager
def _in_toad(world):
    """Toad offers its shell only within a conversation, for which a silent agent will do."""
    (world.project / "echo").write_text(ECHO)
    argv = [*_toad(), "acp", "sleep 600"]
    with Outer(argv, {**world.env, "SHELL": "/bin/sh"}, world.project) as outer:
        outer.shows("How can I help")
        for keys, sign in [
            ("!", "Enter shell command"),
            ("sh echo", "sh echo"),
            ("\r", "listening"),
        ]:
            _idle(outer, 0.5)
            outer.send(keys)
            outer.shows(sign)
        yield outer


def _write_flood(path):
    """Coloured build output."""
    pick = random.Random(1)
    words = ["request", "worker", "cache", "parser", "finished", "retry", "failed", "commit"]
    with path.open("w") as flood:
        for _ in range(20_000):
            line = (f"\x1b[38;5;{pick.randrange(256)}m{w}\x1b[0m" for w in pick.sample(words, 6))
            print(*line, file=flood)


def _idle(outer, seconds):
    end = time.perf_counter() + seconds
    while (left := end - time.perf_counter()) > 0:
        outer.read(left)


def _pair(times):
    return "{:.1f} / {:.1f} ms".format(*times) if times else NOT_INSTALLED


def _met(met):
    return "met" if met else "missed"


if __name__ == "__main__":
    for row in rows():
        print(" | ".join(row))
