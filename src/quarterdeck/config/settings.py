"""Every setting, declared once with its type, limits and default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Seconds = Annotated[float, Meta(gt=0, le=7 * 86400)]
Rounds = Annotated[int, Meta(ge=0, le=20)]
Argv = Annotated[tuple[str, ...], Meta(min_length=1)]
CommandLine = str | Argv


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is refused, because ignoring it could drop a check or a limit."""


class AgentSettings(Section, frozen=True):
    protocol: Literal["claude", "codex", "acp", "command", "api", "handoff"] | None = None
    path: str | None = None  # this copy and no other
    argv: tuple[str, ...] = ()  # the whole command line of an agent that is not built in
    env: tuple[str, ...] = ()  # secret-named variables that it may see
    state: tuple[str, ...] = ()  # folders that it may write besides its workspace
    base_url: str = ""  # this and the next three are an API route's
    dialect: Literal["openai", "anthropic"] = "openai"
    key_variable: str | None = None
    model: str | None = None
    scripted: bool = False


class TerminalSettings(Section, frozen=True):
    core: Literal["auto", "ghostty", "pyte"] = "auto"
    escape_key: str = "ctrl+]"  # the one key that a terminal's program does not get


class CheckSettings(Section, frozen=True):
    cmd: CommandLine
    name: str | None = None
    timeout: Seconds = 600
    optional: bool = False


class ProjectSettings(Section, frozen=True):
    """quarterdeck.toml. What is unset comes from the user's settings, or from the stack."""

    default_agent: str | None = None
    setup: tuple[CommandLine, ...] | None = None
    copy: tuple[str, ...] | None = None
    checks: tuple[CheckSettings, ...] | None = None
    check_concurrency: Annotated[int, Meta(ge=1, le=4)] | None = None
    require_changes: bool | None = None


class Settings(Section, frozen=True):
    """config.toml"""

    concurrency: Annotated[int, Meta(ge=1, le=256)] = 4
    default_agent: str | None = None
    rounds: Rounds = 2
    task_timeout: Seconds = 7200
    idle_timeout: Seconds = 1200
    approval_timeout_minutes: Annotated[float, Meta(ge=1, le=1440)] = 60
    min_free_mb: Annotated[int, Meta(ge=0, le=1 << 40)] = 256
    native_projects: tuple[str, ...] = ()
    install_root: Annotated[str, Meta(pattern=r"\A(/|~/)[^\x00]+\Z")] | None = None  # for agents
    terminal: TerminalSettings = TerminalSettings()
    agents: dict[str, AgentSettings] = {}
    projects: dict[str, ProjectSettings] = {}  # by folder


class PackageSettings(Section, frozen=True):
    id: str
    brief: str
    after: tuple[str, ...] = ()
    agent: str | None = None
    model: str | None = None
    checks: tuple[str | CheckSettings, ...] | None = None  # unset, the task's


class PackagesFile(Section, frozen=True):
    """--packages FILE"""

    packages: tuple[PackageSettings, ...] = ()
