"""Every setting, declared once with its type, limits, default and help: see `section.py`."""

from typing import Annotated, Literal

from msgspec import Meta

from quarterdeck.config.budget import BudgetSettings, time_zone
from quarterdeck.config.commands import require_inside, split_command, split_commands
from quarterdeck.config.hosts import HostSettings
from quarterdeck.config.launcher import LauncherSettings
from quarterdeck.config.look import Keys, LookSettings
from quarterdeck.config.notify import Notify
from quarterdeck.config.routes import RouteSettings, Routing
from quarterdeck.config.rules import Fetch, Rules
from quarterdeck.config.sandbox import SandboxSettings
from quarterdeck.config.section import CRITICAL, PER_PROJECT, checked_by
from quarterdeck.config.section import Argv as Argv
from quarterdeck.config.section import CommandLine as CommandLine
from quarterdeck.config.section import Rounds as Rounds
from quarterdeck.config.section import Seconds as Seconds
from quarterdeck.config.section import Section as Section
from quarterdeck.model.chord import Chord
from quarterdeck.model.schedule import window_minutes

_Folder = Annotated[str, Meta(pattern=r"\A(/|~/)[^\x00]+\Z", title="a path from / or ~/")]


class AgentSettings(Section, frozen=True):
    protocol: Annotated[
        Literal["claude", "codex", "acp", "command", "api", "handoff"] | None,
        Meta(description="How to talk to an agent that is not built in"),
    ] = None
    path: Annotated[str | None, Meta(description="Run this copy and no other")] = None
    argv: Annotated[
        tuple[str, ...], Meta(description="The whole command line of an agent that is not built in")
    ] = ()
    env: Annotated[tuple[str, ...], Meta(description="Secret-named variables that it may see")] = ()
    state: Annotated[
        tuple[str, ...], Meta(description="Folders that it may write besides its workspace")
    ] = ()
    base_url: Annotated[str, Meta(description="An API route's address")] = ""
    dialect: Annotated[
        Literal["openai", "anthropic"], Meta(description="The API that the address speaks")
    ] = "openai"
    key_variable: Annotated[
        str | None, Meta(description="The variable that holds an API route's key")
    ] = None
    model: Annotated[str | None, Meta(description="An API route's model")] = None
    scripted: Annotated[
        bool, Meta(description="A stand-in that calls no model, so its cost is made up")
    ] = False


class TerminalSettings(Section, frozen=True):
    core: Annotated[
        Literal["auto", "ghostty", "pyte"], Meta(description="The emulator for new terminals")
    ] = "auto"
    escape_key: Annotated[
        str,
        Meta(description="The one key that a terminal's program does not get"),
        checked_by(Chord.parse),
    ] = "ctrl+]"


class CheckSettings(Section, frozen=True):
    cmd: Annotated[
        CommandLine, Meta(description="The command; no shell runs"), checked_by(split_command)
    ]
    name: Annotated[str | None, Meta(description="What to call it; unset, its program")] = None
    timeout: Annotated[Seconds, Meta(description="Seconds that it may take")] = 600
    optional: Annotated[bool, Meta(description="Its failure only warns")] = False


class ProjectSettings(Section, frozen=True, forbid_unknown_fields=False):
    """quarterdeck.toml, which also takes the keys of `Settings` that are marked PER_PROJECT."""

    setup: Annotated[
        tuple[CommandLine, ...] | None,
        Meta(description="Commands that prepare each workspace; unset, they are derived"),
        checked_by(split_commands),
        CRITICAL,
    ] = None
    copy: Annotated[
        tuple[str, ...] | None,
        Meta(description="Ignored files that a workspace needs"),
        checked_by(require_inside),
        CRITICAL,
    ] = None
    checks: Annotated[
        tuple[CheckSettings, ...] | None,
        Meta(description="Commands that judge the work; unset, they are derived"),
        CRITICAL,
    ] = None
    check_concurrency: Annotated[
        Annotated[int, Meta(ge=1, le=4)] | None,
        Meta(description="Checks at once; 1 if a check needs what an earlier one builds"),
    ] = None
    require_changes: Annotated[
        bool | None, Meta(description="A task that changes no file fails, unless this is false")
    ] = None


