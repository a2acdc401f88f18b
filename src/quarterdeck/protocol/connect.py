"""Reaching the daemon, and starting it when there is none."""

import os
import socket
from collections.abc import Mapping

from quarterdeck import __version__
from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol import wire
from quarterdeck.protocol.commands import Role
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.dial import dial
from quarterdeck.system.paths import (
    HOME_VARIABLE,
    LOOPBACK_VARIABLE,
    Home,
    python_command,
    secure_runtime_folder,
)

START_SECONDS = 60
# The daemon outlives its starter, so it takes only what locates its home and its clock.
_DAEMON_VARIABLES = (
    *("HOME", "PATH", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "PYTHONPATH"),
    *("USERPROFILE", "LOCALAPPDATA", "SYSTEMROOT", "TEMP", LOOPBACK_VARIABLE),
)


def connect(
    home: Home, role: Role, env: Mapping[str, str] | None = None, start: bool = True
) -> socket.socket:
    """A blocking socket on which the greeting has been sent."""
    if isinstance(home, RemoteHome):
        from quarterdeck.protocol import ssh

        return ssh.dial(home, role, start)
    caller = os.environ if env is None else env
    encoded = {os.fsencode(name): os.fsencode(value) for name, value in caller.items()}
    hello = wire.frame(wire.Hello(__version__, role, encoded))
    try:
        secure_runtime_folder()
        if link := _dial(home, hello):
            return link
        if not start:
            raise Unreachable("not_running", "The daemon is not running.")
        problem = _start_daemon(home)
        if link := _dial(home, hello):
            return link
    except OSError as error:
        problem = str(error)
    raise Unreachable("no_daemon", f"The daemon did not start: {problem or home.daemon_log}")


def _dial(home: Home, hello: bytes) -> socket.socket | None:
    if not (link := dial(home.socket)):
        return None
    try:
        link.sendall(hello)
    except ConnectionError:
        link.close()
        return None
    return link


def _start_daemon(home: Home) -> str:
    """Returns when a daemon listens, or with what the one we started said as it gave up."""
    import subprocess

    env = {name: os.environ[name] for name in _DAEMON_VARIABLES if name in os.environ}
    env |= {"PYTHONUTF8": "1"} | ({HOME_VARIABLE: home.root} if home.root else {})
    try:
        # The process we start forks the daemon, which closes this pipe once it is listening.
        return subprocess.run(
            [*python_command("quarterdeck.daemon"), "--detach"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd="/",
            env=env,
            start_new_session=True,
            timeout=START_SECONDS,
            errors="replace",
        ).stdout.strip()
    except subprocess.TimeoutExpired:
        return f"it was not ready after {START_SECONDS} seconds; see {home.daemon_log}"
