"""The jobs of one active task, from its first package to its last status."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from quarterdeck.engine import closing, landing, progress, racing, result
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.package import PackageLoop
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package
from quarterdeck.model.text import duration


class Crew:
    def __init__(self, run: TaskRun, on_change: Callable[[], None]) -> None:
        self.run = run
        self.jobs: set[asyncio.Task[None]] = set()  # each takes a slot
        self._on_change = on_change
        self._halt: Halt | None = None
        self._closing: asyncio.Task[None] | None = None
        self._closed = asyncio.Event()
        limit = f"It had worked for its limit of {duration(run.plan.timeout)}. Retry resumes it."
        run.clock = self._clock = Countdown(
            run.plan.timeout, lambda: self.halt(Halt(Reason.TASK_TIMEOUT, limit))
        )

    @property
    def stopping(self) -> bool:
        return self._halt is not None or self._closing is not None

    def start_package(self, package: Package) -> None:
        run, now = self.run, time.time()
        run.update(started_at=run.task.started_at or now)
        status = progress.agent_status(package)
        began = package.started_at or now
        run.update_package(package.id, status=status, reason=None, message="", started_at=began)
        self._spawn(self._work(package.id))

    def start_delivery(self) -> None:
        """With every package ended: conclude the task, and land it if that is wanted."""
        self.run.update(status=Status.VERIFYING, reason=None, ended_at=None)
        self._spawn(self._deliver())

    def halt(self, halt: Halt) -> None:
        """Stop every job. The task ends once their processes have."""
        if self.stopping:
            return
        self._halt = halt
        for job in self.jobs:
            job.cancel()
        self.advance()

    async def closed(self) -> None:
        await self._closed.wait()

    async def _work(self, name: str) -> None:
        loop = PackageLoop(self.run, name)
        self._clock.start()
        try:
            await loop.work()
        except asyncio.CancelledError:
            loop.halt(self._halt or racing.loss(self.run.task, name) or closing.INTERRUPTED)
        except Exception as error:
            lost = racing.loss(self.run.task, name)
            loop.halt(self._halt or lost or closing.as_halt(error, self.run))
        finally:
            self._clock.stop()

    async def _deliver(self) -> None:
        run = self.run
        try:
            if run.task.result is None:
                self._clock.start()
                try:
                    await result.conclude(run)
                finally:
                    self._clock.stop()
            if run.task.result and run.task.land_into:
                await landing.land(run, run.task.land_into)
        except Exception as error:
            self._halt = self._halt or closing.as_halt(error, run)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        job = asyncio.create_task(work)
        self.jobs.add(job)
        job.add_done_callback(self._finished)

    def _finished(self, job: asyncio.Task[None]) -> None:
        self.jobs.discard(job)
        self.advance()
        self._on_change()

    def advance(self) -> None:
        """With no job left, close the task or deliver it, unless a package still waits."""
        if not self.stopping and (winner := racing.clear_winner(self.run.task)):
            racing.declare(self.run, winner)
            for job in self.jobs:  # soon, so that one not yet begun can still record its end
                asyncio.get_running_loop().call_soon(job.cancel)
        task = self.run.task
        if self.jobs or self._closing:
            return
        if self._halt or task.result:
            self._close(self._halt)
        elif all(package.status.ended for package in task.packages):
            if task.race and not task.winner and racing.passed(task):
                if task.reason is not Reason.PICK:
                    racing.ask_for_pick(self.run)
            elif failure := progress.failure(task):
                self._close(failure)
            else:
                self.start_delivery()

    def _close(self, halt: Halt | None) -> None:
        self._closing = asyncio.create_task(closing.close(self.run, halt))
        self._closing.add_done_callback(self._has_closed)

    def _has_closed(self, _: object) -> None:
        self._closed.set()
        self._on_change()
