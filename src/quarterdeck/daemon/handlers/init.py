"""Writing a project's settings."""

import asyncio
import os

from quarterdeck.checks.acceptance import read_acceptance
from quarterdeck.checks.template import settings_text
from quarterdeck.config.load import read
from quarterdeck.config.settings import ProjectSettings
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.engine.trust import declared_by
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.init_commands import InitProject
from quarterdeck.system.environment import Environment
from quarterdeck.workspace.project import resolve_project


@handles
async def init_project(services: Services, caller: Caller, command: InitProject) -> str:
    folder = resolve_project(command.project, caller.env)
    path = await asyncio.to_thread(_write, folder, caller.env)
    before = declared_by(folder, read_acceptance(folder) or ProjectSettings())
    after = declared_by(folder, read(path, ProjectSettings).settings)
    services.engine.planner.trust.carry_over(before, after)
    return path


def _write(folder: str, env: Environment) -> str:
    path, text = os.path.join(folder, "quarterdeck.toml"), settings_text(folder, env)
    created = False
    try:
        with open(path, "x", encoding="utf-8") as file:
            created = True
            file.write(text)
    except FileExistsError:
        raise Refused("exists", f"{path} exists already. Edit it, or remove it first.") from None
    except OSError as error:
        if created:
            os.remove(path)  # half a file could lack a check
        raise Refused("cannot_write", f"Cannot write {path}: {error.strerror}.") from None
    return path
