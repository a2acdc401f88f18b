"""Version numbers as npm, PyPI and `--version` spell them."""

import re

VERSION = re.compile(r"(\d{1,18}(?:\.\d{1,18})+)((?:[-.]?[0-9A-Za-z]{1,40}){0,8})")

_EARLY, _FINAL, _LATE = range(3)


def version_in(text: str) -> str | None:
    found = VERSION.search(text)
    return found[0] if found else None


def order(version: str) -> tuple[object, ...]:
    """Sorts oldest first. 0.2.1-rc.2 equals 0.2.1rc2, and comes before 0.2.1."""
    found = VERSION.match(version)
    assert found
    release = [int(number) for number in found[1].split(".")]
    while release and not release[-1]:
        release.pop()
    words = re.findall(r"\d+|[a-z]+", found[2].lower())
    stage = _FINAL if not words else _LATE if words[0] == "post" else _EARLY
    return (
        release,
        stage,
        [(0, int(word), "") if word.isdigit() else (1, 0, word) for word in words],
    )


def newest(versions: list[str]) -> str | None:
    """A pre-release only where there is nothing else."""
    finished = [version for version in versions if order(version)[1] != _EARLY]
    return max(finished or versions, key=order, default=None)