class Settings(Section, frozen=True):
    """config.toml"""

    concurrency: Annotated[int, Meta(ge=1, le=256, description="Packages that run at once")] = 4
    default_agent: Annotated[
        str | None, Meta(description="The agent for a task that names none"), PER_PROJECT
    ] = None
    default_workflow: Annotated[
        str | None, Meta(description="The workflow for a task that asks for no team"), PER_PROJECT
    ] = None
    rounds: Annotated[
        Rounds, Meta(description="Rework rounds after the first attempt"), PER_PROJECT
    ] = 2
    task_timeout: Annotated[
        Seconds, Meta(description="Seconds of work that a task may take"), PER_PROJECT
    ] = 7200
    idle_timeout: Annotated[
        Seconds, Meta(description="Seconds that an agent may be silent"), PER_PROJECT
    ] = 1200
    approval_timeout_minutes: Annotated[
        float, Meta(ge=1, le=1440, description="Then an unanswered permission is denied")
    ] = 60
    timezone: Annotated[
        str | None, Meta(description="For budgets and schedules; unset, the system's"), CRITICAL
    ] = None
    off_peak: Annotated[
        str,
        Meta(description="The hours that `--window off-peak` stands for"),
        checked_by(window_minutes),
    ] = "22:00-06:00"
    keep_history_days: Annotated[
        Annotated[int, Meta(ge=1, le=36500)] | None,
        Meta(description="Finished tasks older than this are pruned; unset, they are kept"),
    ] = None
    keep_logs_days: Annotated[
        Annotated[int, Meta(ge=1, le=36500)] | None,
        Meta(description="Older logs are removed, also the daemon's; unset, they go with history"),
    ] = None
    min_free_mb: Annotated[
        int, Meta(ge=0, le=1 << 40, description="With less disk free, nothing starts")
    ] = 256
    native_projects: Annotated[
        tuple[str, ...], Meta(description="Folders whose tasks run with no sandbox")
    ] = ()
    env_protect: Annotated[
        Literal["strict", "standard", "off"],
        Meta(description="Agents cannot read .env files; if strict, dumping variables asks too"),
        CRITICAL,
    ] = "strict"
    install_root: Annotated[
        _Folder | None, Meta(description="Where agents are installed; unset, beside the state")
    ] = None
    sandbox: Annotated[
        SandboxSettings, Meta(description="Grants to agents, set-up and checks"), CRITICAL
    ] = SandboxSettings()
    launcher: Annotated[
        LauncherSettings, Meta(description="Where agents, set-up and checks run"), CRITICAL
    ] = LauncherSettings()
    budget: Annotated[BudgetSettings, Meta(description="Limits on API money"), CRITICAL] = (
        BudgetSettings()
    )
    rules: Annotated[Rules, Meta(description="What agents may do"), CRITICAL] = Rules()
    fetch: Annotated[Fetch, Meta(description="Where an agent's fetch tool may go")] = Fetch()
    notify: Annotated[Notify, Meta(description="Notifications")] = Notify()
    look: Annotated[LookSettings, Meta(description="Colours, characters and mouse")] = (
        LookSettings()
    )
    keys: Annotated[dict[str, Keys], Meta(description="By action id: `qd keys` lists them")] = {}
    terminal: Annotated[TerminalSettings, Meta(description="Terminals")] = TerminalSettings()
    agents: Annotated[
        dict[str, AgentSettings], Meta(description="An agent of your own, or a built-in one's copy")
    ] = {}
    routes: Annotated[
        dict[str, RouteSettings], Meta(description="An agent with a model, and who pays"), CRITICAL
    ] = {}
    routing: Annotated[Routing, Meta(description="How the router chooses")] = Routing()
    hosts: Annotated[dict[str, HostSettings], Meta(description="A machine to reach by SSH")] = {}
    projects: Annotated[
        dict[str, ProjectSettings],
        Meta(description="By folder, the keys of quarterdeck.toml, for where it leaves them unset"),
    ] = {}

    def __post_init__(self) -> None:
        time_zone(self.timezone)


class PackageSettings(Section, frozen=True):
    id: Annotated[str, Meta(description="Its name within the task")]
    brief: Annotated[str, Meta(description="What its agent is to do")]
    after: Annotated[tuple[str, ...], Meta(description="The packages that it builds on")] = ()
    agent: Annotated[str | None, Meta(description="Its agent; unset, the task's")] = None
    model: Annotated[str | None, Meta(description="Its model")] = None
    checks: Annotated[
        tuple[str | CheckSettings, ...] | None, Meta(description="Its checks; unset, the task's")
    ] = None
    role: Annotated[str | None, Meta(description="Its role, from `qd roles`")] = None
    checklist: Annotated[tuple[str, ...], Meta(description="What it must tick off")] = ()
    files: Annotated[tuple[str, ...], Meta(description="What it is likely to change")] = ()
    must_fail: Annotated[
        bool, Meta(description="It writes tests that must fail, and that no other may edit")
    ] = False
    partial: Annotated[bool, Meta(description="Alone, it is not held to the declared checks")] = (
        False
    )


class PackagesFile(Section, frozen=True):
    """--packages FILE"""

    packages: Annotated[tuple[PackageSettings, ...], Meta(description="The team"), CRITICAL] = ()
