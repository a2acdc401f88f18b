"""Telling whether the model that ran is the one that was asked for."""

import re
from collections.abc import Collection

_CHOSEN_BY_THE_AGENT = ("auto", "best", "default", "opusplan")
_DECORATION = re.compile(r"^.*/|\[.*\]$|[-@](latest|\d{8}|\d{4}-\d\d-\d\d)$")


def is_mismatch(requested: str | None, reported: Collection[str]) -> bool:
    """An agent may use further models for side jobs, so one match is enough."""
    if not requested or not reported or (wanted := _bare(requested)) in _CHOSEN_BY_THE_AGENT:
        return False
    is_family = not re.search(r"\d", wanted)  # such as "opus"
    return not any(wanted in name if is_family else wanted == name for name in map(_bare, reported))


def is_same(name: str, reported: str) -> bool:
    """Whether they are one model, whatever date or provider either is given with."""
    return _bare(name) == _bare(reported)


def undated(name: str) -> str:
    """The same model, without the day of its release."""
    return re.sub(r"[-@](\d{8}|\d{4}-\d\d-\d\d)$", "", name.casefold())


def _bare(name: str) -> str:
    return _DECORATION.sub("", name.casefold())
