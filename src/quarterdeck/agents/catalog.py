"""Which agents there are, and all that it takes to run one."""

import os
from collections.abc import Collection

from msgspec.structs import replace

from quarterdeck.agents.acp import AcpAdapter
from quarterdeck.agents.api import ApiAdapter
from quarterdeck.agents.claude import ClaudeAdapter
from quarterdeck.agents.codex import CodexAdapter
from quarterdeck.agents.command import CommandAdapter
from quarterdeck.agents.contract import Adapter, ProcessAdapter
from quarterdeck.agents.copies import coming_copy, find_executable, known_agents, why_missing
from quarterdeck.agents.handoff import HandOffAdapter
from quarterdeck.agents.headless import HeadlessAdapter
from quarterdeck.agents.programless import api_route
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.settings import AgentSettings, Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Capabilities, Route
from quarterdeck.system.environment import Environment, expand_home

_OWN_RULES = "asks only where its own settings say so"
ADAPTERS: dict[str, type[Adapter]] = {
    "claude": ClaudeAdapter,
    "codex": CodexAdapter,
    "acp": AcpAdapter,
    "headless": HeadlessAdapter,
    "command": CommandAdapter,
    "api": ApiAdapter,
    "handoff": HandOffAdapter,
}


def route_for(
    agent_id: str,
    settings: Settings,
    env: Environment,
    project: str,
    model: str | None,
    effort: str | None,
    installs: Collection[str] = (),
) -> Route:
    known = known_agents(settings)
    if agent_id not in known:
        message = f"There is no agent {agent_id!r}. The agents are: {', '.join(known)}."
        raise Refused("unknown_agent", message)
    own, vendor = known[agent_id], VENDORS.get(agent_id)
    protocol = _protocol(agent_id, own)
    if protocol == "api":
        return api_route(agent_id, own, env, model, effort)
    executable = "" if protocol == "handoff" else find_executable(agent_id, settings, env, project)
    if agent_id in installs and (coming := coming_copy(agent_id, settings, env)):
        executable = coming[1]
    if executable is None:
        raise Refused("agent_not_installed", why_missing(agent_id, own))
    can = capabilities(agent_id, protocol)
    for option, unmet in (
        ("model", model and not can.model),
        ("effort", effort and not can.effort),
    ):
        if unmet:
            where = "its own settings" if vendor else "its `argv` or its own settings"
            problem = f"The agent {agent_id} cannot be given --{option}."
            raise Refused(f"{option}_unsupported", f"{problem} Choose the {option} in {where}.")
    state = _state(agent_id, own, env)
    if unfit := [folder for folder in state if not _fit_for_state(folder, env)]:
        raise Refused(
            "bad_settings",
            f"The agent {agent_id} cannot keep its state in {unfit[0]}. It takes an absolute "
            "path to a folder of its own, which does not hold your home folder.",
        )
    variables = [*(vendor.all_variables(env) if vendor else ()), *own.env]
    keys = [*(vendor.key_variables(env) if vendor else ()), *own.env]
    return Route(
        agent=agent_id,
        protocol=protocol,
        executable=executable,
        can=can,
        unasked=vendor.unasked if vendor else _OWN_RULES if protocol == "acp" else "",
        argv=own.argv[1:],
        model=model,
        effort=effort,
        variables=tuple(dict.fromkeys(variables)),
        key_names=tuple(name for name in dict.fromkeys(keys) if env.get(name)),
        state=state,
        # By folder and not by id, since a declared agent may wrap a built-in one.
        protected=tuple(
            os.path.normpath(os.path.join(folder, name))
            for owner in VENDORS.values()
            for kept in owner.state
            if (folder := kept.path(env)) in state
            for name in kept.protected
        ),
        masked=vendor.masked if vendor else (),
        beside=tuple(
            expand_home(file, env)
            for owner in VENDORS.values()
            for kept in owner.state
            if kept.beside and kept.path(env) in state
            for file in kept.beside
        ),
        scripted=own.scripted,
    )


def capabilities(agent_id: str, protocol: str) -> Capabilities:
    vendor = VENDORS.get(agent_id)
    return replace(ADAPTERS[protocol].can, **(vendor.can if vendor else {}))


def vendor_state(settings: Settings, env: Environment) -> tuple[str, ...]:
    """The state of every agent, also in its usual place if a variable has moved it."""
    folders = [f for agent, own in known_agents(settings).items() for f in _state(agent, own, env)]
    usual = (f for v in VENDORS.values() for kept in v.state for f in (kept.folder, *kept.beside))
    folders += (expand_home(path, env) for path in usual)
    return tuple(folder for folder in dict.fromkeys(folders) if _fit_for_state(folder, env))


def _protocol(agent_id: str, own: AgentSettings) -> str:
    if vendor := VENDORS.get(agent_id):
        if own.protocol in (None, vendor.protocol) and not own.argv:
            return vendor.protocol
        problem = "is built in and takes no `protocol` or `argv`; declare yours by another name"
    elif not own.protocol:
        problem = f"needs a `protocol`, one of: {', '.join(ADAPTERS)}"
    elif not own.argv and not own.path and issubclass(ADAPTERS[own.protocol], ProcessAdapter):
        problem = 'needs an `argv`, such as ["mytool", "--batch"]'
    else:
        return own.protocol
    raise Refused("bad_settings", f"[agents.{agent_id}] in config.toml {problem}.")


def _state(agent_id: str, own: AgentSettings, env: Environment) -> tuple[str, ...]:
    folders = [kept.path(env) for kept in VENDORS[agent_id].state] if agent_id in VENDORS else []
    folders += [os.path.normpath(expand_home(folder, env)) for folder in own.state]
    return tuple(dict.fromkeys(folders))


def _fit_for_state(folder: str, env: Environment) -> bool:
    """State is writable for its agent and hidden from the rest, so it cannot be the home folder."""
    if not os.path.isabs(folder) or "\0" in folder:
        return False
    folder, home = os.path.realpath(folder), os.path.realpath(expand_home("~", env))
    return os.path.commonpath([folder, home]) != folder
