"""The router's words, and what it tells of a choice."""

from typing import Literal

from quarterdeck.model.money import Spend
from quarterdeck.model.record import Record

Preset = Literal["economy", "balanced", "quality"]
Kind = Literal["fix", "feature", "refactor", "tests", "docs", "review"]
Difficulty = Literal["easy", "medium", "hard"]
Strength = Literal["strong", "weak", "none"]  # a check fails on the base; all pass; there is none


class Leg(Record, frozen=True):
    """Where a package stands in its chain."""

    left: tuple[str, ...] | None = None  # the routes still to come; None, the plan's fallbacks
    strength: Strength | None = None  # of its checks, once the base has been tried
    failed: tuple[str, ...] = ()  # the routes whose work the checks turned down
    spent_before: Spend = Spend()  # on earlier routes
    judged: bool = False  # this route's verdict has been learnt from
