"""Every agent's four facts. What needs a probe is found out in the background, and kept a while."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from quarterdeck.agents import catalog, copies
from quarterdeck.agents.installers import methods_for
from quarterdeck.agents.probe import stamp_of
from quarterdeck.agents.shelf import shelf_of
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.settings import Settings
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.toolbox.jobs import Jobs
from quarterdeck.model.agent_status import AgentStatus, Fact, Origin
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.system.environment import Environment, expand_home, find_program

GOOD_NEWS_SECONDS, BAD_NEWS_SECONDS = 600, 15
FRAME_SECONDS = 0.1

_NO_PROGRAM = Fact(True, "it needs no program")


@dataclass
class _Probe:
    launchable: Fact = field(default_factory=Fact)
    logged_in: Fact = field(default_factory=Fact)
    version: str | None = None
    good_until: float | None = None  # None while it runs


class Overview:
    def __init__(self, engine: Engine, terminals: Callable[[], list[TerminalInfo]]) -> None:
        self._engine, self._roster = engine, engine.roster
        self.jobs = Jobs(engine, terminals)
        self._probes: dict[tuple[object, ...], _Probe] = {}  # by all that the answers depend on
        self._running: set[asyncio.Task[None]] = set()

    def status(self, agent_id: str, env: Environment) -> AgentStatus:
        """As far as it is known, with no probe."""
        return self._status(agent_id, self._settings(agent_id), env, probe=False)

    async def probed(self, only: str | None, env: Environment, afresh: bool) -> list[AgentStatus]:
        self._forget(everything=afresh)
        async for agents in self._watch(only, env):
            if not any(agent.probing for agent in agents):
                await self.jobs.swept()
                return agents
        raise AssertionError("a watch has no end")

    def watch(self, env: Environment) -> AsyncIterator[list[AgentStatus]]:
        self._forget(everything=False)
        return self._watch(None, env)

    def route(self, agent_id: str, env: Environment) -> Route:
        return catalog.route_for(agent_id, self._settings(agent_id), env, "/", None, None)

    def choose(self, agent_id: str, path: str | None, env: Environment) -> None:
        agent = self.status(agent_id, env)
        if agent_id not in VENDORS or agent.origin == "settings":
            where = f"[agents.{agent_id}] in config.toml"
            raise Refused("named_in_settings", f"{where} names its program. Change it there.")
        path = path or next(iter(copies.on_path(agent_id, env)), None)
        if not path:
            raise Refused("agent_not_installed", f"PATH has no copy of {agent.name}. Name one.")
        if "\0" in path or not os.path.isabs(path) or not os.path.isfile(path):
            raise Refused("bad_path", f"{path} is not a file.")
        if not find_program(path, env):
            raise Refused("bad_path", f"{path} is not executable.")
        self._roster.records.choose(agent_id, path)
        self._roster.changes.announce()

    async def close(self) -> None:
        for running in self._running:
            running.cancel()
        await asyncio.gather(self.jobs.close(), *self._running, return_exceptions=True)

    async def _watch(self, only: str | None, env: Environment) -> AsyncIterator[list[AgentStatus]]:
        while True:
            seen, settings = self._roster.changes.count, self._settings(only)
            wanted = [only] if only else copies.known_agents(settings)
            yield [self._status(agent_id, settings, env, probe=True) for agent_id in wanted]
            await self._roster.changes.after(seen)
            await asyncio.sleep(FRAME_SECONDS)  # a job's log can change a thousand times a second

    def _settings(self, agent_id: str | None) -> Settings:
        settings = self._engine.planner.settings()
        if agent_id is not None and agent_id not in (known := copies.known_agents(settings)):
            message = f"There is no agent {agent_id[:80]!r}. The agents are: {', '.join(known)}."
            raise Refused("unknown_agent", message)
        return settings

    def _forget(self, everything: bool) -> None:
        now = time.monotonic()
        for subject, probe in list(self._probes.items()):
            if probe.good_until and (everything or probe.good_until < now):
                del self._probes[subject]
        self._roster.changes.announce()

    def _status(
        self, agent_id: str, settings: Settings, env: Environment, probe: bool
    ) -> AgentStatus:
        agent = self._located(agent_id, settings, env)
        if not agent.installed.value:
            return agent
        agent = replace(agent, model_access=self._roster.records[agent_id].access)
        if agent.model_access.value is None:
            agent = replace(agent, model_access=Fact(None, "no attempt or test has shown it yet"))
        try:
            route = catalog.route_for(agent_id, settings, env, "/", None, None)
        except Refused as error:
            if error.code == "login_required":
                return replace(agent, launchable=_NO_PROGRAM, logged_in=Fact(False, error.message))
            return replace(agent, launchable=Fact(False, error.message))
        if agent_id not in VENDORS:
            return _declared(agent, route)
        subject = (
            agent_id,
            stamp_of(route.executable),
            route.key_names,
            route.state,
            env.get("PATH"),
            agent.model_access.value,  # a refusal may mean that the login has run out
        )
        if subject not in self._probes and probe:
            self._probes[subject] = _Probe()
            running = asyncio.create_task(self._probe(self._probes[subject], route, env))
            self._running.add(running)
            running.add_done_callback(self._running.discard)
        if not (found := self._probes.get(subject)):
            return agent
        return replace(
            agent,
            launchable=found.launchable,
            logged_in=found.logged_in,
            version=found.version,
            probing=found.good_until is None,
        )

    def _located(self, agent_id: str, settings: Settings, env: Environment) -> AgentStatus:
        own, vendor = copies.known_agents(settings)[agent_id], VENDORS.get(agent_id)
        protocol = vendor.protocol if vendor else own.protocol or ""
        path = copies.find_executable(agent_id, settings, env, "/")
        installed = Fact(True) if path else Fact(False, copies.why_missing(agent_id, own))
        if protocol in copies.WITHOUT_PROGRAM:
            installed = _NO_PROGRAM
        elif not (vendor or path) and own.argv and os.path.dirname(own.argv[0])[:1] not in "/~":
            installed = Fact(None, f"each project has its own {own.argv[0]}")
        agent = AgentStatus(agent_id, agent_id, protocol, installed=installed, path=path)
        if protocol in catalog.ADAPTERS:
            agent = replace(agent, can=catalog.capabilities(agent_id, protocol))
        if not vendor or not (shelf := shelf_of(agent_id, settings, env)):
            return replace(agent, origin="settings" if path else "none")
        self.jobs.sweep(agent_id, shelf)
        path = path or (own.path and expand_home(own.path, env))
        origin: Origin = "quarterdeck" if shelf.holds(path or "") else "PATH" if path else "none"
        if own.path is not None:
            written = self._engine.planner.keeper.reading().settings.agents
            if agent_id in written and written[agent_id].path is not None:
                origin = "settings"
            elif origin == "PATH":
                origin = "chosen"
        found = filter(None, (shelf.program, *copies.on_path(agent_id, env)))
        job = self.jobs.newest.get(agent_id)
        return replace(
            agent,
            name=vendor.name,
            support="verified" if vendor.verified else "documented",
            path=path,
            origin=origin,
            others=tuple(p for p in found if os.path.realpath(p) != os.path.realpath(path or "/")),
            methods=methods_for(vendor.source),
            folder=shelf.folder,
            ours=shelf.contents is not None,
            login=copies.interface_command(agent_id, path, env, login=True) if path else (),
            latest=job and job.latest,
            job=job and job.job,
        )

    async def _probe(self, probe: _Probe, route: Route, env: Environment) -> None:
        prober, vendor = self._roster.prober, VENDORS[route.agent]
        try:
            probe.launchable, probe.version = await prober.launch(vendor, route.executable, env)
            self._roster.changes.announce()
            if probe.launchable.value:
                probe.logged_in = await prober.login(route, env)
        finally:
            good = probe.launchable.value and probe.logged_in.value is not False
            probe.good_until = time.monotonic() + (GOOD_NEWS_SECONDS if good else BAD_NEWS_SECONDS)
            self._roster.changes.announce()


def _declared(agent: AgentStatus, route: Route) -> AgentStatus:
    """It is not run to find out, since nothing says what its arguments mean."""
    launchable = Fact(None, "a declared program is only run by a task")
    if not route.executable or agent.model_access.value is not None:
        launchable = Fact(True) if route.executable else _NO_PROGRAM
    logged_in = Fact(None, "it has no way to tell")
    if route.key_names:
        logged_in = Fact(True, f"{route.key_names[0]} is set")
    return replace(agent, launchable=launchable, logged_in=logged_in)
