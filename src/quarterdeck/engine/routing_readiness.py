"""Why the router passes a route over."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from quarterdeck.agents.vendor import VENDORS
from quarterdeck.engine.payers import Payers
from quarterdeck.engine.routing_table import RouteTable
from quarterdeck.engine.state import State
from quarterdeck.engine.toolbox.roster import Roster
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.system.environment import Environment

REMEMBERED_SECONDS = 300


@dataclass
class Survey:
    routes: dict[str, Route] = field(default_factory=dict)  # those that can run
    paid: dict[str, Route] = field(default_factory=dict)  # the same, with the payer settled
    doubts: dict[str, str] = field(default_factory=dict)  # why some of them should not now
    refused: dict[str, Refused] = field(default_factory=dict)  # why the rest cannot


class Readiness:
    def __init__(self, state: State, roster: Roster, payers: Payers) -> None:
        self._state, self._roster, self._payers = state, roster, payers
        self._logins: dict[object, tuple[float, asyncio.Task[bool]]] = {}

    async def survey(self, table: RouteTable) -> Survey:
        found = Survey()
        for name in table.all():
            try:
                route = table.pinned(name)
                found.paid[name] = await self._payers.settled(route, table.env)
                found.routes[name] = route
            except Refused as refusal:
                found.refused[name] = refusal
        paid = list(found.paid.values())
        doubts = await asyncio.gather(*(self._doubt(route, paid, table.env) for route in paid))
        found.doubts = {name: why for name, why in zip(found.paid, doubts, strict=True) if why}
        return found

    async def _doubt(self, route: Route, others: Sequence[Route], env: Environment) -> str | None:
        limits = self._state.limits
        until = limits.cooling_until(route)
        if until and (not route.api_route or limits.cooling_until(route.api_route)):
            return f"at its limit until {time.strftime('%a %H:%M', time.localtime(until))}"
        if refusal := self._state.learning.refusal(route):
            return refusal
        has_rival = any(each.executable and each.agent != route.agent for each in others)
        return "not logged in" if has_rival and await self._logged_out(route, env) else None

    async def _logged_out(self, route: Route, env: Environment) -> bool:
        """Asked only of an agent that has not yet shown its access, and that can tell quickly."""
        vendor, prober = VENDORS.get(route.agent), self._roster.prober
        if route.key_names or not vendor:
            return False
        if not vendor.login_check.arguments and route.protocol != "codex":
            return False  # over ACP it takes a session, and seconds
        if self._roster.records[route.agent].access.value:
            return False

        async def ask() -> bool:
            return (await prober.login(route, env)).value is False

        key, now = (route.executable, route.state), time.monotonic()
        if key not in self._logins or now > self._logins[key][0]:
            self._logins[key] = now + REMEMBERED_SECONDS, asyncio.create_task(ask())
        return await asyncio.shield(self._logins[key][1])
