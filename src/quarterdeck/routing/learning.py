"""Moving a route's figures by local verdicts and costs, and by the operator's ratings."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from quarterdeck.model.routing import Experience, Kind, Rating, Tally
from quarterdeck.routing.figures import MIX, Figures, after_failure, mean, scaled, shifted
from quarterdeck.routing.router import FALSE_PASS

HALF_LIFE_VERDICTS = 50  # of any route, so one that is shunned drifts back to where it began
PRIOR_VERDICTS = 10
PRIOR_COSTS = 3  # fewer, since a repository's size tells on every task
RATING_CAP = 0.04
RATING_HALF_LIFE_DAYS = 60
RATING_SHRINK = 4

_LATE_MIX = {difficulty: after_failure(mix) for difficulty, mix in MIX.items()}


def with_verdict(known: Experience, verdict: Tally, number: int) -> Experience:
    """`number` counts the verdicts of all routes."""
    kept = _kept(known, number)
    tallies = {(t.difficulty, t.strength, t.late): _sum(t, kept) for t in known.tallies}
    key = verdict.difficulty, verdict.strength, verdict.late
    tallies[key] = _sum(verdict, 1, tallies.get(key))
    return replace(known, seen=number, verdicts=known.verdicts + 1, tallies=(*tallies.values(),))


def learnt(prior: Figures, known: Experience, number: int, cost_is_known: bool) -> Figures:
    """Each verdict counts by how much it surprises, and by how much its check can tell."""
    kept = _kept(known, number)
    surprise = weight = spent = expected = 0.0
    for tally in known.tallies:
        mix = (_LATE_MIX if tally.late else MIX)[tally.difficulty]
        tells = 1 - FALSE_PASS[tally.strength]
        passes = 1 - tells * (1 - mean(prior.solves, mix))
        surprise += kept * tells * (tally.passes - tally.runs * passes)
        weight += kept * tells**2 * tally.runs
        spent += tally.usd
        expected += tally.priced * mean(prior.usd, mix)
    factor = 1.0
    if expected:
        anchor = PRIOR_COSTS * mean(prior.usd) / max(kept, 1e-9) if cost_is_known else 0
        factor = (spent + anchor) / (expected + anchor)
    solves = shifted(prior.solves, surprise / (PRIOR_VERDICTS + weight))
    return Figures(solves, scaled(prior.usd, factor))


def rating_shifts(ratings: Iterable[Rating], now: float) -> dict[str, dict[Kind, float]]:
    """By route and kind. Three stars say nothing."""
    sums: dict[tuple[str, Kind], list[float]] = defaultdict(lambda: [0, RATING_SHRINK])
    for rating in ratings:
        weight = 0.5 ** (max(now - rating.at, 0) / 86400 / RATING_HALF_LIFE_DAYS)
        sums[rating.route, rating.kind][0] += weight * (rating.stars - 3) / 2
        sums[rating.route, rating.kind][1] += weight
    shifts: dict[str, dict[Kind, float]] = {}
    for (route, kind), (total, weight) in sums.items():
        shifts.setdefault(route, {})[kind] = RATING_CAP * total / weight
    return shifts


def _kept(known: Experience, number: int) -> float:
    return float(0.5 ** ((number - known.seen) / HALF_LIFE_VERDICTS))


def _sum(tally: Tally, factor: float, other: Tally | None = None) -> Tally:
    sums = {
        name: getattr(tally, name) * factor + getattr(other, name, 0)
        for name in ("runs", "passes", "priced", "usd")
    }
    return replace(tally, **sums)
