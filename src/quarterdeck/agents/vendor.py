"""The built-in agents. Each is a data file in `vendors/`, named by its id."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from quarterdeck.config.settings import Section
from quarterdeck.system.environment import Environment, expand_home


class OwnSettings(Section, frozen=True):
    """Where a vendor's TOML settings name variables. In a dotted path, `*` is every member."""

    file: str  # within its state
    keys: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()


class Interface(Section, frozen=True):
    """The arguments that open a vendor's own interface in a terminal."""

    interactive: tuple[str, ...] = ()
    login: tuple[str, ...] = ()
    resume: tuple[str, ...] = ()  # with `{session}`
    model: tuple[str, ...] = ()  # with `{model}`; these go before `resume`

    def resuming(self, session: str, model: str | None) -> list[str]:
        chosen = [word.replace("{model}", model) for word in self.model] if model else []
        return [*chosen, *(word.replace("{session}", session) for word in self.resume)]


class Vendor(Section, frozen=True):
    name: str
    protocol: str
    program: str
    install: str
    variables: tuple[str, ...]  # names or `PREFIX_*`
    keys: tuple[str, ...]  # the variables that can hold its key
    state: str
    state_variable: str  # moves the state elsewhere
    protected: tuple[str, ...]  # within its state: whatever a later run would execute or obey
    variables_when: dict[str, tuple[str, ...]] = {}  # more of them, by the switch that needs them
    settings: OwnSettings | None = None
    interface: Interface = Interface()

    def state_folder(self, env: Environment) -> str:
        return os.path.normpath(expand_home(env.get(self.state_variable) or self.state, env))

    def key_variables(self, env: Environment) -> list[str]:
        return [*self.keys, *self._named(self.settings.keys if self.settings else (), env)]

    def all_variables(self, env: Environment) -> list[str]:
        switched = [n for on, names in self.variables_when.items() if env.get(on) for n in names]
        named = self._named(self.settings.variables if self.settings else (), env)
        return [*self.variables, *switched, *named, *self.key_variables(env)]

    def _named(self, paths: Sequence[str], env: Environment) -> list[str]:
        if not self.settings:
            return []
        try:
            text = Path(self.state_folder(env), self.settings.file).read_text(encoding="utf-8")
            table = tomllib.loads(text)
        except (OSError, ValueError):
            return []  # the agent says best what is wrong with its own settings
        return [name for path in paths for name in _strings_at(table, path.split("."))]


def _strings_at(value: object, path: Sequence[str]) -> Iterator[str]:
    if not path:
        if isinstance(value, str):
            yield value
    elif isinstance(value, dict):
        for member in value.values() if path[0] == "*" else [value.get(path[0])]:
            yield from _strings_at(member, path[1:])
    elif isinstance(value, list) and path[0] == "*":
        for member in value:
            yield from _strings_at(member, path[1:])


VENDORS = {
    file.stem: msgspec.toml.decode(file.read_bytes(), type=Vendor)
    for file in sorted(Path(__file__).with_name("vendors").glob("*.toml"))
}
