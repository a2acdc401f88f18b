"""The order of a task's packages."""

import heapq
import re
from collections import Counter
from collections.abc import Collection, Sequence
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part

MAX_PACKAGES = 200


def in_order(packages: Sequence[Part]) -> list[Part]:
    """Each package after those it depends on, and otherwise as they were given."""
    if not 0 < len(packages) <= MAX_PACKAGES:
        raise _refusal(f"A task has 1 to {MAX_PACKAGES} [[packages]], not {len(packages)}.")
    # Ids name folders and refs, which some file systems compare without case.
    [(name, uses)] = Counter(package.id.lower() for package in packages).most_common(1)
    if uses > 1:
        raise _refusal(f"The package id `{name}` is used more than once.")
    places = {package.id: place for place, package in enumerate(packages)}
    for package in packages:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", package.id):
            rule = "up to 40 letters, digits, `-` and `_`, starting with a letter or digit"
            raise _refusal(f"The package id {package.id[:60]!r} must be {rule}.")
        if not package.brief.strip():
            raise _refusal(f"Package `{package.id}` has an empty brief.")
        if "\0" in "".join((package.brief, *package.checklist, *package.files)):
            raise _refusal(f"Package `{package.id}` holds a NUL character.")
        if unknown := [name for name in package.after if name not in places]:
            raise _refusal(f"Package `{package.id}` comes after `{unknown[0]}`, which is unknown.")
    order = TopologicalSorter({package.id: package.after for package in packages})
    try:
        order.prepare()
    except CycleError as error:
        raise _refusal(f"Packages wait for each other: {' -> '.join(error.args[1])}.") from None
    free: list[int] = []
    ordered = []
    while order.is_active():
        for name in order.get_ready():
            heapq.heappush(free, places[name])
        ordered.append(packages[heapq.heappop(free)])
        order.done(ordered[-1].id)
    return ordered


def ancestors(ordered: Sequence[Part]) -> dict[str, set[str]]:
    """All that each comes after, directly or not."""
    before: dict[str, set[str]] = {}
    for part in ordered:
        before[part.id] = set(part.after).union(*(before[name] for name in part.after))
    return before


def keep_apart(ordered: Sequence[Part]) -> list[Part]:
    """Of two that name the same file, or a folder and a file in it, the later waits."""
    parts: list[Part] = []
    before: dict[str, set[str]] = {}
    names = {part.id: _names(part.files) for part in ordered}
    for part in ordered:
        after = list(part.after)
        known = before[part.id] = set(after).union(*(before[name] for name in after))
        exact, wider = names[part.id]
        for earlier in reversed(parts):
            if earlier.id not in known and (
                exact & names[earlier.id][1] or wider & names[earlier.id][0]
            ):
                after.append(earlier.id)
                known |= {earlier.id, *before[earlier.id]}
        parts.append(replace(part, after=tuple(after)))
    return parts


def reduced(ordered: Sequence[Part], reporters: Collection[str]) -> tuple[Part, ...]:
    """With no dependency that another implies, but for those whose report is their work."""
    before, parts = ancestors(ordered), []
    for part in ordered:
        implied = set[str]().union(*(before[name] for name in part.after)).difference(reporters)
        kept = set(part.after) - implied
        parts.append(replace(part, after=tuple(name for name in before if name in kept)))
    return tuple(parts)


def _names(files: Sequence[str]) -> tuple[set[str], set[str]]:
    """The paths; and those with their folders and their endings, by which others may mean them."""
    exact = {file.removeprefix("./").strip("/").casefold() for file in files}
    cuts = [(path, cut.start()) for path in exact for cut in re.finditer("/", path[:300])]
    return exact, exact | {side for path, at in cuts for side in (path[:at], path[at + 1 :])}


def _refusal(message: str) -> Refused:
    return Refused("bad_packages", message)
