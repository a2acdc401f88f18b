"""What `qd doctor` finds."""

from typing import Literal

from msgspec import Struct

Level = Literal["ok", "warn", "fault"]

GLYPHS: dict[Level, str] = {"ok": "✓", "warn": "▲", "fault": "✗"}


class Diagnosis(Struct, frozen=True):
    name: str
    status: Level
    message: str
    fix: str = ""
