"""An amount for usage: the agent's own, else by the user's prices, else by the catalogue's."""

import asyncio
import logging
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec.structs import astuple, replace

from quarterdeck.model.models import is_same
from quarterdeck.model.money import MAX_NANO, Call, Prices, Tokens, Usage
from quarterdeck.model.plan import Route
from quarterdeck.system.paths import Home

if TYPE_CHECKING:
    from quarterdeck.engine.pricing_catalogue import Catalogue


class Pricing:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._catalogue: Catalogue | None = None
        self._loading: asyncio.Task[None] | None = None

    def loading(self, route: Route, usage: Iterable[Usage]) -> asyncio.Task[None] | None:
        """What must be over before this usage is priced, if anything."""
        if not any(_needs_catalogue(route, each) for each in usage):
            return None
        self._loading = self._loading or asyncio.create_task(self._load())
        return None if self._loading.done() else self._loading

    async def ready_for(self, route: Route, usage: Iterable[Usage]) -> None:
        if loading := self.loading(route, usage):
            await asyncio.shield(loading)

    def priced(self, route: Route, usage: Usage) -> Usage:
        bare = replace(usage, calls=())
        if usage.nano is not None:
            return replace(bare, source="agent")
        if _needs_catalogue(route, usage):
            found = self._by_catalogue(route, usage)
        elif usage.tokens.total and (prices := _own_prices(route, usage)):
            found = replace(bare, nano=_by_prices(prices, usage.tokens), source="user")
        else:
            found = bare
        return bare if found.nano is None or found.nano > MAX_NANO else found

    async def refresh(self, url: str | None = None) -> int:
        """Only when the operator asks. Returns the number of models. No entry is priced again."""

        def download() -> int:
            from quarterdeck.engine import pricing_catalogue

            return pricing_catalogue.download(self._home.folder("prices"), url)

        models = await asyncio.to_thread(download)
        if self._loading:
            await self._loading
            await self._load()
        return models

    async def _load(self) -> None:
        def load() -> "Catalogue":
            from quarterdeck.engine.pricing_catalogue import Catalogue

            return Catalogue(self._home.folder("prices"))

        try:
            self._catalogue = await asyncio.to_thread(load)
        except Exception:  # the usage must still be booked, as of unknown cost
            logging.getLogger(__name__).exception("Cannot load the price catalogue")

    def _by_catalogue(self, route: Route, usage: Usage) -> Usage:
        if not self._catalogue or not (found := self._catalogue.find(usage.model, route.url)):
            return usage
        calls = usage.calls or (Call(usage.tokens, time.time(), summed=True),)
        amounts = [self._catalogue.price(usage.model, route.url, call) for call in calls]
        nano = None if None in amounts else sum(filter(None, amounts))
        return replace(usage, nano=nano, source="catalogue", priced_as=found[0], calls=())


def _needs_catalogue(route: Route, usage: Usage) -> bool:
    tokens = usage.tokens
    counted = tokens.total > tokens.output  # every request has some input
    unpriced = usage.nano is None and not _own_prices(route, usage)
    return unpriced and counted and bool(usage.model) and not route.scripted


def _own_prices(route: Route, usage: Usage) -> Prices | None:
    """They hold for the route's model: not for another that ran, nor for one only recommended."""
    if not usage.model:
        return route.prices if route.model or not route.recommended_model else None
    names = list(filter(None, (route.model, route.recommended_model)))
    return route.prices if not names or any(is_same(n, usage.model) for n in names) else None


def _by_prices(prices: Prices, tokens: Tokens) -> int | None:
    used = [pair for pair in zip(astuple(tokens), astuple(prices), strict=True) if pair[0]]
    if any(rate is None for _, rate in used):
        return None
    return int(sum(count * rate for count, rate in used) + 500_000) // 1_000_000
