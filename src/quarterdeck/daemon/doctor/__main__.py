"""Prints the findings for a project's folder as JSON."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import msgspec

from quarterdeck.agents.probe import Prober
from quarterdeck.daemon.doctor import machine, setup
from quarterdeck.daemon.doctor.database import examine_database
from quarterdeck.daemon.doctor.launcher import examine_launcher
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher


async def examine(home: Home, project: str, scratch: str, quick: bool = False) -> list[Diagnosis]:
    def folder() -> str:
        return tempfile.mkdtemp(dir=scratch)

    env, launcher = dict(os.environ), Launcher(Path(folder()), f"doctor-{os.getpid()}")
    settings, about_settings = setup.examine_settings(home, project)
    agents = asyncio.create_task(
        _nothing()
        if quick
        else setup.examine_agents(Prober(launcher, folder()), settings, env, project, folder())
    )
    database, git, sandbox, logout, nodes = await asyncio.gather(
        asyncio.to_thread(examine_database, Path(home.database)),
        machine.examine_git(launcher, env),
        machine.examine_sandbox(launcher, env, folder()),
        machine.examine_logout(launcher, env),
        _nothing() if quick else examine_launcher(launcher, settings, home, env, project, folder()),
    )
    terminal = machine.examine_terminal(settings)
    logins = setup.examine_logins(home, settings, env)
    return [
        database,
        git,
        sandbox,
        *nodes,
        terminal,
        *about_settings,
        *await agents,
        *logins,
        logout,
    ]


async def _nothing() -> list[Diagnosis]:
    return []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="qd-doctor-", ignore_cleanup_errors=True) as _scratch:
        _quick = sys.argv[2:] == ["quick"]
        _found = asyncio.run(examine(Home.from_environment(), sys.argv[1], _scratch, _quick))
    # A path need not be UTF-8.
    _found = [
        Diagnosis(each.name, each.status, each.message.encode(errors="replace").decode(), each.fix)
        for each in _found
    ]
    sys.stdout.buffer.write(msgspec.json.encode(_found))
