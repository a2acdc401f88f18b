"""JSON from an agent, read without trusting its shape."""

import json
from collections.abc import Iterator
from functools import reduce

_LARGEST = 2**48  # far above any real count or cost, and safe to add up in SQLite


class Fields:
    """Whatever is missing or of another type reads as empty."""

    def __init__(self, raw: object = None) -> None:
        self.raw = raw

    def __getitem__(self, key: str) -> "Fields":
        return Fields(self.raw.get(key) if isinstance(self.raw, dict) else None)

    def __iter__(self) -> Iterator["Fields"]:
        return map(Fields, self.raw if isinstance(self.raw, list) else ())

    def __bool__(self) -> bool:
        return bool(self.raw)

    def at(self, path: str) -> "Fields":
        """By a dotted path."""
        return reduce(Fields.__getitem__, path.split("."), self)

    def members(self) -> dict[str, "Fields"]:
        found = self.raw if isinstance(self.raw, dict) else {}
        return {_encodable(key): Fields(value) for key, value in found.items()}

    @property
    def text(self) -> str:
        return _encodable(self.raw) if isinstance(self.raw, str) else ""

    @property
    def number(self) -> float | None:
        """Zero or more, or else None."""
        raw = self.raw
        if isinstance(raw, int | float) and not isinstance(raw, bool) and 0 <= raw < _LARGEST:
            return raw
        return None

    @property
    def count(self) -> int:
        return int(self.number or 0)

    def shown(self, indent: int | None = None) -> str:
        return _encodable(json.dumps(self.raw, indent=indent, ensure_ascii=False))


def _encodable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()
