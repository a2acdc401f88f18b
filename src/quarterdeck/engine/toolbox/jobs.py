"""Starting, cancelling and clearing up after the jobs that install agents."""

import asyncio
import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from quarterdeck.agents.installers import usable
from quarterdeck.agents.shelf import Shelf
from quarterdeck.agents.versions import VERSION
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.toolbox.job import Installation, Order
from quarterdeck.model.agent_status import AgentStatus, Job, Method, Verb, why_not_start
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Status
from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.system.environment import Environment
from quarterdeck.system.files import remove_folder


class Jobs:
    def __init__(self, engine: Engine, terminals: Callable[[], list[TerminalInfo]]) -> None:
        self._engine, self._terminals = engine, terminals
        self._ids = itertools.count(1)
        self._sweeps: dict[str, asyncio.Task[None]] = {}
        self.newest: dict[str, Installation] = {}  # by agent

    @property
    def idle(self) -> bool:
        return all(each.running.done() for each in self.newest.values())

    def start(
        self,
        agent: AgentStatus,
        shelf: Shelf | None,
        verb: Verb,
        method: Method | None,
        version: str | None,
        env: Environment,
    ) -> Job:
        if problem := why_not_start(verb, agent):
            advice = "" if agent.methods else f" {agent.installed.detail}"
            raise Refused("not_now", f"{problem}.{advice}".strip())
        assert shelf
        if version is not None and not VERSION.fullmatch(version):
            raise Refused("bad_option", f"--version takes one such as 1.2.3, not {version[:40]!r}.")
        if verb == "uninstall" and (user := next(self._users(agent.id, shelf, queued=True), None)):
            raise Refused("in_use", f"{agent.name} is in use by {user}. Let that end, or stop it.")
        method = _method(agent, shelf, method, env) if verb != "uninstall" else agent.methods[0]
        in_use = agent.path if agent.installed.value else None
        wanted = Order(shelf, method, version, in_use, env, partial(self._user, agent.id, shelf))
        job = Job(next(self._ids), agent.id, verb)
        self.newest[agent.id] = Installation(
            self._engine.launcher, self._engine.roster, job, wanted
        )
        self._engine.roster.changes.announce()
        return job

    async def cancel(self, agent_id: str) -> Job:
        job = self.newest.get(agent_id)
        if not job or job.running.done():
            raise Refused("not_now", f"No job is running for {agent_id}.")
        await job.cancel()
        return job.job

    def sweep(self, agent_id: str, shelf: Shelf) -> None:
        """Remove the copies that had to stay for a task, and those that a crash left."""
        if self.idle and agent_id not in self._sweeps and shelf.leftovers():
            self._sweeps[agent_id] = asyncio.create_task(self._sweep(agent_id, shelf))
            self._sweeps[agent_id].add_done_callback(lambda _: self._sweeps.pop(agent_id))

    async def swept(self) -> None:
        if self._sweeps:
            await asyncio.wait(self._sweeps.values())

    async def close(self) -> None:
        await asyncio.gather(self.swept(), *(job.cancel() for job in self.newest.values()))

    async def _sweep(self, agent_id: str, shelf: Shelf) -> None:
        with suppress(Refused, OSError), shelf.locked():
            for leftover in [] if self._user(agent_id, shelf) else shelf.leftovers():
                await remove_folder(leftover)
            os.rmdir(shelf.folder)

    def _user(self, agent_id: str, shelf: Shelf) -> str | None:
        return next(self._users(agent_id, shelf, queued=False), None)

    def _users(self, agent_id: str, shelf: Shelf, queued: bool) -> Iterator[str]:
        for task in self._engine.state.unfinished.values():
            begun = queued or task.status is not Status.QUEUED
            if begun and any(package.agent == agent_id for package in task.packages):
                yield f"task {task.id}"
        for terminal in self._terminals():
            if terminal.running and any(map(shelf.holds, terminal.argv)):
                yield f"terminal {terminal.id}"


def _method(agent: AgentStatus, shelf: Shelf, asked: Method | None, env: Environment) -> Method:
    if asked and asked not in agent.methods:
        ways = " or ".join(agent.methods)
        raise Refused("bad_option", f"{agent.name} is installed by {ways}, not by {asked}.")
    contents = shelf.contents
    wanted = [asked] if asked else [contents[0]] if contents else agent.methods
    for method in wanted:
        if usable(method, env):
            return method
    message = (
        f"{wanted[0]} is not on PATH. Install it (it needs Node.js), or give another --method."
    )
    raise Refused("no_installer", message)
