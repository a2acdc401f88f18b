"""A project's folder as the stacks see it, and what each of them proposes."""

import configparser
import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from quarterdeck.system.environment import Environment, find_program, for_child

MAX_BYTES = 2 * 1024 * 1024

Argv = tuple[str, ...]
Kind = Literal["typecheck", "lint", "test", "build"]
Table = Mapping[str, Any]


@dataclass
class Proposal:
    setup: list[Argv] = field(default_factory=list)
    checks: dict[Kind, Argv] = field(default_factory=dict)
    serial: bool = False
    build_first: bool = False


class Survey:
    """What cannot be read counts as empty, and leaves a note."""

    def __init__(self, folder: str, env: Environment) -> None:
        self.folder = folder
        self.notes: list[str] = []
        self._env = for_child(env)

    def has(self, *names: str) -> bool:
        return any(os.path.isfile(os.path.join(self.folder, name)) for name in names)

    def has_folder(self, name: str) -> bool:
        return os.path.isdir(os.path.join(self.folder, name))

    def listing(self, name: str = "") -> list[str]:
        try:
            return sorted(os.listdir(os.path.join(self.folder, name)))
        except OSError:
            return []

    def upwards(self) -> Iterator[str]:
        """This folder and its parents up to the top of the checkout, as relative paths."""
        found, path = [""], os.path.realpath(self.folder)
        while not os.path.lexists(os.path.join(path, ".git")):
            if path == (path := os.path.dirname(path)):
                return iter([""])
            found.append(os.path.join(found[-1], os.pardir))
        return iter(found)

    def installed(self, program: str) -> bool:
        """The checkout's own environments do not count: a worktree has none of them."""
        path = find_program(program, self._env)
        own = (os.path.join(self.folder, name, "") for name in (".venv", "venv", "node_modules"))
        return path is not None and not path.startswith(tuple(own))

    def requires(self, program: str, manifest: str) -> bool:
        if not (found := self.installed(program)):
            self.notes.append(f"{program} is not installed, so no checks come from {manifest}.")
        return found

    def text(self, name: str) -> str:
        path = os.path.join(self.folder, name)
        try:
            if not os.path.isfile(path):
                return ""
            if os.path.getsize(path) <= MAX_BYTES:
                with open(path, encoding="utf-8-sig", errors="replace") as file:
                    return file.read()
            problem = f"it is over {MAX_BYTES >> 20} MiB"
        except OSError as error:
            problem = str(error.strerror)
        self.notes.append(f"Cannot read {name}: {problem}.")
        return ""

    def document(self, name: str) -> Table | None:
        """A JSON, TOML or INI file. None when it is broken."""
        text = self.text(name)
        try:
            return parse(name, text)
        except ValueError as error:
            cause = " ".join(str(error).split())[:200]
            self.notes.append(f"Cannot read {name}, so nothing is derived from it: {cause}")
            return None


def parse(name: str, text: str) -> Table:
    """Raises ValueError, whatever the format."""
    parsers: dict[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads}
    try:
        document = parsers.get(os.path.splitext(name)[1], _ini)(text) if text else {}
    except (RecursionError, configparser.Error) as error:
        raise ValueError(error) from None
    if not isinstance(document, dict):
        raise ValueError("it is not a table of keys")
    return document


def value(document: object, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def table(document: object, *keys: str) -> Table:
    found = value(document, *keys)
    return found if isinstance(found, dict) else {}


def _ini(text: str) -> Table:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except AttributeError:  # how configparser meets an indented line after a key with no value
        raise ValueError("a key has no `=`") from None
    return {section: dict(parser[section]) for section in parser.sections()}
