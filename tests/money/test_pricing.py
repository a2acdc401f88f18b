"""Amounts: whose figure wins, and what stays unknown."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from genai_prices import data_snapshot, data_units
from msgspec.structs import replace

from quarterdeck.agents.fields import Fields
from quarterdeck.agents.meters import ClaudeMeter, CodexMeter
from quarterdeck.engine.pricing import Pricing
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import NANO, Call, Prices, Tokens, Usage
from quarterdeck.model.plan import Route
from quarterdeck.system.paths import Home

ROUTE = Route("codex", "codex", "/bin/codex")
SOME = Tokens(100_000, output=10_000)
OWN = replace(ROUTE, model="gpt-5.5", prices=Prices(input=NANO, output=2 * NANO))


@pytest.fixture
def pricing(tmp_path):
    yield Pricing(Home(str(tmp_path)))
    data_snapshot.set_custom_snapshot(None)


@pytest.fixture
def price(pricing):
    async def price(usage, route=ROUTE):
        await pricing.ready_for(route, [usage])
        priced = pricing.priced(route, usage)
        return None if priced.nano is None else priced.nano / NANO, priced.source

    return price


@pytest.mark.parametrize("nano", [0, 7 * NANO])
async def test_the_agents_own_amount_wins_and_loads_no_catalogue(pricing, price, nano):
    usage = Usage(SOME, nano, "gpt-5.5")
    assert pricing.loading(ROUTE, [usage]) is None
    assert await price(usage, OWN) == (nano / NANO, "agent")


async def test_the_users_prices_hold_for_their_routes_model_only(price):
    assert await price(Usage(SOME, model="gpt-5.5-2026-04-23"), OWN) == (0.12, "user")
    assert await price(Usage(SOME, model="claude-opus-4-8"), OWN) == (0.75, "catalogue")
    assert await price(Usage(SOME, model="side-job"), OWN) == (None, "unknown")
    assert await price(Usage(Tokens(5, 5, 0, 5), model="gpt-5.5"), OWN) == (None, "unknown")
    free = replace(OWN, prices=Prices(0, 0, 0, 0))
    assert await price(Usage(SOME, model="gpt-5.5"), free) == (0, "user")


async def test_a_recommended_model_is_never_priced_as_if_it_ran(price):
    route = replace(OWN, model=None, recommended_model="gpt-5.5")
    assert await price(Usage(SOME), route) == (None, "unknown")


@pytest.mark.parametrize(
    "model",
    ["claude-opus-4-80", "claude-opus-4-8-fast", "kimi-k2.6-turbo", "opus", "x/claude-opus-4-8"],
)
async def test_a_neighbours_price_is_not_taken(price, model):
    assert await price(Usage(SOME, model=model)) == (None, "unknown")


async def test_the_provider_is_the_maker_or_the_routes_server(pricing, price):
    for model in ("claude-opus-4-8-20260101", "anthropic/claude-opus-4-8"):
        assert await price(Usage(SOME, model=model)) == (0.75, "catalogue")
    assert pricing.priced(ROUTE, Usage(SOME, model="glm-4.7")).priced_as == "zai/GLM-4.7"
    usage = Usage(SOME, model="gpt-5.5")
    assert (await price(usage, replace(ROUTE, url="https://api.openai.com/v1")))[0] == 0.8
    assert (await price(usage, replace(ROUTE, url="https://gateway.example/v1")))[0] is None


@pytest.mark.parametrize("tokens", [Tokens(), Tokens(output=50)])
async def test_incomplete_usage_is_unknown(price, tokens):
    assert await price(Usage(tokens, model="gpt-5.5")) == (None, "unknown")


async def test_tiers_go_by_request_and_a_bare_sum_across_one_is_unknown(price):
    meter = CodexMeter()
    for calls in range(1, 11):
        usage = {"last": {"inputTokens": 100_000}, "total": {"inputTokens": calls * 100_000}}
        meter.total_seen("thread", "gpt-5.5", Fields(usage), replayed=False)
    [usage] = meter.so_far()
    assert (await price(usage))[0] == 5
    assert (await price(replace(usage, calls=(Call(usage.tokens, usage.calls[0].at),))))[0] == 10
    assert await price(replace(usage, calls=())) == (None, "unknown")


async def test_cache_rates_and_the_time_of_day(price):
    meter = ClaudeMeter()
    counts = {"input_tokens": 10**5, "cache_read_input_tokens": 10**5}
    counts |= {"cache_creation_input_tokens": 2 * 10**5}
    counts |= {"cache_creation": {"ephemeral_1h_input_tokens": 10**5}}
    meter.reply_seen("reply", "claude-opus-4-8", Fields(counts))
    assert (await price(*meter.so_far()))[0] == 2.175  # 0.5 + 0.05 + 0.625 + 1
    million = Tokens(10**6)
    for hour, usd in ((2, 1.32), (12, 0.66)):
        call = Call(million, datetime(2026, 9, 1, hour, tzinfo=UTC).timestamp())
        assert (await price(Usage(million, model="deepseek-v4-pro", calls=(call,))))[0] == usd


async def test_refreshed_prices_are_kept_and_bad_ones_replace_nothing(pricing, price, tmp_path):
    prices = {"input_mtok": 1, "output_mtok": 2}
    model = {"id": "gpt-next", "match": {"equals": "gpt-next"}, "prices": prices}
    provider = {"id": "openai", "name": "OpenAI", "api_pattern": "x", "models": [model]}
    good = json.dumps({"units": data_units.unit_data, "providers": [provider]})
    pages = {"/good": good, "/html": "<html>", "/shape": '{"units": {}, "providers": [1]}'}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    usage = Usage(SOME, model="gpt-next")
    assert await price(usage) == (None, "unknown")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert await pricing.refresh(f"{url}/good") == 1
        for path in ("/html", "/shape", "/missing"):
            with pytest.raises(QuarterdeckError):
                await pricing.refresh(url + path)
        server.shutdown()
    assert await price(usage) == (0.12, "catalogue")
    data_snapshot.set_custom_snapshot(None)
    restarted = Pricing(Home(str(tmp_path)))
    await restarted.ready_for(ROUTE, [usage])
    assert restarted.priced(ROUTE, usage).nano == 120_000_000
