"""The prices of `genai-prices`, for exactly known models only. Importing this module is slow."""

import json
import logging
import re
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import genai_prices
import httpx
from genai_prices import data_snapshot, types, units
from genai_prices.update_prices import DEFAULT_UPDATE_URL

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import NANO, Call
from quarterdeck.system.paths import write_private

MAX_BYTES = 32 << 20

# Left to itself the library may take a reseller's price, or another region's.
_MAKERS = {
    "anthropic": r"claude-",
    "deepseek": r"deepseek-",
    "google": r"gemini-",
    "minimax": r"minimax-",
    "mistral": r"(code|dev|magi|mi)stral",
    "moonshotai": r"kimi-",
    "openai": r"gpt-|codex-|o\d",
    "x-ai": r"grok-",
    "zai": r"glm-",
}
_DATE = re.compile(r"-(20\d{6}|20\d\d-\d\d-\d\d)$")


class Catalogue:
    def __init__(self, folder: str) -> None:
        if (file := _file(folder)).exists():
            try:
                data_snapshot.set_custom_snapshot(_parse(file.read_bytes()))
            except (OSError, QuarterdeckError):
                logging.getLogger(__name__).exception("Cannot use %s", file)
        self._providers = data_snapshot.get_snapshot().providers
        self.find = lru_cache(256)(self._find)
        self.price = lru_cache(8192)(self._price)  # a turn's calls are priced again as it goes on

    def _find(self, name: str, url: str) -> tuple[str, types.ModelInfo] | None:
        """The library's own matching gives an unknown model the price of its neighbour."""
        name = name.casefold()
        if url:
            serving = (p for p in self._providers if re.match(p.api_pattern, url))
        else:
            maker, slash, bare = name.partition("/")
            makers = [maker] if slash else [m for m, p in _MAKERS.items() if re.match(p, name)]
            serving, name = (p for p in self._providers if p.id in makers), bare or name
        if not (provider := next(serving, None)):
            return None
        model = next((each for each in provider.models if each.id.casefold() == name), None)
        if not model and (near := provider.find_model(name)):
            model = near if near.id.casefold() == _DATE.sub("", name) else None
        return (f"{provider.id}/{model.id}", model) if model else None

    def _price(self, name: str, url: str, call: Call) -> int | None:
        if not (found := self.find(name, url)):
            return None
        prices, tokens = found[1].get_prices(datetime.fromtimestamp(call.at, UTC)), call.tokens
        given = tokens.total - tokens.output
        tiered = (each for each in vars(prices).values() if isinstance(each, types.TieredPrices))
        if call.summed and any(given > tier.start for each in tiered for tier in each.tiers):
            return None  # nothing tells which of its requests were in which tier
        if not prices.input_mtok or not prices.output_mtok:
            return None  # the catalogue says zero where it does not know
        usage = genai_prices.Usage(
            input_tokens=given,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            cache_write_1h_tokens=min(call.written_for_an_hour, tokens.cache_write),
            output_tokens=tokens.output,
        )
        try:
            return round(prices.calc_price(usage)["total_price"] * NANO)
        except ValueError:
            return None


def download(folder: str, url: str | None) -> int:
    """Keep the newest prices, and say of how many models. Bad ones replace nothing."""
    url, content = url or DEFAULT_UPDATE_URL, bytearray()
    try:
        with httpx.stream("GET", url, timeout=30) as reply:
            for piece in reply.raise_for_status().iter_bytes():
                content += piece
                if len(content) > MAX_BYTES:
                    raise httpx.HTTPError(f"it is over {MAX_BYTES >> 20} MiB")
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).partition("\n")[0]
        raise QuarterdeckError("no_prices", f"Cannot fetch {url}: {cause}.") from None
    models = sum(len(provider.models) for provider in _parse(bytes(content)).providers)
    if not models:
        raise QuarterdeckError("no_prices", f"{url} lists no model.")
    write_private(str(_file(folder)), bytes(content))
    return models


def _file(folder: str) -> Path:
    """After an upgrade, the prices that came with it are the newer."""
    return Path(folder, f"{genai_prices.__version__}.json")


def _parse(content: bytes) -> data_snapshot.DataSnapshot:
    try:
        raw = json.loads(content)
        registry = units.UnitRegistry(raw["units"])
        providers = types._providers_from_raw(raw["providers"], registry)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise QuarterdeckError("no_prices", "That is no price list of genai-prices.") from None
    return data_snapshot.DataSnapshot(providers, True, _registry=registry)
