"""A project's set-up and checks, gathered from wherever they are declared."""

import os
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from quarterdeck.checks.acceptance import ACCEPTANCE_FILE, read_acceptance
from quarterdeck.checks.declare import declare, distinct
from quarterdeck.checks.stack import derive
from quarterdeck.config.commands import split_commands
from quarterdeck.config.layers import Layer, merged
from quarterdeck.config.load import Reading, hold_new_work, read
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.config.sieve import Table
from quarterdeck.engine.trust import declared_by
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Check, Request
from quarterdeck.model.settings import Declared, Problem
from quarterdeck.system.environment import Environment, expand_home

PROJECT_FILE = "quarterdeck.toml"


@dataclass(frozen=True)
class Sources:
    """The nearest folder that has settings of a project."""

    folder: str
    file: str  # it need not exist
    own: Reading[ProjectSettings]
    layers: tuple[Layer, ...]  # the user's for that folder, then its own


@dataclass(frozen=True)
class Recipe:
    folder: str  # where its commands run
    default_agent: str | None
    setup: tuple[tuple[str, ...], ...]
    copy: tuple[str, ...]  # from the top of the checkout
    checks: tuple[Check, ...]
    check_concurrency: int
    require_changes: bool
    notes: tuple[str, ...]
    values: Table  # all that is set for the project, to go over the user's settings
    problems: tuple[Problem, ...]
    declared: tuple[Declared, ...]


def find_recipe(request: Request, root: str, users: Reading[Settings], env: Environment) -> Recipe:
    """Each setting comes from the project's file, else the user's settings, else the stack."""
    sources = find_sources(request.project, root, users, env)
    problems = problems_of(request.project, root, users, sources, env)
    hold_new_work(problems)
    values = merged(sources.layers) if sources else {}
    said = msgspec.convert(values, ProjectSettings)
    folders = [sources.folder] if sources else _upwards(request.project, root)
    stacks = ((folder, derive(folder, env)) for folder in folders)
    nearest = next(stacks)
    with_stack = (each for each in chain([nearest], stacks) if each[1].setup or each[1].checks)
    folder, stack = next(with_stack, nearest)

    derived = said.checks is None and not request.replace_checks
    own = () if request.replace_checks else said.checks or ()
    given = declare([*own, *request.checks, *request.named_checks])
    asked_for = {check.argv for check in given}
    extra = [check for check in stack.checks if derived and check.argv not in asked_for]
    subfolder = os.path.relpath(folder, root)
    declared = declared_by(folder, sources.own.settings) if sources else ()
    return Recipe(
        folder=folder,
        default_agent=values.get("default_agent"),
        setup=split_commands(stack.setup if said.setup is None else said.setup),
        copy=tuple(os.path.normpath(os.path.join(subfolder, n)) for n in said.copy or ()),
        checks=distinct((*extra, *given)),
        check_concurrency=said.check_concurrency or (1 if extra and stack.serial else 2),
        require_changes=said.require_changes is not False,
        notes=stack.notes if derived or said.setup is None else (),
        values=values,
        problems=problems,
        declared=tuple(d for d in declared if d.part != "checks" or not request.replace_checks),
    )


def find_sources(
    project: str, root: str, users: Reading[Settings], env: Environment
) -> Sources | None:
    """Upwards, since submitting from a subfolder must not drop the project's checks."""
    by_folder = {
        _real(path, env): values for path, values in users.values.get("projects", {}).items()
    }
    for folder in _upwards(project, root):
        file, own = _in_folder(folder)
        if own or folder in by_folder:
            own = own or Reading(ProjectSettings(), {})
            mine = Layer("global, for this project", None, by_folder.get(folder, {}))
            return Sources(folder, file, own, (mine, Layer("project", file, own.values)))
    return None


def problems_of(
    project: str, root: str, users: Reading[Settings], sources: Sources | None, env: Environment
) -> tuple[Problem, ...]:
    """A mistake in the user's table for another project holds up only that one."""
    folders = _upwards(project, root)
    seen = (
        replace(each, critical=False)
        if each.project and _real(each.project, env) not in folders
        else each
        for each in users.problems
    )
    return (*seen, *(sources.own.problems if sources else ()))


def top_of(project: str) -> str:
    """The top of its checkout, for what only looks at settings and must work without git."""
    folders = (Path(project), *Path(project).parents)
    return next((str(folder) for folder in folders if (folder / ".git").exists()), project)


def _real(folder: str, env: Environment) -> str:
    return "" if "\0" in folder else os.path.realpath(expand_home(folder, env))


def _upwards(project: str, root: str) -> list[str]:
    folders = (Path(project), *Path(project).parents)
    return [str(folder) for folder in folders if folder.is_relative_to(root)]


def _in_folder(folder: str) -> tuple[str, Reading[ProjectSettings] | None]:
    if os.path.lexists(file := os.path.join(folder, PROJECT_FILE)):
        return file, read(file, ProjectSettings)
    foreign = os.path.join(folder, ACCEPTANCE_FILE)
    try:
        accepted = read_acceptance(folder)
    except Refused as refusal:
        cause = refusal.message.removeprefix(f"Cannot use {foreign}: ").removesuffix(".")
        return foreign, Reading(ProjectSettings(), {}, (Problem(foreign, "", cause, True),))
    if accepted is None:
        return file, None
    values = msgspec.json.decode(msgspec.json.encode(accepted))
    return foreign, Reading(accepted, {key: v for key, v in values.items() if v is not None})
