"""Seeing and changing settings, and trusting a project's commands."""

import os
from contextlib import suppress

from msgspec.structs import replace

from quarterdeck.checks.stack import derive
from quarterdeck.config.edit import change
from quarterdeck.config.layers import Layer, listed
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.recipe import PROJECT_FILE, Sources, find_sources, problems_of, top_of
from quarterdeck.engine.trust import command_rows, declared_by
from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Declared, Overview, ProjectCommands
from quarterdeck.protocol.settings_commands import ChangeSetting, GetSettings, TrustCommands
from quarterdeck.system.environment import Environment
from quarterdeck.workspace.project import resolve_project


@handles
async def get_settings(services: Services, caller: Caller, command: GetSettings) -> Overview:
    return _overview(services, command.project, caller.env)


@handles
async def change_setting(services: Services, caller: Caller, command: ChangeSetting) -> Overview:
    env = caller.env
    if command.scope == "global":
        change(services.home.config_file, Settings, command.key, command.value)
        services.engine.settings_changed()
        return _overview(services, command.project, env)
    project = resolve_project(command.project, env)
    before = _sources(services, project, env)
    if not (file := _project_file(project, before, env)).endswith(PROJECT_FILE):
        way_on = "`qd init` carries it over; then set this."
        raise Refused("bad_setting", f"A new {PROJECT_FILE} would replace {file}. {way_on}")
    change(file, ProjectSettings, command.key, command.value)
    if not (before and before.own.blocked):  # or mending it would trust what was never listed
        after = _declared(_sources(services, project, env))
        services.engine.planner.trust.carry_over(_declared(before), after)
    return _overview(services, project, env)


@handles
async def trust_commands(services: Services, caller: Caller, command: TrustCommands) -> Overview:
    sources = _sources(services, resolve_project(command.project, caller.env), caller.env)
    if _declared(sources) != command.shown:
        raise Refused("commands_changed", "The commands changed after they were shown. Look again.")
    services.engine.planner.trust.grant(command.shown)
    return _overview(services, command.project, caller.env)


def _overview(services: Services, project: str, env: Environment) -> Overview:
    """The user's own settings can be seen from anywhere, such as from the home folder."""
    file, planner = services.home.config_file, services.engine.planner
    users, sources, project_file = planner.keeper.reading(), None, None
    if os.path.isabs(project) and not os.path.isdir(project):
        resolve_project(project, env)
    with suppress(Refused):
        project = resolve_project(project, env)
        sources = _sources(services, project, env)
        project_file = _project_file(project, sources, env)
    layers = [Layer("global", file, users.values), *(sources.layers if sources else ())]
    settings = tuple(listed([each._replace(file=each.file or file) for each in layers]))
    problems = problems_of(project, top_of(project), users, sources, env)
    overview = Overview(file, project_file, settings, problems)
    if not sources:
        return overview
    declared, rows = _declared(sources), tuple(command_rows(sources.own.settings))
    commands = ProjectCommands(sources.file, planner.trust.standing(declared), rows, declared)
    return replace(overview, commands=commands if declared else None)


def _sources(services: Services, project: str, env: Environment) -> Sources | None:
    return find_sources(project, top_of(project), services.engine.planner.keeper.reading(), env)


def _declared(sources: Sources | None) -> tuple[Declared, ...]:
    return declared_by(sources.folder, sources.own.settings) if sources else ()


def _project_file(project: str, sources: Sources | None, env: Environment) -> str:
    """A new one goes where the checks are derived, since a nearer one would hide those."""
    if sources:
        return sources.file
    folder, top = project, top_of(project)
    while folder != top and not ((stack := derive(folder, env)).setup or stack.checks):
        folder = os.path.dirname(folder)
    return os.path.join(folder, PROJECT_FILE)
