"""Prints what it did as JSON. It holds the daemon's seat and has no scheduler, so nothing runs."""

import asyncio
import os
import sys
from pathlib import Path

import msgspec

from quarterdeck.agents.records import Records
from quarterdeck.config.load import read
from quarterdeck.config.settings import Settings
from quarterdeck.daemon.election import Seat
from quarterdeck.daemon.uninstall import data
from quarterdeck.daemon.uninstall.worktrees import clear_worktrees
from quarterdeck.engine.toolbox.registrar import Registrar
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.removal import Removal
from quarterdeck.system import systemd
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher


async def uninstall(home: Home, purge: bool) -> Removal:
    done = Removal()
    used = os.path.exists(os.path.join(home.state, data.DATABASE))
    if used and not Seat(home).take():
        done.failed("Something has started the daemon again. Close it, and try again.")
        return done
    _remove_service(home, done)
    if used:
        launcher = Launcher(Path(home.folder("children")), home.id)
        await launcher.reap_leftovers()
        for step in (
            _unregister(home, launcher, done),
            clear_worktrees(home, launcher, purge, done),
        ):
            try:
                await step
            except (QuarterdeckError, OSError) as error:
                done.failed(str(error))
    if purge and not done.problems:
        await data.purge(home, used, done)
    else:
        data.leave(home, used, done)
    return done


def _remove_service(home: Home, done: Removal) -> None:
    try:
        if (outcome := systemd.uninstall(home)).changed:
            done.did("service", outcome.unit)
    except QuarterdeckError as error:
        if error.code == "unit_edited":
            done.leaves("service", systemd.unit_path(home), "you have edited it")
        else:
            done.failed(error.message)


async def _unregister(home: Home, launcher: Launcher, done: Removal) -> None:
    settings = Records(home).applied_to(read(home.config_file, Settings).settings)
    for each in await Registrar(home, launcher, settings, dict(os.environ)).uninstall_all():
        parts = (
            ("MCP server", each.server, each.settings_file),
            ("skill", each.skill, each.skill_file),
        )
        for kind, standing, file in parts:
            if standing == "yours":
                done.leaves(kind, file, "you have edited it")
            else:
                done.did(kind, file, f"for {each.agent}")


if __name__ == "__main__":
    _done = asyncio.run(uninstall(Home.from_environment(), sys.argv[1:] == ["purge"]))
    sys.stdout.buffer.write(msgspec.json.encode(_done))
