"""python -m tests.faults.endurance: steady use of one daemon, whose size must stay flat."""

import argparse
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from quarterdeck.protocol import commands
from quarterdeck.protocol.cost_commands import GetCostReport
from quarterdeck.protocol.review_commands import ReadDiff
from quarterdeck.protocol.terminal_commands import CloseTerminal, OpenTerminal, WatchScreen
from tests.faults.invariants import violations
from tests.faults.workload import Operator
from tests.support.world import World

ALLOWED_GROWTH = {"mebibytes": 4, "descriptors": 0, "threads": 2}


class Size(NamedTuple):
    mebibytes: float
    descriptors: int
    threads: int


def growth(sizes):
    """What the last quarter has over the second. In the first, caches fill."""
    quarter = len(sizes) // 4
    early, late = sizes[quarter : 2 * quarter], sizes[-quarter:]
    return {
        name: median(getattr(s, name) for s in late) - median(getattr(s, name) for s in early)
        for name in Size._fields
    }


def use_once(operator):
    """A task from start to landing, watched as a screen would, and a terminal."""
    client = operator.client
    with closing(client.stream(commands.Subscribe())) as updates:
        next(updates)
        operator.submit()
        operator.finish()
        next(updates)
    task = max(operator.titles)
    list(client.stream(commands.ReadLog(task)))
    list(client.stream(ReadDiff(task)))
    client.call(commands.GetReport(task))
    client.call(GetCostReport(by=("task", "day")))
    terminal = client.call(OpenTerminal(str(operator.world.project), ("seq", "2000")))
    with closing(client.stream(WatchScreen(terminal.id))) as frames:
        next(frames)
    client.call(CloseTerminal(terminal.id))


def endure(operator, minutes, pace):
    daemon = psutil.Process(operator.world.call(commands.GetStatus()).pid)
    began, sizes, shown = time.monotonic(), [], 0
    while (elapsed := time.monotonic() - began) < minutes * 60 or len(sizes) < 4:
        use_once(operator)
        time.sleep(pace)
        sizes.append(Size(daemon.memory_info().rss / 2**20, daemon.num_fds(), daemon.num_threads()))
        if elapsed >= shown * 60:
            size = "{:.1f} MiB, {} descriptors, {} threads".format(*sizes[-1])
            print(f"Minute {shown}, {len(sizes)} tasks: {size}", flush=True)
            shown += 1
    return sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--pace", type=float, default=1.5, help="seconds between two tasks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="qd-endurance-") as folder:
        world = World(Path(folder))
        with closing(world):
            operator = Operator(world, world.root / "witness", seed=1)
            sizes = endure(operator, options.minutes, options.pace)
            wrong = violations(operator)
    for name, grown in growth(sizes).items():
        print(f"From the second quarter of {len(sizes)} tasks to the last: {grown:+.1f} {name}")
        if grown > ALLOWED_GROWTH[name]:
            wrong[name] = grown
    print(f"FAILED: {wrong}" if wrong else "Flat, and every invariant held.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
