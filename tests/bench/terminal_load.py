"""What terminals cost in processor time and memory: under `cat`, when idle, and when full."""

import shutil
import statistics
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager

import psutil

from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.commands import GetStatus
from tests.support.world import QD
from tests.terminals import corpus
from tests.terminals.outer import Outer
from tests.terminals.screens import open_script, until_ended

NOT_INSTALLED = "not installed"
SHOWN_BYTES, DETACHED_BYTES, ROUNDS = 2_000_000, 20_000_000, 3
IDLE_TERMINALS, IDLE_SECONDS, FULL_TERMINALS = 16, 10, 4
# Each line read plays the corpus once, and then leaves a sign in the title and on the screen.
PLAY = (
    r"stty -opost -echo; printf ready; n=0; while read go; do cat corpus; n=$((n + 1)); "
    r"printf '\030\033c\033]2;played %s\007played %s' $n $n; done"
)


def rows(world):
    yield from _cats(world)
    yield _idle(world)
    yield _memory(world)


def met(condition):
    return "met" if condition else "missed"


@contextmanager
def in_tmux(world):
    """The command line of a tmux server of our own."""
    server = ["tmux", "-u", "-f", "/dev/null", "-L", f"quarterdeck-bench-{uuid.uuid4().hex}"]
    try:
        yield server
    finally:
        subprocess.run([*server, "kill-server"], env=world.env, capture_output=True)


def _cats(world):
    corpora = {kind: corpus.synthesize(kind, SHOWN_BYTES) for kind in corpus.KINDS}
    if recorded := b"".join(corpus.record(n) for n in corpus.SESSIONS if shutil.which(n)):
        corpora["full-screen"] = recorded * (SHOWN_BYTES // len(recorded) + 1)
    for what, times, ours, theirs in [
        ("`cat` of 2 MB on show, CPU of daemon and screen", 1, _shown, _shown_in_tmux),
        (
            "`cat` of 20 MB detached, CPU of daemon",
            DETACHED_BYTES // SHOWN_BYTES,
            _detached,
            _detached_in_tmux,
        ),
    ]:
        us, them = [], []
        for data in corpora.values():
            (world.project / "corpus").write_bytes(data * times)
            us.append(ours(world))
            them += [theirs(world)] if shutil.which("tmux") else []
        verdict = "not compared"
        if them:
            ratios = [a / b for a, b in zip(us, them, strict=True)]
            mean = statistics.geometric_mean(ratios)
            verdict = f"half of tmux's: {met(mean <= 0.5)} ({mean:.2f}); "
            verdict += f"none slower: {met(max(ratios) <= 1)} ({max(ratios):.2f})"
        yield f"{what} ({', '.join(corpora)})", _each(us), f"tmux {_each(them)}", verdict


def _shown(world):
    terminal = open_script(world, PLAY)
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        outer.send("3+\r")
        outer.shows("ctrl+] leaves")
        spent = _play_on(outer, [_daemon(world), outer.pid])
    world.call(commands.CloseTerminal(terminal.id))
    return spent


def _shown_in_tmux(world):
    with in_tmux(world) as tmux, Outer([*tmux, "new", PLAY], world.env, world.project) as outer:
        outer.shows("ready")
        return _play_on(outer, [int(_run(world, *tmux, "display", "-p", "#{pid}")), outer.pid])


def _play_on(outer, pids):
    spent = []
    for n in range(1, ROUNDS + 1):
        while outer.read(0.3):
            pass
        before = _cpu(pids)
        outer.send("\r")
        while f"played {n}" not in outer.text:  # looking after each read would hold tmux up
            assert outer.read(30)
            while outer.read(0.02):
                pass
        spent.append(_cpu(pids) - before)
    return statistics.median(spent)


def _detached(world):
    pids = [_daemon(world)]
    terminal = open_script(world, "stty -opost -echo; read go; cat corpus")
    before = _cpu(pids)
    world.call(commands.SendBytes(terminal.id, b"\r"))
    until_ended(world, terminal.id)
    spent = _cpu(pids) - before
    world.call(commands.CloseTerminal(terminal.id))
    return spent


def _detached_in_tmux(world):
    script = "stty -opost -echo; read go; cat corpus; tmux wait -S played; read go"
    with in_tmux(world) as tmux:
        pids = [int(_run(world, *tmux, "new", "-d", "-x120", "-y40", "-PF", "#{pid}", script))]
        before = _cpu(pids)
        _run(world, *tmux, "send", "Enter", ";", "wait", "played")
        return _cpu(pids) - before


def _idle(world):
    world.client.shut_down()
    for _ in range(IDLE_TERMINALS):
        open_script(world, "echo ready; exec sh")
    with Outer([QD], world.env, world.project) as outer:
        outer.shows("ready")
        while outer.read(1):
            pass
        pids = [_daemon(world), outer.pid]
        before = _cpu(pids)
        time.sleep(IDLE_SECONDS)
        share = (_cpu(pids) - before) / IDLE_SECONDS * 100
        memory = sum(psutil.Process(pid).memory_info().rss for pid in pids) / 2**20
    return (
        f"Idle with {IDLE_TERMINALS} terminals, daemon and screen",
        f"{share:.2f}% of a core, {memory:.0f} MiB resident",
        "",
        f"0.5%: {met(share <= 0.5)}; 100 MiB: {met(memory <= 100)}",
    )


def _memory(world):
    (world.project / "corpus").write_bytes(corpus.synthesize("coloured", SHOWN_BYTES))
    each = {}
    for core in ("ghostty", "pyte"):
        world.client.shut_down()
        until_ended(world, open_script(world, "true", core=core).id)
        daemon = psutil.Process(_daemon(world))
        before, count = daemon.memory_info().rss, FULL_TERMINALS if core == "ghostty" else 1
        for _ in range(count):
            until_ended(world, open_script(world, "cat corpus", core=core).id)
        each[core] = (daemon.memory_info().rss - before) / count / 1e6
    ours = ", ".join(f"{core} {size:.1f} MB" for core, size in each.items())
    return "Memory of a full 120x40 terminal", ours, "", f"15 MB: {met(max(each.values()) <= 15)}"


def _daemon(world):
    return world.call(GetStatus()).pid


def _cpu(pids):
    """Seconds. Linux has a clock for each process, where psutil counts only whole ticks."""
    if sys.platform == "linux":
        return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)  # as clock_getcpuclockid
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


def _run(world, *argv):
    options = {"env": world.env, "cwd": world.project, "capture_output": True, "check": True}
    return subprocess.run(argv, **options).stdout


def _each(seconds):
    return (
        " / ".join(f"{each * 1000:.0f}" for each in seconds) + " ms" if seconds else NOT_INSTALLED
    )
