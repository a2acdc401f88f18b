"""The built-in agents. Each is a data file in `vendors/`, named by its id."""

import os
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from quarterdeck.agents.habits import Acp, Headless, Launch, Launches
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
    board: Launch = Launch()  # gives it the board, with the placeholders of `ToolServer`

    def resuming(self, session: str, model: str | None) -> list[str]:
        chosen = [word.replace("{model}", model) for word in self.model] if model else []
        return [*chosen, *(word.replace("{session}", session) for word in self.resume)]


class Source(Section, frozen=True):
    """Where the maker publishes the program."""

    npm: str | None = None
    pypi: str | None = None
    node: int | None = None  # the oldest major version that runs it
    pnpm: bool = True  # False if only npm makes its copy whole
    scratch: str | None = None  # the variable for a folder that its install script writes to
    script: str | None = None  # the address of an install script
    manual: str | None = None  # what to do where there is neither


class LoginCheck(Section, frozen=True):
    """How the agent tells whether it is logged in, without calling a model."""

    arguments: tuple[str, ...] = ()
    yes: str = ""  # a regular expression for what they print
    no: str = ""
    by_protocol: bool = False  # for ACP: logged out, it refuses to open a session


class State(Section, frozen=True):
    """A folder that the agent writes."""

    folder: str
    moved: tuple[str, ...] = ()  # `$VARIABLE` or `$VARIABLE/rest`: the first that is set wins
    protected: tuple[str, ...] = ()  # within it: whatever a later run would execute or obey
    beside: tuple[str, ...] = ()  # its files elsewhere that can hold credentials

    def path(self, env: Environment) -> str:
        ways = (way.removeprefix("$").partition("/") for way in self.moved)
        moved = (env[name] + slash + rest for name, slash, rest in ways if env.get(name))
        return os.path.normpath(expand_home(next(moved, self.folder), env))


class Lead(Section, frozen=True):
    """Where the vendor documents that a user's MCP servers and skills go."""

    settings: State  # the folder of that file
    name: str
    table: str
    entry: dict[str, str | bool]  # a value can be {program}, {arguments}, {argv} or {environment}
    skills: State
    add: tuple[str, ...] = ()  # its own commands, where it keeps rewriting that file itself
    remove: tuple[str, ...] = ()

    def file(self, env: Environment) -> str:
        return os.path.join(self.settings.path(env), self.name)


class Subscription(Section, frozen=True):
    """How to tell a subscription from an API key, where a user may have both."""

    arguments: tuple[str, ...] = ()  # run with no API key, these print what `yes` matches
    yes: str = ""
    api_keys: tuple[str, ...] = ()  # variables; where none is given, all its `keys`
    tokens: tuple[str, ...] = ()  # variables that hold a subscription's login
    elsewhere: tuple[str, ...] = ()  # variables that send it to another server


class Vendor(Section, frozen=True):
    name: str
    protocol: str
    program: str  # a name on PATH, or a path from `~` where another tool has that name
    source: Source
    state: Annotated[tuple[State, ...], Meta(min_length=1)]
    verified: bool = False  # the contract suite has run it
    rank: int = 100  # lower is listed, and chosen, first
    arguments: tuple[str, ...] = ()  # these make the program speak its protocol
    environment: dict[str, str] = {}  # for every run of it; `{state}` is its first state folder
    variables: tuple[str, ...] = ()  # names or `PREFIX_*`
    keys: tuple[str, ...] = ()  # the variables that can hold its key
    variables_when: dict[str, tuple[str, ...]] = {}  # more of them, by the switch that needs them
    control: tuple[str, ...] = ()  # the names in a repository that configure it
    masked: tuple[
        str, ...
    ] = ()  # those that no switch turns off: in the sandbox it sees them empty
    can: dict[str, bool] = {}  # where it differs from its adapter's `Capabilities`
    unasked: str = ""  # what it cannot be made to ask about, as words to follow its id in a plan
    lost: str | None = None  # a pattern, if it has odd words for a conversation that is gone
    launch: Launches = Launches()
    acp: Acp = Acp()
    headless: Headless = Headless()
    settings: OwnSettings | None = None
    interface: Interface = Interface()
    lead: Lead | None = None
    login_check: LoginCheck = LoginCheck()
    subscription: Subscription = Subscription()

    @property
    def install(self) -> str:
        source = self.source
        if source.npm:
            return f"npm install -g {source.npm}"
        if source.pypi:
            return f"pipx install {source.pypi}"
        return f"curl -fsSL {source.script} | bash" if source.script else source.manual or ""

    def state_folder(self, env: Environment) -> str:
        return self.state[0].path(env)

    def added_variables(self, env: Environment) -> dict[str, str]:
        folder = self.state_folder(env)
        return {name: value.replace("{state}", folder) for name, value in self.environment.items()}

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


def read_vendors(folder: Path) -> dict[str, Vendor]:
    found = {
        file.stem: msgspec.toml.decode(file.read_bytes(), type=Vendor)
        for file in folder.glob("*.toml")
    }
    return dict(sorted(found.items(), key=lambda item: (item[1].rank, item[0])))


VENDORS = read_vendors(Path(__file__).with_name("vendors"))
