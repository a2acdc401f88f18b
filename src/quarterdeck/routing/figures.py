"""What a route can do, in five bands of tasks from those that all models solve to those none does.

Failures go together: a task that one model failed probably lies in a hard band, where the next
does worse and costs more than its average. Only within a band are they taken as independent.
"""

import math
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import mul
from pathlib import Path

import msgspec

from quarterdeck.model.record import Record
from quarterdeck.model.routing import Difficulty

Bands = tuple[float, ...]

SOLVED_BY: Bands = (0.85, 0.6, 0.3, 0.1, 0)  # the least share of models that solve a band's tasks
MIX: dict[Difficulty, Bands] = {
    "easy": (0.79, 0.12, 0.04, 0.03, 0.02),
    "medium": (0.588, 0.136, 0.098, 0.072, 0.106),  # as in the public results
    "hard": (0.3, 0.2, 0.16, 0.16, 0.18),
}
ORDINARY = MIX["medium"]

_USUAL_LOGITS: Bands = (3.3, 1.0, -0.2, -1.6, -3.2)  # the public results' means, as are the costs
_USUAL_COSTS: Bands = (0.77, 1.39, 1.3, 1.33, 1.27)


class Figures(Record, frozen=True):
    solves: Bands
    usd: Bands  # for one task


def mean(bands: Sequence[float], mix: Sequence[float] = ORDINARY) -> float:
    total: float = sum(map(mul, bands, mix))
    return total


@cache
def public() -> dict[str, Figures]:
    """By the model's exact name."""
    text = Path(__file__).with_name("public.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), dict[str, Figures])


@lru_cache(maxsize=1024)
def usual_solves(quality: float) -> Bands:
    """For a model of which only the share of ordinary tasks that it solves is known."""
    low, high = -20.0, 20.0
    for _ in range(24):
        skill = (low + high) / 2
        solves = tuple(1 / (1 + math.exp(-logit - skill)) for logit in _USUAL_LOGITS)
        low, high = (skill, high) if mean(solves) < quality else (low, skill)
    return solves


def usual_costs(usd: float) -> Bands:
    return scaled(_USUAL_COSTS, usd / mean(_USUAL_COSTS))


def scaled(bands: Bands, factor: float) -> Bands:
    return tuple(value * factor for value in bands)


def shifted(solves: Bands, by: float, mix: Bands = ORDINARY) -> Bands:
    """With their mean moved by that much, as far as 0 and 1 allow."""
    now = mean(solves, mix)
    if by > 0 and now < 1:
        share = min(by / (1 - now), 1)
        return tuple(each + (1 - each) * share for each in solves)
    return scaled(solves, max(1 + by / now, 0)) if by < 0 < now else solves


def after_failure(mix: Bands) -> Bands:
    """The tasks that are left when a usual model has failed."""
    left = tuple(share * (1 - p) for share, p in zip(mix, usual_solves(0.75), strict=True))
    return scaled(left, 1 / sum(left))
