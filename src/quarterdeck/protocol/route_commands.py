"""Routes, ratings and the replay."""

from typing import Literal

from quarterdeck.model.routing import Rating, Replay, Routes
from quarterdeck.protocol.commands import DELEGATORS, OPERATOR, Call


class ListRoutes(Call[Routes], frozen=True):
    roles = DELEGATORS


class SaveRoute(Call[Routes], frozen=True):
    """Only the keys that are given change. A blank value unsets its key."""

    roles = OPERATOR
    name: str
    values: dict[str, str]
    new: bool = False  # refused if the name is taken


class RemoveRoute(Call[Routes], frozen=True):
    roles = OPERATOR
    name: str


class Rate(Call[list[Rating]], frozen=True):
    """With no package, each that has ended. No stars withdraw the rating."""

    roles = OPERATOR
    task: int
    stars: int
    package: str | None = None


class ResetRouting(Call[Routes], frozen=True):
    roles = OPERATOR
    what: Literal["ratings", "learnt", "figures"]


class RefreshFigures(Call[int], frozen=True):
    """From recorded results at that address. The reply is the number of models in them."""

    roles = OPERATOR
    url: str | None = None


class ReplayOutcomes(Call[Replay], frozen=True):
    roles = OPERATOR
    file: str  # absolute
    false_pass: float = 0
