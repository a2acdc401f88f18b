"""The scheduler and the CLI, beside pueue and a bare interpreter."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from quarterdeck.protocol import commands
from tests.bench.seed import seed_tasks
from tests.support.world import QD, World

TASKS, SLOTS, SAMPLES = 200, 4, 15
ABSENT = "pueue not installed"


def rows():
    return [drain(), *start(), *whole_commands(), team(), reuse()]


@contextmanager
def fresh_world():
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        world.native = not shutil.which("bwrap")
        try:
            yield world
        finally:
            world.close()


@contextmanager
def pueue():
    """A function that runs the client of a private pueue daemon."""
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": os.environ["PATH"], "HOME": home, "XDG_RUNTIME_DIR": home}
        daemon = subprocess.Popen(["pueued"], env=env, stderr=subprocess.DEVNULL)

        def client(*arguments):
            return subprocess.run(["pueue", *arguments], env=env, cwd=home, capture_output=True)

        try:
            while client("parallel", str(SLOTS)).returncode:
                time.sleep(0.05)
            yield client
        finally:
            daemon.terminate()
            daemon.wait()


def verdict(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"


def drain():
    """Both queues are filled while paused, and timed from their release."""
    with fresh_world() as world:
        world.configure('[agents.touch]\nprotocol = "command"\nargv = ["touch", "new"]')
        world.call(commands.SetPaused(True))
        ids = tuple(world.submit("No-op", agent="touch", checks=("true",)).id for _ in range(TASKS))
        started = time.perf_counter()
        world.call(commands.SetPaused(False))
        tasks = world.call(commands.Wait(ids))
        ours = time.perf_counter() - started
        assert all(task.checked for task in tasks)
    what, target = f"Drain {TASKS} tasks in {SLOTS} slots", "half of pueue's"
    if not shutil.which("pueued"):
        return what, f"{ours:.1f} s", ABSENT, target
    with pueue() as client:
        client("pause")
        for _ in range(TASKS):
            client("add", "true")
        started = time.time()
        client("start")
        client("wait")
        # `pueue wait` polls, so its own record of the last end is the fair figure.
        done = json.loads(client("status", "--json").stdout)["tasks"].values()
        last = max(datetime.fromisoformat(task["status"]["Done"]["end"]) for task in done)
        peer = last.timestamp() - started
    return what, f"{ours:.1f} s", f"pueue {peer:.1f} s", verdict(target, ours <= peer / 2)


def start():
    """From the command being typed to the agent's first act, which opens a pipe."""
    with fresh_world() as world:
        signal = world.root / "started"
        os.mkfifo(signal)

        def until_started(launch):
            started = time.perf_counter()
            running = launch()
            signal.write_text("")
            return time.perf_counter() - started, running

        world.configure(f'[agents.cat]\nprotocol = "command"\nargv = ["cat", "{signal}"]')
        argv = [QD, "run", "Go", "--agent", "cat", "--yes", *["--native"] * world.native]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        typed, daemon = [], []
        for _ in range(SAMPLES):
            took, task = until_started(lambda: world.submit("Go", agent="cat"))
            daemon.append(took)
            world.wait(task)
            took, cli = until_started(
                lambda: subprocess.Popen(argv, cwd=world.project, env=world.env, **quiet)
            )
            typed.append(took)
            cli.wait()
            world.call(commands.Wait((task.id + 1,)))
        ours, share, peer = statistics.median(typed), statistics.median(daemon), None
        if shutil.which("pueued"):
            with pueue() as client:
                samples = []
                for number in range(SAMPLES):
                    time.sleep(0.3 * number / SAMPLES)  # pueue starts tasks on a 300 ms tick
                    samples.append(until_started(lambda: client("add", f"cat {signal}"))[0])
                peer = statistics.median(samples)
    target = "no slower than pueue"
    beside = (
        (f"pueue {peer * 1000:.0f} ms", verdict(target, ours <= peer)) if peer else (ABSENT, target)
    )
    yield "`qd run` to agent started", f"{ours * 1000:.0f} ms", *beside
    yield "  the daemon's share", f"{share * 1000:.0f} ms", "", verdict("under 50 ms", share < 0.05)


def whole_commands():
    with fresh_world() as world:
        seed_tasks(world.home, 10_000)
        world.call(commands.Ping())
        runs = {"bare": [sys.executable, "-c", "pass"]}
        runs |= {name: [QD, *name.split()] for name in ("list", "show 5000", "cost")}
        samples = {name: [] for name in runs}
        for _ in range(SAMPLES):  # interleaved, so that noise falls on all alike
            for name, argv in runs.items():
                started = time.perf_counter()
                subprocess.run(argv, env=world.env, check=True, capture_output=True)
                samples[name].append(time.perf_counter() - started)
    bare = statistics.median(samples.pop("bare")) * 1000
    for name, times in samples.items():
        ours = statistics.median(times) * 1000
        peer, met = f"`python -c pass` {bare:.0f} ms", ours <= bare + 60
        yield f"`qd {name}`, 10,000 tasks", f"{ours:.0f} ms", peer, verdict("60 ms more", met)


def team():
    with fresh_world() as world:
        world.configure("concurrency = 8")
        packages = world.root / "packages.toml"
        packages.write_text(
            "".join(
                f'[[packages]]\nid = "p{n}"\nbrief = "$ sleep 5; touch {n}"\n' for n in range(8)
            )
        )
        world.call(commands.Ping())
        started = time.perf_counter()
        assert world.run("Team", packages_file=str(packages), checks=("true",)).checked
        ours = time.perf_counter() - started
    return "8 packages of 5 s, 8 slots", f"{ours:.1f} s", "in turn: 40 s", verdict("7 s", ours <= 7)


def reuse():
    """From the submission to the agent's first act, once an earlier task has landed."""
    with fresh_world() as world:
        for number in range(20_000):
            path = world.project / f"d{number % 200}" / f"f{number}"
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"{number:07}\n" * 500)
        world.git("add", "--all")
        world.git("commit", "-qm", "Many files")
        os.mkfifo(signal := world.root / "started")
        ours, peer = [], []
        for number in range(6):
            plan = world.plan(f"$ cat {signal}; touch new{number}", land=True)
            started = time.perf_counter()
            task = world.call(commands.Submit(plan))
            signal.write_text("")
            ours.append(time.perf_counter() - started)
            assert world.wait(task).landed
            started = time.perf_counter()
            world.git("worktree", "add", "--detach", str(world.root / f"peer{number}"))
            peer.append(time.perf_counter() - started)
    ours, peer = statistics.median(ours[1:]) * 1000, statistics.median(peer) * 1000
    beside = f"`git worktree add` {peer:.0f} ms", verdict("half of that", ours <= peer / 2)
    return "A later task's workspace, 20,000 files", f"{ours:.0f} ms", *beside
