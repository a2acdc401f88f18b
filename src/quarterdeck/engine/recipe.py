"""A project's set-up and checks, gathered from wherever they are declared."""

import os
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePath
from typing import Any

from quarterdeck.checks.acceptance import read_acceptance
from quarterdeck.checks.declare import declare, distinct, split_command
from quarterdeck.checks.stack import derive
from quarterdeck.config.load import load
from quarterdeck.config.settings import ProjectSettings, Settings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Check, Request
from quarterdeck.system.environment import Environment, expand_home

PROJECT_FILE = "quarterdeck.toml"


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


def find_recipe(request: Request, root: str, settings: Settings, env: Environment) -> Recipe:
    """Each setting comes from the project's file, else the user's settings, else the stack."""
    users = {
        os.path.realpath(expand_home(path, env)): own for path, own in settings.projects.items()
    }
    # Upwards, since submitting from a subfolder must not drop the project's checks.
    folders, sources = _upwards(request.project, root), list[ProjectSettings]()
    for folder in folders:
        if sources := [source for source in (_in_folder(folder), users.get(folder)) if source]:
            folders = [folder]
            break
    stacks = ((folder, derive(folder, env)) for folder in folders)
    nearest = next(stacks)
    with_stack = (each for each in chain([nearest], stacks) if each[1].setup or each[1].checks)
    folder, stack = next(with_stack, nearest)

    def setting(name: str, default: Any = None) -> Any:
        values = (getattr(source, name) for source in sources)
        return next((value for value in values if value is not None), default)

    derived = setting("checks") is None and not request.replace_checks
    given = declare([*(() if request.replace_checks else setting("checks", ())), *request.checks])
    asked_for = {check.argv for check in given}
    extra = [check for check in stack.checks if derived and check.argv not in asked_for]
    subfolder = os.path.relpath(folder, root)
    return Recipe(
        folder=folder,
        default_agent=setting("default_agent"),
        setup=tuple(map(split_command, setting("setup", stack.setup))),
        copy=tuple(
            os.path.normpath(os.path.join(subfolder, _inside(n))) for n in setting("copy", ())
        ),
        checks=distinct((*extra, *given)),
        check_concurrency=setting("check_concurrency", 1 if extra and stack.serial else 2),
        require_changes=setting("require_changes", True),
        notes=stack.notes if derived or setting("setup") is None else (),
    )


def _upwards(project: str, root: str) -> list[str]:
    folders = (Path(project), *Path(project).parents)
    return [str(folder) for folder in folders if folder.is_relative_to(root)]


def _in_folder(folder: str) -> ProjectSettings | None:
    if os.path.lexists(file := Path(folder, PROJECT_FILE)):
        return load(file, ProjectSettings)
    return read_acceptance(folder)


def _inside(name: str) -> str:
    if PurePath(name).is_absolute() or ".." in PurePath(name).parts or not PurePath(name).parts:
        raise Refused("bad_settings", f"`copy` takes paths within the project, not {name!r}.")
    return name
