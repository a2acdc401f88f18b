"""Telling why a chain was chosen, and which others are worth a look."""

from collections.abc import Mapping, Sequence

from quarterdeck.model.routing import Preset, Strength
from quarterdeck.routing.router import Chain


def why(
    chain: Chain,
    ranking: Sequence[Chain],
    preset: Preset,
    strength: Strength,
    passed_over: Mapping[str, str],
) -> str:
    if chain is not ranking[0]:
        reason = "the best that the budget leaves room for"
    elif len(ranking) == 1:
        reason = "the only route that is ready and good enough"
    elif all((each.correct, each.usd) == (chain.correct, chain.usd) for each in ranking[:2]):
        reason = "no figures tell the best apart yet, so the first that is listed"
    elif len(chain.routes) > 1:
        cheap_first = chain.routes[0].quality < chain.routes[-1].quality
        reason = f"{'cheap first, and ' * cheap_first}the next takes over if the checks fail"
    elif strength == "strong":
        reason = "no chain beats this route alone"
    else:
        reason = "no check would catch a cheap miss, so straight to the best for the price"
    doubt = next((f"; {name}: {doubt}" for name, doubt in passed_over.items()), "")
    return f"{preset}: {reason}{doubt}"


def alternatives(chosen: Chain, ranking: Sequence[Chain]) -> list[Chain]:
    """The best, if that was too dear; the surest and the cheapest route; then the runners-up."""
    alone = [chain for chain in ranking if len(chain.routes) == 1]
    surest = max(alone, key=lambda chain: chain.correct)
    cheapest = min(alone, key=lambda chain: chain.usd)
    found = dict.fromkeys((ranking[0], surest, cheapest, *alone[:4]))
    return [chain for chain in found if chain != chosen]
