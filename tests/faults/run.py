"""One seed's faults, on a home and a repository of their own."""

import os
import random
import re
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from quarterdeck.protocol import commands
from tests.faults import injection
from tests.faults.invariants import at_work_in, violations
from tests.faults.rig import STEPS, Rig
from tests.faults.workload import Operator
from tests.support.world import World

STUCK_SECONDS = 300
_UNEXPLAINED = re.compile(r".* ERROR (asyncio|\S+(dispatch|closing|database|timetable|main__)):.*")


class Run:
    def __init__(self, disk, notes, seed, long):
        """`disk` gets filled, so the agents' record and the daemon's log go into `notes`."""
        self.world, self.dice, self.long = World(disk), random.Random(seed), long
        probe = ["sh", "-c", "bwrap --ro-bind / / --unshare-pid true"]
        self.world.native = bool(subprocess.run(probe, capture_output=True).returncode)
        floor = f"min_free_mb = {injection.FLOOR_MB}"
        self.operator = Operator(self.world, notes / "witness", seed, floor)
        self.rig = Rig(self.world, notes / "daemon.log")
        self.tally = Counter()

    def go(self, kills, others):
        faults = [injection.kill_daemon] * kills + [*injection.OTHERS] * others
        self.dice.shuffle(faults)
        signal.signal(signal.SIGALRM, self._stuck)
        try:
            self.rig.start()
            for fault in faults:
                signal.alarm(STUCK_SECONDS)
                while not self._survive(fault):
                    pass
            self._finish()
        finally:
            signal.alarm(0)
            self._clean_up()

    def _survive(self, fault):
        with ThreadPoolExecutor() as pool:
            under_way = pool.submit(fault, self)
            while not under_way.done():
                self.operator.step()
        self.tally[fault.__name__] += (hit := under_way.result())
        if not self.rig.process.is_alive():
            assert self.rig.killed, self.rig.log.read_text()[-2000:]
            self._restart()
            self._require_invariants(fault.__name__)
        else:
            self.operator.hold()
            self.operator.move_away_remains()
            self._require_invariants(fault.__name__)
            self.operator.client.call(commands.SetPaused(False))
        return hit

    def _restart(self):
        """Now and then the recovery itself is cut short."""
        if self.dice.random() < 0.2:
            self.rig.arm(self.dice.choice(list(STEPS)), self.dice.randint(1, 3))
            self.tally["kill_in_recovery"] += not self.rig.start()
            self.rig.kill()
        assert self.rig.start()

    def _finish(self):
        """Every task can still be landed, and then nothing of it stays behind."""
        operator, world = self.operator, self.world
        operator.finish()
        self._require_invariants("the last task")
        for task in operator.client.call(commands.ListTasks()):
            if not task.landed and any(package.workspace for package in task.packages):
                operator.client.call(commands.Reclaim((task.id,)))
        operator.client.call(commands.Reclaim())
        left = os.listdir(Path(world.home.state, "worktrees"))
        left += world.git("worktree", "list").splitlines()[1:]
        assert not left, f"qd gc leaves {left}"
        self.tally["tasks"] += len(operator.titles)

    def _require_invariants(self, after):
        wrong = violations(self.operator)
        if logged := _UNEXPLAINED.search(self.rig.log.read_text()):
            wrong["the daemon's log"] = [logged[0]]
        assert not wrong, f"after {after}: {wrong}"

    def _stuck(self, *_):
        raise TimeoutError(f"no headway in {STUCK_SECONDS} seconds")

    def _clean_up(self):
        self.rig.process.terminate()
        self.rig.process.join(30)
        self.rig.process.kill()
        for process in at_work_in(self.world):
            with suppress(psutil.Error):
                process.kill()
        Path(self.world.home.socket).unlink(missing_ok=True)
