"""The order of a task's packages."""

import re
from collections import Counter
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from quarterdeck.config.settings import PackageSettings
from quarterdeck.model.errors import Refused

MAX_PACKAGES = 200


def in_order(packages: Sequence[PackageSettings]) -> list[PackageSettings]:
    """Each package after those it depends on."""
    if not 0 < len(packages) <= MAX_PACKAGES:
        raise _refusal(f"A task has 1 to {MAX_PACKAGES} [[packages]], not {len(packages)}.")
    # Ids name folders and refs, which some file systems compare without case.
    [(name, uses)] = Counter(package.id.lower() for package in packages).most_common(1)
    if uses > 1:
        raise _refusal(f"The package id `{name}` is used more than once.")
    by_id = {package.id: package for package in packages}
    for package in packages:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", package.id):
            rule = "up to 40 letters, digits, `-` and `_`, starting with a letter or digit"
            raise _refusal(f"The package id {package.id[:60]!r} must be {rule}.")
        if not package.brief.strip():
            raise _refusal(f"Package `{package.id}` has an empty brief.")
        if unknown := [name for name in package.after if name not in by_id]:
            raise _refusal(f"Package `{package.id}` comes after `{unknown[0]}`, which is unknown.")
    try:
        order = TopologicalSorter({package.id: package.after for package in packages})
        return [by_id[name] for name in order.static_order()]
    except CycleError as error:
        raise _refusal(f"Packages wait for each other: {' -> '.join(error.args[1])}.") from None


def _refusal(message: str) -> Refused:
    return Refused("bad_packages", message)
