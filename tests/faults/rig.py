"""The real daemon, with a clock of its own and a fuse that kills it at a chosen step.

It is forked from a process that has imported it, so the next one is up within milliseconds and
meets all that the last one left.
"""

import multiprocessing
import os
import signal
import sys
import time

import aiosqlite

from quarterdeck.daemon.__main__ import main
from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import Ping, Role

# The steps at which a fuse can blow, and about how many of each a task takes.
STEPS = {
    "before commit": 25,
    "after commit": 25,
    "subprocess.Popen": 40,
    "os.rename": 3,
    "os.rmdir": 8,
    "os.remove": 10,
}

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([__name__, "quarterdeck.engine.pricing_catalogue"])


class Rig:
    def __init__(self, world, log):
        self._world, self.log = world, log
        self.clock = _forks.RawValue("d")  # seconds ahead of the machine's
        self._fuses = _forks.RawArray("i", len(STEPS))
        self.process, self.killed = None, False

    def start(self):
        """False if it died before it listened. A worker's greeting sets no queued task going."""
        arguments = (self._world.env, self.log, self.clock, self._fuses)
        self.process = _forks.Process(target=_serve, args=arguments)
        self.process.start()
        self.killed = False
        while self.process.is_alive():
            try:
                BlockingClient(self._world.home, Role.WORKER, {}, start=False).call(Ping())
                return True
            except Unreachable:
                self.process.join(0.01)
        assert self.process.exitcode == -signal.SIGKILL, self.log.read_text()[-2000:]
        return False

    def arm(self, step, times):
        self._fuses[list(STEPS).index(step)] = times

    def kill(self, after=0):
        """Unless the fuse comes first."""
        self.process.join(after)
        self.process.kill()
        self.process.join()
        self._fuses[:] = [0] * len(STEPS)
        assert self.process.exitcode == -signal.SIGKILL, self.log.read_text()[-2000:]
        self.killed = True


def _serve(env, log, clock, fuses):
    os.environ.clear()
    os.environ.update(env)
    os.chdir("/")
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND), sys.stderr.fileno())
    places = {step: place for place, step in enumerate(STEPS)}
    now, commit = time.time, aiosqlite.Connection.commit

    def step(name, _=None):
        if (place := places.get(name)) is not None and fuses[place]:
            fuses[place] -= 1
            if not fuses[place]:
                os.kill(os.getpid(), signal.SIGKILL)

    async def commit_between_steps(connection):
        step("before commit")
        await commit(connection)
        step("after commit")

    time.time = lambda: now() + clock.value
    aiosqlite.Connection.commit = commit_between_steps
    sys.addaudithook(step)
    os._exit(main())
