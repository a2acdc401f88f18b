"""The tables that are needed before anything is drawn, read without loading every declaration."""

import os
import re
from contextlib import suppress
from typing import Any

MAX_BYTES = 4 * 1024 * 1024


def glance(file: str, name: str) -> dict[str, Any]:
    """The table as it is written, unchecked. Empty if it cannot be read: `load.py` says why."""
    with suppress(OSError, ValueError, RecursionError):
        if os.path.isfile(file) and os.path.getsize(file) <= MAX_BYTES:
            with open(file, encoding="utf-8-sig") as opened:
                text = opened.read()
            if re.search(rf"""(?m)^[ \t\["']*{name}\b""", text):
                import tomllib

                return table if isinstance(table := tomllib.loads(text).get(name), dict) else {}
    return {}
