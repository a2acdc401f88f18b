"""Start-up and key-to-echo times, through a real outer terminal, beside tmux and Toad.

Run by itself with `python -m tests.bench.terminal`.
"""

import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from operator import le
from pathlib import Path

from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.commands import Ping
from tests.bench import terminal_load
from tests.bench.seed import seed_tasks
from tests.bench.terminal_load import NOT_INSTALLED, in_tmux, met
from tests.support.world import QD, World
from tests.terminals import corpus
from tests.terminals.outer import Outer

STORED_TASKS, STARTS, KEYS, ESCAPES = 10_000, 7, 300, 20
SLOW_BYTES_PER_SECOND = 125_000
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
            return [_start_up(world), *_echoes(world), _escape(world), *terminal_load.rows(world)]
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
    verdict = f"{met(ratio <= 0.5)} ({ratio:.2f})" if ratio else "not compared"
    return (
        f"Start to a usable screen, {STORED_TASKS:,} tasks stored",
        f"{ms['ours']:.0f} ms",
        f"{peer}; empty Textual app {ms['empty']:.0f} ms",
        f"half of Toad's: {verdict}",
    )


def _echoes(world):
    (world.project / "flood").write_bytes(corpus.synthesize("coloured", 2_000_000))
    for what, flooding, rate, target in [
        ("Key to echo, p50 / p99", False, None, (2, 5)),
        ("The same beside a flood, side by side", True, None, (4, 16)),
        ("The same over a 1 Mbit/s link", True, SLOW_BYTES_PER_SECOND, None),
    ]:
        ours, tmux = _echo(_in_quarterdeck(world, flooding), rate), None
        if shutil.which("tmux"):
            tmux = _echo(_in_tmux(world, flooding), rate)
        peers = f"tmux {_pair(tmux)}"
        if not flooding:  # Toad's shell runs one program at a time
            peers += f"; Toad {_pair(_echo(_in_toad(world)) if _toad() else None)}"
        if target:
            verdict = f"{target[0]} / {target[1]} ms: {met(all(map(le, ours, target)))}"
            if tmux and not flooding:
                verdict += (
                    f"; 5x tmux's p50: {met(ours[0] <= 5 * tmux[0])} ({ours[0] / tmux[0]:.1f})"
                )
        elif tmux:
            verdict = f"half of tmux's p99: {met(ours[1] <= tmux[1] / 2)} ({ours[1] / tmux[1]:.2f})"
        else:
            verdict = "not compared"
        yield what, _pair(ours), peers, verdict


def _escape(world):
    times = []
    with _in_quarterdeck(world, flooding=False) as outer:
        for n in range(1, ESCAPES + 1):
            idle(outer.read, 0.05)
            began = time.perf_counter()
            outer.send("\x1b")
            outer.shows("^[" * n)
            times.append((time.perf_counter() - began) * 1000)
    ms = statistics.median(times)
    return "Esc to its echo, p50", f"{ms:.1f} ms", "", f"20 ms: {met(ms <= 20)}"


def _echo(session, rate=None):
    """The median and 99th percentile, in ms, from writing a key to reading its glyph."""
    pause, times = random.Random(1), []
    with session as outer:
        read = partial(_read_slowly, outer, rate) if rate else outer.read
        idle(read, 1)
        for n in range(KEYS // 3 if rate else KEYS):
            glyph = chr(0x100 + n).encode()  # each differs, so a repaint is never taken for one
            outer.written.clear()
            began = time.perf_counter()
            outer.send(glyph)
            while glyph not in outer.written:
                assert read(10), f"no echo at:\n{outer.text}"
            times.append((time.perf_counter() - began) * 1000)
            idle(read, pause.uniform(0.02, 0.04))
    return statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]


def _read_slowly(outer, rate, seconds):
    data = outer.read(seconds, 512)
    time.sleep(len(data) / rate)
    return data


@contextmanager
def _in_quarterdeck(world, flooding):
    """Zoomed, so that as much is on show as in tmux."""
    opened = [
        world.call(commands.OpenTerminal(str(world.project), ("sh", "-c", script)))
        for script in [ECHO] + [FLOOD] * flooding
    ]
    with Outer([QD], world.env, world.project) as outer:
        outer.shows(":sh]")
        outer.send("3+|\r" if flooding else "3+\r")
        outer.shows("ctrl+] leaves")
        outer.until(lambda: "listening" in outer.text and ("Compiling" in outer.text) == flooding)
        yield outer
    for terminal in opened:
        world.call(commands.CloseTerminal(terminal.id))


@contextmanager
def _in_tmux(world, flooding):
    beside = [";", "split-window", "-h", "-d", FLOOD] if flooding else []
    with (
        in_tmux(world) as tmux,
        Outer([*tmux, "new-session", ECHO, *beside], world.env, world.project) as outer,
    ):
        outer.shows("listening")
        yield outer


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
            idle(outer.read, 0.5)
            outer.send(keys)
            outer.shows(sign)
        yield outer


def idle(read, seconds):
    end = time.perf_counter() + seconds
    while (left := end - time.perf_counter()) > 0:
        read(left)


def _pair(times):
    return "{:.1f} / {:.1f} ms".format(*times) if times else NOT_INSTALLED


if __name__ == "__main__":
    for row in rows():
        print(" | ".join(row))
