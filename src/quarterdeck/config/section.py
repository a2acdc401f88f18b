"""How a setting is declared. Validation, the template, the reference and the screen follow from it.

    class Budget(Section, frozen=True):
        daily_usd: Annotated[float | None, Meta(description="The most to spend in a day")] = None

    budget: Annotated[Budget, Meta(description="Spending limits"), CRITICAL] = Budget()

A field holds plain values, a section, a `dict[str, section]` or a `tuple[section, ...]`. A mark
covers all that lies under its field. A section's `__post_init__` may raise ValueError, in plain
words, for what types cannot say. In a `pattern`'s Meta, `title` says in words what matches.
"""

from collections.abc import Callable
from typing import Annotated, Any

from msgspec import Meta, Struct

CRITICAL = Meta(extra={"critical": True})
"""Ignoring it could drop a check, a rule or a limit: new work waits while it is bad or misspelt."""

PER_PROJECT = Meta(extra={"per_project": True})
"""A project may set it too. Any other key of config.toml is ignored there, and reported."""

Seconds = Annotated[float, Meta(gt=0, le=7 * 86400)]
Rounds = Annotated[int, Meta(ge=0, le=20)]
Argv = Annotated[tuple[str, ...], Meta(min_length=1)]
CommandLine = str | Argv


def checked_by(check: Callable[[Any], object]) -> Meta:
    """For a plain value: `check` raises ValueError or Refused, in plain words, if it is bad."""
    return Meta(extra={"check": check})


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a TOML file."""
