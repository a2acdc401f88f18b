"""The daemon itself."""

import os
import socket

from quarterdeck import __version__
from quarterdeck.daemon.handlers.table import Caller, handles
from quarterdeck.daemon.services import Services
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from quarterdeck.protocol.events import DaemonStatus


@handles
def ping(services: Services, caller: Caller, command: commands.Ping) -> None:
    """Getting this far is the answer."""


@handles
async def status(services: Services, caller: Caller, command: commands.GetStatus) -> DaemonStatus:
    return _status(services)


@handles
async def shut_down(services: Services, caller: Caller, command: commands.Shutdown) -> DaemonStatus:
    if command.only_if_idle and not services.idle:
        advice = "Let its work finish and close its terminals, or run `qd daemon stop`."
        raise Refused("daemon_busy", f"It is busy. {advice}")
    services.stopping.set()
    return _status(services)


def _status(services: Services) -> DaemonStatus:
    state = services.engine.state
    statuses = [task.status for task in state.unfinished.values()]
    return DaemonStatus(
        pid=os.getpid(),
        version=__version__,
        host=socket.gethostname(),
        state=services.home.state,
        started_at=services.started_at,
        paused=state.paused,
        running=sum(status.working for status in statuses),
        queued=statuses.count(Status.QUEUED),
        idle=services.idle,
    )
