"""The places where a Python project lists what its development needs."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from quarterdeck.checks.stacks.survey import Survey, Table, table, value

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")
_TEST = {"test", "tests", "testing"}
_DEV = {"dev", "develop", "development"}
_FILLER = {"requirements", "requirement", "txt", "base", "main", "common", ""}


@dataclass(frozen=True)
class Source:
    kind: Literal["extra", "group", "file", "poetry"]
    name: str
    requirements: tuple[str, ...]

    @property
    def purpose(self) -> str:
        """Such as `test`, for that extra or requirements/test.txt. Empty for the main list."""
        words = re.split(r"[-_./]", self.name.lower())
        return "-".join(w for w in words if w not in _FILLER) if self.kind == "file" else self.name

    def provides(self, tool: str) -> bool:
        return provides(self.requirements, tool)


def provides(requirements: tuple[str, ...], tool: str) -> bool:
    return any((name := _NAME.match(r)) and name[0].lower() == tool for r in requirements)


def strings(listed: object) -> tuple[str, ...]:
    """The requirements in a list or a block of lines, less comments and options."""
    entries = listed.splitlines() if isinstance(listed, str) else listed
    if not isinstance(entries, list | tuple):
        return ()
    stripped = (entry.strip() for entry in entries if isinstance(entry, str))
    return tuple(entry for entry in stripped if _NAME.match(entry) and "\0" not in entry)


def sources(survey: Survey, pyproject: Table, setup_cfg: Table) -> list[Source]:
    groups = table(pyproject, "dependency-groups")
    extras = {
        **_setup_py_extras(survey.text("setup.py")),
        **table(setup_cfg, "options.extras_require"),
        **table(pyproject, "project", "optional-dependencies"),
    }
    poetry = table(pyproject, "tool", "poetry")
    poetry_groups = {
        "dev": table(poetry, "dev-dependencies"),
        **{name: table(group, "dependencies") for name, group in table(poetry, "group").items()},
    }
    found = [
        *(Source("group", name, _group(groups, name)) for name in groups),
        *(Source("extra", name, strings(listed)) for name, listed in extras.items()),
        *(Source("file", name, strings(survey.text(name))) for name in _files(survey)),
        *(Source("poetry", name, strings([*g])) for name, g in poetry_groups.items() if g),
    ]
    return [source for source in found if re.fullmatch(r"\w[\w./-]*", source.name)]


def choose(available: list[Source], tools: list[str]) -> list[Source]:
    """What the tests need, and the smallest list that brings each tool that is still lacking."""
    chosen = [source for source in available if not source.purpose]
    for_tests = [source for source in available if source.purpose in _TEST]
    chosen += for_tests or [source for source in available if source.purpose in _DEV]
    for tool in tools:
        offers = [source for source in available if source.provides(tool)]
        if offers and not any(source in chosen for source in offers):
            chosen.append(min(offers, key=lambda source: len(source.requirements)))
    return chosen


def _files(survey: Survey) -> Iterator[str]:
    for folder in ("", "requirements/", "tests/", "test/"):
        for name in survey.listing(folder):
            path = folder + name
            if "requirements" in path and name.endswith(".txt") and survey.has(path):
                yield path


def _group(groups: Table, name: str) -> tuple[str, ...]:
    names = [name]
    for current in names:
        entries = groups.get(current)
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(other := value(entry, "include-group"), str) and other not in names:
                names.append(other)
    return tuple(entry for current in names for entry in strings(groups.get(current)))


def _setup_py_extras(text: str) -> Table:
    """As far as they are written out: the file is never run."""
    if "extras_require" not in text:
        return {}
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    named = {
        node.targets[0].id: node.value
        for node in nodes
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name)
    }

    def resolved(node: ast.expr) -> ast.expr:
        return named.get(node.id, node) if isinstance(node, ast.Name) else node

    extras = {}
    for node in nodes:
        if not isinstance(node, ast.keyword) or node.arg != "extras_require":
            continue
        if isinstance(written := resolved(node.value), ast.Dict):
            for key, listed in zip(written.keys, written.values, strict=True):
                if isinstance(key, ast.Constant):
                    parts = ast.walk(resolved(listed))
                    extras[str(key.value)] = [p.value for p in parts if isinstance(p, ast.Constant)]
    return extras
