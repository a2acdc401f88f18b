"""Running a program through a launcher: `srun`, or any command that runs the words after it."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from quarterdeck.model.plan import LauncherPlan
from quarterdeck.system import launch_wire as wire
from quarterdeck.system import slurm
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.launch_child import FarChild, LaunchFailed
from quarterdeck.system.paths import python_command
from quarterdeck.system.process import (
    CannotStart,
    Child,
    Launcher,
    Program,
)

PATIENCE_SECONDS = 1  # a shorter wait for a node is not worth showing
ASK_AGAIN_SECONDS = 30


class Watcher(Protocol):
    def waits(self, why: str) -> None:
        """It has had no node for a while. `why` may be empty."""

    def runs(self, node: str, job: str) -> None: ...


@dataclass(frozen=True)
class Launch:
    plan: LauncherPlan
    caller: Environment
    notes: Path  # of the jobs that may be alive
    identity: str  # the home's
    shared: tuple[str, ...]  # paths that the node must see
    probe: bool  # the sandbox must be shown to work there
    watcher: Watcher

    @asynccontextmanager
    async def start(
        self, launcher: Launcher, program: Program, merge_stderr: bool
    ) -> AsyncIterator[Child]:
        """Enters once the program runs on a node. Leaving raises if that node was lost."""
        argv, env, job = list(self.plan.argv), for_child(self.caller, ["SSH_AUTH_SOCK"]), None
        if self.plan.kind == "slurm":
            job = slurm.Job(launcher, self.notes, argv[0], self.caller)
            argv, env = job.command(argv[1:]), job.env
        argv += python_command("quarterdeck.system.launch_runner")
        async with AsyncExitStack() as stack:
            if job:
                job.note()
            try:
                near = Program(argv, "/", env, owner=program.owner)
                local = await stack.enter_async_context(launcher.start(near))
            except CannotStart as error:
                if job:
                    job.forget()
                raise LaunchFailed(error.message) from None
            child = FarChild(local, os.path.basename(argv[0]), job)
            try:
                await child.connect(stack)
                await self._wait_for_node(child, job)
                await child.begin(self._order(program, merge_stderr), program)
                self.watcher.runs(child.node, child.job_id)
                yield child
            finally:
                try:
                    await child.stop()
                finally:  # a cancellation during the stop must not leave before the stop is over
                    await child.stop()
                    if child.left:
                        launcher.survivors.setdefault(program.owner, []).extend(child.left)
        if child.lost:
            raise child.loss()

    async def _wait_for_node(self, child: FarChild, job: slurm.Job | None) -> None:
        async def explain() -> None:
            await asyncio.sleep(PATIENCE_SECONDS)
            while True:  # no event tells of a new reason
                self.watcher.waits(await job.why_waiting() if job else child.said(1))
                await asyncio.sleep(ASK_AGAIN_SECONDS)

        explaining = asyncio.create_task(explain())
        try:
            await child.greet()
        finally:
            explaining.cancel()

    def _order(self, program: Program, merge_stderr: bool) -> wire.Order:
        return wire.Order(
            list(program.argv),
            program.cwd,
            dict(program.env),
            program.tools,
            program.policy,
            (program.cwd, *self.shared),
            self.probe,
            self.identity,
            merge_stderr,
        )
