"""qd daemon."""

import os

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import client, command, emit, only_here
from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol import commands
from quarterdeck.protocol.events import DaemonStatus
from quarterdeck.system.paths import Home, python_command


@click.group("daemon")
def daemon() -> None:
    """Start, stop or look at the background process."""


@command("start")
@click.option("--foreground", is_flag=True, help="Stay attached, as under a service manager.")
def start(as_json: bool, foreground: bool) -> None:
    """Start the daemon. Any other command does so too."""
    if foreground:
        only_here("qd daemon start --foreground")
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


@command("install")
def install(as_json: bool) -> None:
    """Have systemd start the daemon when you log in, and again if it fails."""
    from quarterdeck.system import systemd

    only_here("qd daemon install")
    done = systemd.install(Home.from_environment())
    lines = [f"Wrote {done.unit}." if done.changed else f"{done.unit} is up to date."]
    if done.problem:
        enable = f"systemctl --user enable --now {os.path.basename(done.unit)}"
        lines.append(f"It is not enabled ({done.problem}). To enable it: {enable}")
    else:
        lines.append("It is enabled: the daemon starts when you log in.")
    lines.append("To start at boot and outlive your last logout, it needs: loginctl enable-linger")
    emit(as_json, done._asdict(), "\n".join(lines))


@command("uninstall")
def uninstall(as_json: bool) -> None:
    """Remove the systemd unit. A running daemon goes on until it is stopped."""
    from quarterdeck.system import systemd

    only_here("qd daemon uninstall")
    done = systemd.uninstall(Home.from_environment())
    text = f"Removed {done.unit}." if done.changed else "No unit is installed."
    emit(as_json, done._asdict(), text)


@click.command("relay", hidden=True)
def relay() -> None:
    """What `qd --host` runs on the other machine."""
    from quarterdeck.protocol.relay import relay

    only_here("qd daemon relay")
    relay(Home.from_environment())


def _print(as_json: bool, status: DaemonStatus) -> None:
    text = (
        f"Quarterdeck {status.version} runs on {status.host} as process {status.pid}: "
        f"{status.running} running, {status.queued} queued{', paused' if status.paused else ''}.\n"
        f"State: {status.state}"
    )
    emit(as_json, asdict(status), text)


for _subcommand in (start, stop, status, install, uninstall, relay):
    daemon.add_command(_subcommand)
