"""The launcher, tried with a real job."""

import asyncio
import os
from pathlib import Path

from quarterdeck.config.settings import Settings
from quarterdeck.engine.placement import planned
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system.environment import Environment, for_child
from quarterdeck.system.launch import Launch
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher, Program

WAIT_SECONDS = 10


class _Seen:
    node = why = ""

    def waits(self, why: str) -> None:
        self.why = why

    def runs(self, node: str, job: str) -> None:
        self.node = node


async def examine_launcher(
    launcher: Launcher, settings: Settings, home: Home, env: Environment, project: str, notes: str
) -> list[Diagnosis]:
    if not (plan := planned(settings.launcher, env)):
        return []
    seen, name = _Seen(), os.path.basename(plan.argv[0])
    shared = tuple(path for path in (home.state, project) if os.path.exists(path))
    launch = Launch(plan, env, Path(notes), home.id, shared, probe=True, watcher=seen)
    try:
        async with asyncio.timeout(WAIT_SECONDS):
            await launcher.run(Program(["/bin/sh", "-c", ":"], "/", for_child(env), remote=launch))
    except TimeoutError:
        message = f"Not tried: {name} gave no node in {WAIT_SECONDS} s. {seen.why}".strip()
        return [Diagnosis("launcher", "warn", message, "Tasks wait for one. Try again later.")]
    except QuarterdeckError as error:
        fix = f"Mend that, or change [launcher] in {home.config_file}."
        return [Diagnosis("launcher", "fault", error.message, fix)]
    message = f"{name} reached {seen.node}, which sees the state and the project and has a sandbox."
    return [Diagnosis("launcher", "ok", message)]
