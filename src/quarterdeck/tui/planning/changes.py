"""Edits to a list of packages. The daemon judges the outcome."""

from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.model.plan import Part

Parts = tuple[Part, ...]


def replaced(parts: Sequence[Part], old: Part, new: Part) -> Parts:
    """Those that came after it follow it to a new id."""
    return tuple(new if part is old else _instead(part, old.id, (new.id,)) for part in parts)


def removed(parts: Sequence[Part], gone: Part) -> Parts:
    """Those that came after it come after what it did."""
    return tuple(_instead(part, gone.id, gone.after) for part in parts if part is not gone)


def swapped(parts: Sequence[Part], upper: int) -> Parts:
    return (*parts[:upper], parts[upper + 1], parts[upper], *parts[upper + 2 :])


def toggled(part: Part, other: str) -> Part:
    if other in part.after:
        return _instead(part, other, ())
    return replace(part, after=(*part.after, other))


def _instead(part: Part, old: str, new: Sequence[str]) -> Part:
    after = (name for each in part.after for name in (new if each == old else (each,)))
    return replace(part, after=tuple(dict.fromkeys(after)))
