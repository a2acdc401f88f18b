"""Measuring trees of processes. It blocks, so call it in a thread."""

import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress

import psutil

from quarterdeck.model.load import Load
from quarterdeck.system.native import session_of


class Meter:
    """CPU is the mean since the last reading, so the first reading only starts it."""

    def __init__(self) -> None:
        self._at = time.monotonic()
        self._seconds: dict[int, float] = {}

    def read(self, roots: Mapping[int, str]) -> dict[str, Load]:
        """The trees below those pids, summed by the name that each has."""
        before, self._seconds = self._seconds, {}
        sums: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
        for root, family in _families(roots).items():
            seconds, total = 0.0, sums[roots[root]]
            for process in family:
                with suppress(psutil.Error), process.oneshot():
                    seconds += sum(process.cpu_times()[:4])  # with the children that have ended
                    total[1] += process.memory_info().rss
                    total[2] += 1
            self._seconds[root] = seconds
            total[0] += max(seconds - before.get(root, 0), 0)
        last, self._at = self._at, time.monotonic()
        return {
            name: Load(round(100 * seconds / max(self._at - last, 1e-3)), int(memory), int(number))
            for name, (seconds, memory, number) in sums.items()
            if number
        }


def _families(roots: Mapping[int, str]) -> dict[int, list[psutil.Process]]:
    """Each root leads a session, which also holds those that have lost their parent."""
    below: defaultdict[int, list[psutil.Process]] = defaultdict(list)
    families: dict[int, list[psutil.Process]] = {root: [] for root in roots}
    for pid in psutil.pids() if roots else ():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if (session := session_of(pid)) in roots:
                families[session].append(process)
            else:
                below[process.ppid()].append(process)
    for family in families.values():
        for process in family:  # it grows meanwhile
            family += below.pop(process.pid, ())
    return families
