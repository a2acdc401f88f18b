"""What the user has set up: settings and agents."""

import asyncio
import os
from typing import Any

from quarterdeck.agents import catalog, copies
from quarterdeck.agents.probe import Prober
from quarterdeck.agents.records import Records
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.load import Reading, read
from quarterdeck.config.settings import Settings
from quarterdeck.engine.recipe import find_sources, top_of
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import Refused
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home

_MEND = "Correct that file; it is read again at each use."


def examine_settings(home: Home, project: str) -> tuple[Settings, list[Diagnosis]]:
    """With the defaults in place of settings that cannot be read."""
    users = read(home.config_file, Settings)
    try:
        settings = Records(home).applied_to(users.settings)
    except Refused as error:
        return users.settings, [Diagnosis("settings", "fault", error.message, _MEND)]
    found = _examine_file("settings", home.config_file, users, settings)
    project = os.path.realpath(project)
    sources = find_sources(project, top_of(project), users, os.environ)
    if sources and os.path.lexists(sources.file):
        found += _examine_file("project", sources.file, sources.own, settings)
    return settings, found


def _examine_file(name: str, file: str, said: Reading[Any], settings: Settings) -> list[Diagnosis]:
    found = [
        Diagnosis(name, "fault" if problem.critical else "warn", problem.message, _MEND)
        for problem in said.problems
    ]
    if (agent := said.values.get("default_agent")) and agent not in copies.known_agents(settings):
        message = f"The default_agent of {file} names no agent: {agent}."
        found.append(Diagnosis(name, "fault", message, _MEND))
    state = "Valid" if os.path.exists(file) else "The defaults, as there is no file"
    return found or [Diagnosis(name, "ok", f"{state}: {file}")]


async def examine_agents(
    prober: Prober, settings: Settings, env: Environment, project: str, empty_home: str
) -> list[Diagnosis]:
    """Those that are here, and those that the user counts on."""
    wanted = {*settings.agents, settings.default_agent}
    agents = [a.id for a in copies.list_agents(settings, env) if a.path or a.id in wanted]
    if not agents:
        fix = "Install one, such as with `qd agents install claude`."
        return [Diagnosis("agents", "warn", "No agent is installed.", fix)]
    return await asyncio.gather(
        *(_examine_agent(prober, agent, settings, env, project, empty_home) for agent in agents)
    )


def examine_logins(home: Home, settings: Settings, env: Environment) -> list[Diagnosis]:
    """From key variables and past attempts: an agent that is asked writes to its own folder."""
    found, unknown = [], []
    for agent in (a.id for a in copies.list_agents(settings, env) if a.path and a.id in VENDORS):
        try:
            access = Records(home)[agent].access
        except Refused:
            return []  # the finding about the settings says why
        name, keys = f"login {agent}", [n for n in VENDORS[agent].key_variables(env) if env.get(n)]
        if access.value is False:
            fix = f"`qd agents login {agent}` logs in, and `qd agents test {agent}` tries it again."
            found.append(Diagnosis(name, "warn", f"Refused {access.detail}", fix))
        elif access.value or keys:
            message = "Its last attempt got an answer" if access.value else f"{keys[0]} is set"
            found.append(Diagnosis(name, "ok", message))
        else:
            unknown.append(agent)
    if unknown:
        message = f"Not checked for {', '.join(unknown)}: `qd agents` asks each."
        found.append(Diagnosis("logins", "ok", message))
    return found


async def _examine_agent(
    prober: Prober, agent: str, settings: Settings, env: Environment, project: str, empty_home: str
) -> Diagnosis:
    name, look = f"agent {agent}", f"`qd agents show {agent}`"
    try:
        route = catalog.route_for(agent, settings, env, project, None, None)
    except Refused as error:
        # A key or a project's own program may be there when it is needed.
        passing = agent not in VENDORS and error.code != "bad_settings"
        fix = f"{look} has its facts, and `qd agents --help` the ways to mend them."
        return Diagnosis(name, "warn" if passing else "fault", error.message, fix)
    if not (vendor := VENDORS.get(agent)):
        return Diagnosis(name, "ok", f"Declared: {route.executable or route.protocol}")
    # Agents write to their state even for --version.
    moving = {way.lstrip("$").partition("/")[0] for state in vendor.state for way in state.moved}
    apart = {n: v for n, v in env.items() if n not in moving and not n.startswith("XDG_")}
    starts, version = await prober.launch(vendor, route.executable, apart | {"HOME": empty_home})
    if starts.value:
        return Diagnosis(name, "ok", f"{vendor.name} {version or 'starts'}: {route.executable}")
    message = f"{route.executable} does not start with an empty home folder: {starts.detail}"
    fix = f"{look} tries it with yours. If that fails too, repair it or install it again."
    return Diagnosis(name, "warn", message, fix)
