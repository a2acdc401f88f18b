"""The chain with the largest V x P(correct) - L x P(wrong but accepted) - cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import mul
from typing import NamedTuple

from quarterdeck.model.routing import Difficulty, Kind, Preset, Strength
from quarterdeck.routing.figures import Bands, Figures, mean, shifted

LONGEST_CHAIN = 3
SPECIALTY = 0.05
# How often a check passes work that is wrong. These are assumptions; nothing measures them.
FALSE_PASS: dict[Strength, float] = {"strong": 0.1, "weak": 0.5, "none": 1}


class Stakes(NamedTuple):
    value: float  # V: dollars that a right result is worth
    loss: float  # L: dollars that a wrong one costs once it is accepted
    floors: Mapping[Difficulty, float]


PRESETS: dict[Preset, Stakes] = {
    "economy": Stakes(1, 2, {"easy": 0.3, "medium": 0.45, "hard": 0.6}),
    "balanced": Stakes(5, 20, {"easy": 0.4, "medium": 0.55, "hard": 0.7}),
    "quality": Stakes(50, 200, {"easy": 0.6, "medium": 0.7, "hard": 0.8}),
}

_NEAR_THE_BEST = 0.1  # the floor, where no route reaches the preset's
_LEAST_RESCUE = 0.005  # of all tasks: a later route that solves fewer is there by a fluke
_SHORTLIST_VALUES = (0.3, 1, 3, 10, 1000)


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    model: str  # no model is in a chain twice: it would mostly fail the same tasks
    figures: Figures
    specialties: tuple[Kind, ...] = ()
    ratings: Mapping[Kind, float] = field(default_factory=dict)
    charged: bool = True  # to a budget, which a subscription's use is not

    @property
    def quality(self) -> float:
        """Neither a specialty nor a rating counts here, so neither lifts a route over a floor."""
        return mean(self.figures.solves)


class Job(NamedTuple):
    kind: Kind | None
    mix: Bands
    false_pass: float
    longest: int = LONGEST_CHAIN
    breadth: int = 2  # routes that are kept at each of the stakes; four times as many are all kept


class Chain(NamedTuple):
    routes: tuple[Candidate, ...]
    correct: float
    wrong: float
    usd: float
    charged: float

    def worth(self, stakes: Stakes) -> float:
        return stakes.value * self.correct - stakes.loss * self.wrong - self.usd


def above_floor(candidates: Sequence[Candidate], floor: float) -> list[Candidate]:
    qualities = [each.quality + 1e-6 for each in candidates]
    if (best := max(qualities)) < floor:
        floor = best - _NEAR_THE_BEST
    return [each for each, quality in zip(candidates, qualities, strict=True) if quality >= floor]


def ranked(
    candidates: Sequence[Candidate], job: Job, preset: Preset, difficulty: Difficulty
) -> list[Chain]:
    """The best first. Of equals, the one whose routes were listed first."""
    stakes = PRESETS[preset]
    found = chains(above_floor(candidates, stakes.floors[difficulty]), job)
    return sorted(found, key=lambda chain: -round(chain.worth(stakes), 9))


def chains(candidates: Sequence[Candidate], job: Job) -> Iterator[Chain]:
    """Each route alone, and the longer chains of those that are good value at some stakes."""
    solves = {each: _solves(each, job) for each in candidates}
    goes_on = {each: [(1 - p) * (1 - job.false_pass) for p in solves[each]] for each in candidates}

    def extended(chain: Chain, reach: Sequence[float], by: Sequence[Candidate]) -> Iterator[Chain]:
        reached, models = sum(reach), [each.model for each in chain.routes]
        for each in by:
            if each.model in models:
                continue
            rescued = mean(solves[each], reach)
            if rescued >= _LEAST_RESCUE or not models:
                usd = mean(each.figures.usd, reach)
                yield Chain(
                    (*chain.routes, each),
                    chain.correct + rescued,
                    chain.wrong + (reached - rescued) * job.false_pass,
                    chain.usd + usd,
                    chain.charged + usd * each.charged,
                )

    def longer(chain: Chain, reach: Sequence[float]) -> Iterator[Chain]:
        reach = tuple(map(mul, reach, goes_on[chain.routes[-1]]))
        for each in extended(chain, reach, shortlist):
            yield each
            if len(each.routes) < job.longest:
                yield from longer(each, reach)

    alone = list(extended(Chain((), 0, 0, 0, 0), job.mix, candidates))
    yield from alone
    if job.longest > 1:
        starts = _good_value(alone, job.breadth)
        shortlist = [chain.routes[0] for chain in starts]
        for chain in starts:
            yield from longer(chain, job.mix)


def _solves(candidate: Candidate, job: Job) -> Bands:
    if job.kind is None:
        return candidate.figures.solves
    by = SPECIALTY * (job.kind in candidate.specialties) + candidate.ratings.get(job.kind, 0)
    return shifted(candidate.figures.solves, by, job.mix)


def _good_value(alone: Sequence[Chain], breadth: int) -> list[Chain]:
    if len(alone) <= 4 * breadth:
        return list(alone)
    kept: set[Chain] = set()
    for value in _SHORTLIST_VALUES:
        best = sorted(alone, key=lambda chain: chain.usd - value * chain.correct)
        kept.update(best[:breadth])
    return [chain for chain in alone if chain in kept]


def within_budget(rankings: Sequence[Sequence[Chain]], stakes: Stakes, usd: float) -> list[Chain]:
    """One chain of each ranking, giving up first what buys least. The cheapest if none fit."""
    chosen = [ranking[0] for ranking in rankings]
    if (over := sum(chain.charged for chain in chosen) - usd) <= 0:
        return chosen
    distinct = {id(ranking): ranking for ranking in rankings}
    ladders = {key: _ladder(ranking, stakes) for key, ranking in distinct.items()}
    steps = [
        (price, rung, at, chain)
        for at, ranking in enumerate(rankings)
        for rung, (price, chain) in enumerate(ladders[id(ranking)])
    ]
    for _, _, at, chain in sorted(steps, key=lambda step: step[:3]):
        over -= chosen[at].charged - chain.charged
        chosen[at] = chain
        if over <= 1e-12:
            break
    return chosen


def _ladder(ranking: Sequence[Chain], stakes: Stakes) -> list[tuple[float, Chain]]:
    """Ever cheaper chains, each with the worth that it loses for a dollar saved."""
    cheaper = [ranking[0]]
    for chain in ranking:
        if chain.charged < cheaper[-1].charged:
            cheaper.append(chain)
    # A dear step that opens the way to cheap ones is taken at their mean price.
    prices = [0.0] * len(cheaper)
    at = 0
    while at < len(cheaper) - 1:
        here = cheaper[at]
        price, to = min(
            ((here.worth(stakes) - chain.worth(stakes)) / (here.charged - chain.charged), place)
            for place, chain in enumerate(cheaper[at + 1 :], at + 1)
        )
        prices[at + 1 : to + 1] = [max(price, prices[at])] * (to - at)
        at = to
    return list(zip(prices[1:], cheaper[1:], strict=True))
