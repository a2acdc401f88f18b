"""Edited packages and architects' tasks within the new-task form's draft, which holds only text."""

from collections.abc import Mapping, MutableMapping

import msgspec
from msgspec.structs import replace

from quarterdeck.model.plan import Part, Request
from quarterdeck.model.record import Record

KEY = "parts"

_SOURCES = (
    *("text", "project", "team", "architect", "proposal"),
    *("workflow", "branch", "packages_file", "race"),
)


class Edits(Record, frozen=True):
    source: tuple[str, ...]  # they hold for as long as the form says this
    parts: tuple[Part, ...]
    branch: str | None

    def applied_to(self, request: Request) -> Request:
        alone = replace(request, team=False, architect=False, workflow=None, packages_file=None)
        return replace(alone, parts=self.parts, branch=self.branch)


def source(values: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(values[name].strip() for name in _SOURCES)


def asked(values: Mapping[str, str]) -> str:
    """The key of the architect's task that was queued for what the form now says."""
    return repr(source(values))


def keep(draft: MutableMapping[str, str], edited: Edits) -> None:
    draft[KEY] = msgspec.json.encode(edited).decode()


def edits(values: Mapping[str, str]) -> Edits | None:
    try:
        found = msgspec.json.decode(values[KEY], type=Edits) if KEY in values else None
    except msgspec.DecodeError:  # taking a secret out of the saved draft can break it
        return None
    return found if found and found.source == source(values) else None
