"""qd daemon."""

import os

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import client, command, emit
from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol import commands
from quarterdeck.protocol.events import DaemonStatus
from quarterdeck.system.paths import python_command


@click.group("daemon")
def daemon() -> None:
    """Start, stop or look at the background process."""


@command("start")
@click.option("--foreground", is_flag=True, help="Stay attached, as under a service manager.")
def start(as_json: bool, foreground: bool) -> None:
    """Start the daemon. Any other command does so too."""
    if foreground:
        argv = python_command("quarterdeck.daemon")
        os.execv(argv[0], argv)
    client().call(commands.Ping())
    _print(as_json, client().call(commands.GetStatus()))


@command("stop")
def stop(as_json: bool) -> None:
    """Stop the daemon. Running tasks become interrupted; the queue is kept."""
    try:
        client().shut_down()
    except Unreachable as error:
        if error.code == "not_running":
            emit(as_json, {"stopped": False}, error.message)
            return
        if error.code != "daemon_stopped":
            raise
    emit(as_json, {"stopped": True}, "The daemon has stopped.")


@command("status")
def status(as_json: bool) -> None:
    """Say whether the daemon runs, without starting it."""
    _print(as_json, client(start=False).call(commands.GetStatus()))


def _print(as_json: bool, status: DaemonStatus) -> None:
    text = (
        f"Quarterdeck {status.version} runs on {status.host} as process {status.pid}: "
        f"{status.running} running, {status.queued} queued{', paused' if status.paused else ''}.\n"
        f"State: {status.state}"
    )
    emit(as_json, asdict(status), text)


for _subcommand in (start, stop, status):
    daemon.add_command(_subcommand)
