"""Limits on spending, and the calendar that they go by."""

from typing import Annotated
from zoneinfo import ZoneInfo

from msgspec import Meta

from quarterdeck.config.section import Section

Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]


class BudgetSettings(Section, frozen=True):
    task_usd: Annotated[
        Dollars | None, Meta(description="The most for a task that is given no budget of its own")
    ] = None
    daily_usd: Annotated[Dollars | None, Meta(description="The most to spend in a day")] = None
    monthly_usd: Annotated[Dollars | None, Meta(description="The most to spend in a month")] = None
    assume_usd: Annotated[
        float,
        Meta(gt=0, le=1000, description="What work counts as when it has no estimate or no price"),
    ] = 1


def time_zone(name: str | None) -> ZoneInfo | None:
    """None is the system's."""
    try:
        return None if name is None else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"`timezone` must be a name such as Europe/Paris, not {name!r}") from None
