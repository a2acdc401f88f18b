"""Settling who pays on each route, so that the plan can say it."""

import os
import time

from msgspec.structs import replace

from quarterdeck.agents.probe import Prober
from quarterdeck.agents.vendor import VENDORS, Subscription
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import Payer
from quarterdeck.model.plan import Plan, Route
from quarterdeck.system.environment import Environment

REMEMBERED_SECONDS = 300


class Payers:
    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        self._logins: dict[object, tuple[float, bool]] = {}

    async def settle(self, plan: Plan, env: Environment) -> Plan:
        routes = {route for p in plan.packages for route in p.routes}
        paid = {route: await self.settled(route, env) for route in routes}
        packages = tuple(
            replace(
                p,
                route=paid[p.route],
                fallbacks=tuple(map(paid.__getitem__, p.fallbacks)),
                otherwise=tuple(map(paid.__getitem__, p.otherwise)),
            )
            for p in plan.packages
        )
        return replace(plan, packages=packages)

    async def settled(self, route: Route, env: Environment) -> Route:
        """The payer stays unknown where it is whatever the agent's only login is."""
        vendor = VENDORS.get(route.agent)
        how = vendor.subscription if vendor else Subscription()
        keys = [name for name in how.api_keys or route.key_names if env.get(name)]
        by_key = _without(route, how.tokens, "api")
        if route.billing == "api-only":
            if route.key_names and not by_key.key_names:
                raise Refused("no_api_key", f"{route.label} is api-only, and no API key is set.")
            return replace(by_key, api_route=None)
        if route.api_route:  # a named API route stands behind it, so its own key is a plan's
            moves = route.billing == "subscription-first"
            behind = replace(route.api_route, payer="api") if moves else None
            return replace(
                route, payer="subscription", plan_key=bool(route.key_names), api_route=behind
            )
        if route.protocol == "api":
            only = route.billing == "subscription-only"
            return replace(route, payer="subscription" if only else "api", plan_key=only)
        by_login = _without(route, tuple(keys), "subscription")
        if route.billing == "subscription-only":
            return by_login
        if not keys or not how.arguments:
            return route
        usable = any(name in route.key_names for name in keys)
        if await self._has_subscription(by_login, how, env):
            return replace(by_login, api_route=by_key if usable else None)
        return by_key if usable else route

    async def _has_subscription(self, route: Route, how: Subscription, env: Environment) -> bool:
        if any(map(env.get, how.tokens)):
            return True
        # The key is for that other server, which must never be sent the login's token.
        if route.key_names or any(map(env.get, how.elsewhere)):
            return False
        if not any(map(os.path.exists, route.state)):
            return False
        key, now = (route.executable, route.state), time.monotonic()
        if now > self._logins.get(key, (0, False))[0]:
            self._logins[key] = now + REMEMBERED_SECONDS, await self._prober.subscribes(route, env)
        return self._logins[key][1]


def _without(route: Route, names: tuple[str, ...], payer: Payer) -> Route:
    kept = tuple(name for name in route.key_names if name not in names)
    return replace(route, payer=payer, withheld=names, key_names=kept)
