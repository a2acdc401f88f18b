"""Backing up the state."""

import asyncio
import os

from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.backup import Backup
from quarterdeck.model.errors import Refused
from quarterdeck.protocol.backup_commands import BackUp
from quarterdeck.store.backup import back_up
from quarterdeck.system.environment import expand_home


@handles
async def make_backup(services: Services, caller: Caller, command: BackUp) -> Backup:
    into = command.into and expand_home(command.into, caller.env)
    if into and ("\0" in into or not os.path.isabs(into)):
        raise Refused("bad_option", "Name the backup's folder by a path from / or ~/.")
    services.engine.state.logs.flush()
    return await asyncio.to_thread(back_up, services.home, into)
