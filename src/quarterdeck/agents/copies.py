"""Finding the one copy of an agent's program that may run."""

import os

from quarterdeck.agents.installers import methods_for
from quarterdeck.agents.shelf import shelf_of
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.model.agent_status import Method
from quarterdeck.model.plan import AgentInfo
from quarterdeck.system.environment import Environment, expand_home, find_program

WITHOUT_PROGRAM = ("api", "handoff")

_BY_HAND = {"handoff": AgentSettings(protocol="handoff")}


def known_agents(settings: Settings) -> dict[str, AgentSettings]:
    return dict.fromkeys(VENDORS, AgentSettings()) | _BY_HAND | settings.agents


def list_agents(settings: Settings, env: Environment) -> list[AgentInfo]:
    """Installed or not, the built-in ones first."""
    agents = []
    for agent_id, own in known_agents(settings).items():
        vendor = VENDORS.get(agent_id)
        name, install = (vendor.name, how_to_install(agent_id)) if vendor else (agent_id, "")
        path = find_executable(agent_id, settings, env, project="/")
        agents.append(AgentInfo(agent_id, name, path, install, own.scripted, own.protocol == "api"))
    return agents


def find_executable(
    agent_id: str, settings: Settings, env: Environment, project: str
) -> str | None:
    """The copy that was named or chosen; with none, ours; with none of ours, the one on PATH."""
    own = settings.agents.get(agent_id, AgentSettings())
    if own.path is not None:
        path = expand_home(own.path, env)
        return find_program(path, env) if os.path.isabs(path) else None
    if agent_id in VENDORS:
        shelf = shelf_of(agent_id, settings, env)
        return (shelf and shelf.program) or next(iter(on_path(agent_id, env)), None)
    if not own.argv:
        return None
    program = expand_home(own.argv[0], env)
    # A relative entry of PATH must not let a repository supply the agent.
    return find_program(program, env, project if os.sep in program else "/")


def coming_copy(agent_id: str, settings: Settings, env: Environment) -> tuple[Method, str] | None:
    """How a missing agent would be installed, and where its program would then be."""
    shelf, own = shelf_of(agent_id, settings, env), settings.agents.get(agent_id, AgentSettings())
    if not shelf or own.path is not None or find_executable(agent_id, settings, env, "/"):
        return None
    methods = methods_for(VENDORS[agent_id].source)
    return (methods[0], shelf.program_in(shelf.current, methods[0])) if methods else None


def on_path(agent_id: str, env: Environment) -> list[str]:
    """Every copy that the caller's PATH has, in its order."""
    program = expand_home(VENDORS[agent_id].program, env)
    folders = env.get("PATH", os.defpath).split(os.pathsep)
    by_file: dict[str, str] = {}
    for path in filter(None, (find_program(program, {"PATH": folder}) for folder in folders)):
        by_file.setdefault(os.path.realpath(path), path)
    return list(by_file.values())


def interface_command(agent_id: str, path: str, env: Environment, login: bool) -> tuple[str, ...]:
    """An agent with no login command asks for the login when it starts."""
    vendor = VENDORS[agent_id]
    needed = [
        f"{name}={value}"
        for name, value in vendor.added_variables(env).items()
        if "{state}" in vendor.environment[name]
    ]
    arguments = vendor.interface.login if login else vendor.interface.interactive
    return *(("env", *needed) if needed else ()), path, *arguments


def how_to_install(agent_id: str) -> str:
    vendor = VENDORS[agent_id]
    packaged = vendor.source.npm or vendor.source.pypi
    return f"qd agents install {agent_id}" if packaged else vendor.install


def why_missing(agent_id: str, own: AgentSettings) -> str:
    section, vendor = f"[agents.{agent_id}] in config.toml", VENDORS.get(agent_id)
    if vendor and own.path and os.path.isabs(own.path):
        return (
            f"The chosen copy of {vendor.name} is missing or not a program, and no other is "
            f"taken: {own.path}. Put it back, or choose another with `qd agents use {agent_id}` "
            f"or the `path` of {section}."
        )
    if own.path is not None:
        return f"The `path` of {section} is not the absolute path of a program: {own.path}"
    if vendor:
        return f"{vendor.name} is not installed. To install it: {how_to_install(agent_id)}"
    program = own.argv[0] if own.argv else "it has no `argv`"
    return f"The program of {section} is not installed or not executable: {program}"
