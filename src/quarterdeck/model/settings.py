"""The settings in force, what is wrong with their files, and a project's own commands."""

from typing import Any, Literal

from msgspec import Struct

from quarterdeck.model.record import Record

Source = Literal["default", "global", "global, for this project", "project"]
Scope = Literal["global", "project"]
Standing = Literal["trusted", "new", "changed"]


class Problem(Struct, frozen=True):
    file: str
    key: str  # empty when the whole file is skipped
    cause: str
    critical: bool  # new work waits until it is mended
    project: str = ""  # where it bears on one folder alone, that folder as it is written

    @property
    def message(self) -> str:
        return f"{'Cannot use' if self.critical else 'Ignored in'} {self.file}: {self.cause}."


class Setting(Struct, frozen=True):
    key: str
    value: Any
    written: str  # the value as TOML; empty when there is none
    source: Source
    file: str | None
    help: str
    takes: str
    default: str
    scopes: tuple[Scope, ...]  # the files that may set it
    removal: str  # the key that unsetting removes: the whole entry, if that needs this one
    pattern: bool = False  # it stands for an entry that could be added


class Declared(Record, frozen=True):
    """A project's own set-up, copies or checks."""

    folder: str
    part: Literal["setup", "copy", "checks"]
    digest: str


class ProjectCommands(Struct, frozen=True):
    file: str
    standing: Standing
    rows: tuple[tuple[str, str], ...]  # a label, and a command or a path
    declared: tuple[Declared, ...]

    @property
    def lines(self) -> list[str]:
        return [f"{label:8}{what}" for label, what in self.rows]


class Overview(Struct, frozen=True):
    file: str
    project_file: str | None  # where the project's values are or would go; None with no project
    settings: tuple[Setting, ...]
    problems: tuple[Problem, ...]
    commands: ProjectCommands | None = None
