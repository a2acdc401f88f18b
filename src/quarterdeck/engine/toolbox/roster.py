"""Which copy of an agent each attempt ran, and what attempts show of its access to a model."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from quarterdeck.agents.contract import TurnEnd
from quarterdeck.agents.probe import Prober, hash_of, stamp_of
from quarterdeck.agents.records import Records
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.model.agent_copy import Copy
from quarterdeck.model.agent_status import Fact
from quarterdeck.model.plan import Plan, Route
from quarterdeck.model.status import Reason
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.terminals.changes import Changes

PATIENCE_SECONDS = 5

_DENIALS = (Reason.LOGIN_REQUIRED, Reason.MODEL_UNAVAILABLE, Reason.USAGE_LIMIT)

# Given the copy, and the one that the agent's last attempt ran if that was another.
Noted = Callable[[Copy, Copy | None], None]


class Roster:
    def __init__(self, home: Home, launcher: Launcher) -> None:
        self.records, self.changes = Records(home), Changes()
        self.prober = Prober(launcher, home.folder("temp"))
        self._reading: dict[str, asyncio.Task[Copy]] = {}  # by stamp

    @asynccontextmanager
    async def recording(self, route: Route, env: Environment, noted: Noted) -> AsyncIterator[None]:
        """A copy that has not been seen is read beside the agent's turn, never before it."""
        known, stamp = self.records[route.agent], stamp_of(route.executable)
        if not stamp or (known.used and known.stamp == stamp):
            if stamp and known.used:
                noted(known.used, None)
            yield
            return

        def note(copy: Copy) -> None:
            noted(copy, known.used if known.used and copy.differs_from(known.used) else None)

        key = f"{route.agent}:{stamp}"
        if key not in self._reading:
            self._reading[key] = asyncio.create_task(self._read(route, env, stamp))
            self._reading[key].add_done_callback(lambda _: self._reading.pop(key))
        reading = self._reading[key]

        async def note_when_read() -> None:
            note(await asyncio.shield(reading))

        noting = asyncio.create_task(note_when_read())
        try:
            yield
            await asyncio.wait([noting], timeout=PATIENCE_SECONDS)
        finally:
            if noting.cancel():
                note(Copy(route.executable))

    def pin(self, plan: Plan, settings: Callable[[], Settings]) -> None:
        """The copy that gets an agent's first task is the chosen one from then on."""
        for route in (package.route for package in plan.packages):
            if route.agent in VENDORS and not self.records[route.agent].chosen:
                named = settings().agents.get(route.agent, AgentSettings()).path
                self.records.note(route.agent, chosen=None if named else route.executable)

    def learn(self, route: Route, end: TurnEnd) -> None:
        if route.scripted or route.protocol in ("command", "handoff"):
            return  # nothing says that it calls a model
        if end.failure is None:
            access = Fact(True, "its last attempt got an answer")
        elif end.failure in _DENIALS:
            access = Fact(False, f"at its last attempt: {one_line(end.message, 200)}")
        else:
            return
        self.records.note(route.agent, access=access)
        self.changes.announce()

    async def close(self) -> None:
        for reading in self._reading.values():
            reading.cancel()
        await asyncio.gather(*self._reading.values(), return_exceptions=True)

    async def _read(self, route: Route, env: Environment, stamp: str) -> Copy:
        path, version = route.executable, None
        sha256 = await asyncio.to_thread(hash_of, path)
        # A declared program could take `--version` for anything, even a prompt.
        if vendor := VENDORS.get(route.agent):
            _, version = await self.prober.launch(vendor, path, env)
        copy = Copy(path, version, sha256)
        self.records.note(route.agent, used=copy, stamp=stamp)
        return copy
