"""Keeping the good values of a parsed file, and saying what is wrong with each of the others."""

from difflib import get_close_matches
from typing import Any

import msgspec

from quarterdeck.config import words
from quarterdeck.config.settings import ProjectSettings, Section
from quarterdeck.config.shape import ANY_NUMBER, Key, Shape, shape_of
from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Problem
from quarterdeck.model.text import one_line, visible

Table = dict[str, Any]

MAX_PROBLEMS = 50
_LOST: Any = object()


class Sieve:
    def __init__(self, file: str, schema: type[Section]) -> None:
        self.problems: list[Problem] = []
        self._file, self._root = file, shape_of(schema)
        self._of_project = schema is ProjectSettings

    def sift(self, document: Table) -> Table:
        kept = self._sift(document, self._root, ())
        return {} if kept is _LOST else kept

    def _sift(self, value: Any, shape: Shape, key: Key) -> Any:
        if shape.global_only:
            place = "your own config.toml" if self._of_project else "the top of the file"
            return self._lose(key, f"can be set only in {place}", self._guards(shape))
        if shape.fields and isinstance(value, dict):
            return self._section(value, shape, key)
        if shape.named and isinstance(value, dict):
            named = {k: self._entry(k, v, shape, shape.named, key) for k, v in value.items()}
            return {name: each for name, each in named.items() if each is not _LOST}
        if shape.listed and isinstance(value, list):
            entries = [self._sift(v, shape.listed, (*key, str(n))) for n, v in enumerate(value, 1)]
            value = [each for each in entries if each is not _LOST]
        if cause := self._fault(value, shape, key):
            return self._lose(key, cause, self._guards(shape))
        return value

    def _section(self, table: Table, shape: Shape, key: Key) -> Any:
        kept = {}
        for name, value in table.items():
            if name not in shape.fields:
                self._unknown(name, value, shape, key)
            elif (good := self._sift(value, shape.fields[name], (*key, name))) is not _LOST:
                kept[name] = good
        if missing := [n for n, each in shape.fields.items() if each.required and n not in kept]:
            if missing[0] in table:  # it was bad, and has been reported
                return _LOST
            return self._lose(key, f"needs `{missing[0]}`", self._guards(shape))
        try:
            msgspec.convert(kept, shape.annotation)
        except msgspec.ValidationError as error:  # the section's own rule, in its own words
            cause = str(error).partition(" - at `$")[0].rstrip(".")
            return self._lose(key, f"is not valid: {cause}", self._guards(shape))
        return kept

    def _entry(self, name: str, value: Any, table: Shape, entry: Shape, key: Key) -> Any:
        if (kept := self._sift(value, entry, (*key, name))) is _LOST:
            return _LOST
        try:
            msgspec.convert({name: kept}, table.annotation)
        except msgspec.ValidationError:
            return self._lose((*key, name), "is no name for an entry there", self._guards(table))
        return kept

    def _fault(self, value: Any, shape: Shape, key: Key) -> str | None:
        try:
            converted = msgspec.convert(value, shape.annotation)
            if shape.check:
                shape.check(converted)
        except msgspec.ValidationError:
            cause = f"must be {words.takes(shape.annotation)}, not {words.found(value)}"
            return cause + _advice(value, shape, key)
        except (ValueError, Refused) as error:
            return f"is not valid: {str(error).rstrip('.')}"
        return None

    def _unknown(self, name: str, value: Any, section: Shape, key: Key) -> None:
        if len(self.problems) >= MAX_PROBLEMS:
            raise ValueError(f"it has more than {MAX_PROBLEMS} mistakes")
        cause, critical = "is not a setting", section.critical or self._holds_critical(value)
        if meant := self._meant(name, section, key):
            critical = critical or self._would_guard(*meant)
            table, nearest = meant[0][:-1], meant[0][-1]
            if nearest == name:
                cause += f" there; it goes {_place(table)}"
            else:
                elsewhere = "" if table == key else f", which goes {_place(table)}"
                cause += f"; the nearest is `{nearest}`{elsewhere}"
        self._lose((*key, name), cause, critical, meant[0] if meant else None)

    def _meant(self, name: str, section: Shape, key: Key) -> tuple[Key, Shape] | None:
        """The key that is nearest in spelling: here, or else under a header that was missed."""
        here = {each: ((*key, each), shape) for each, shape in section.fields.items()}
        deepest_first = sorted(self._root.walk(), key=lambda found: -len(found[0]))
        anywhere = {at[-1]: (at, shape) for at, shape in deepest_first if at}
        spelt = name[:100].lower().replace("-", "_")
        for known, cutoff in (
            (here, 0.8),
            (anywhere, 1),
            (here, 0.7),
            (anywhere, 0.8),
            (here, 0.6),
        ):
            # A key of an array's entry, such as a check's `timeout`, is the less likely meaning.
            names = [n for n, (at, _) in known.items() if cutoff < 1 or ANY_NUMBER not in at]
            if nearest := get_close_matches(spelt, names, 1, cutoff):
                return known[nearest[0]]
        return None

    def _holds_critical(self, value: Any) -> bool:
        """A table under a wrong name gives itself away by its keys."""
        tables = value if isinstance(value, list) else [value]
        names = {name for table in tables if isinstance(table, dict) for name in table}
        known = self._root.walk()
        return any(at and at[-1] in names and self._would_guard(at, each) for at, each in known)

    def _would_guard(self, key: Key, shape: Shape) -> bool:
        return self._guards(shape) and (shape.required or ANY_NUMBER not in key)

    def _guards(self, shape: Shape) -> bool:
        """What a project may not set is never in force, so its loss holds nothing up."""
        return shape.guards and not (shape.global_only and self._of_project)

    def _lose(self, key: Key, cause: str, critical: bool, meant: Key | None = None) -> Any:
        name = words.dotted(key)
        subject = f"`{one_line(visible(name), 200)}`" if key else "it"
        project = (
            key[1] if key[2:] and key[0] == "projects" and _is_a_projects(meant or key) else ""
        )
        self.problems.append(Problem(self._file, name, f"{subject} {cause}", critical, project))
        return _LOST


def _is_a_projects(key: Key) -> bool:
    """A rule or a budget that has slipped under a project's header was meant for them all."""
    shape = shape_of(ProjectSettings).fields.get(key[2]) if key[2:] else None
    return key[0] == "projects" and shape is not None and not shape.global_only


def _advice(value: Any, shape: Shape, key: Key) -> str:
    if shape.listed and isinstance(value, dict):
        return f"; head each entry with [[{words.dotted(key)}]]"
    if isinstance(value, str):
        for attempt, advice in ((value, "; leave out the quotes"), ([value], "; put it in [ ]")):
            try:
                msgspec.convert(attempt, shape.annotation, strict=False)
            except msgspec.ValidationError:
                continue
            return advice
    return ""


def _place(table: Key) -> str:
    if not table:
        return "above the first [table]"
    if table[-1] == ANY_NUMBER:
        return f"under [[{words.dotted(table[:-1])}]]"
    return f"under [{words.dotted(table)}]"
