"""A daemon on another machine, as the clients see it. `ssh.py` does the reaching."""

import os
import socket
from collections.abc import Iterator
from typing import TYPE_CHECKING

from quarterdeck.protocol.commands import Role
from quarterdeck.protocol.wire import FROM_AFAR
from quarterdeck.system.paths import Home

if TYPE_CHECKING:
    from quarterdeck.config.hosts import HostSettings
    from quarterdeck.protocol.ssh import Tunnel

LINK_DOWN = "link_down"  # trying again may help
LOGIN_FAILED = "login_failed"  # trying again may get the user locked out


class RemoteHome(Home):
    """Its paths are still this machine's, whose settings rule the keys and the bell."""

    def __init__(self, local: Home, name: str, settings: "HostSettings") -> None:
        super().__init__(local.root)
        self.name, self.settings = name, settings
        self.may_prompt = True  # ssh may use the terminal to ask for a password
        self.user_folder: str | None = None  # known once it has been reached
        self.banner = ""
        self.spare: dict[Role, socket.socket] = {}  # so that one command logs in once
        self.tunnels: set[Tunnel] = set()

    def hang_up(self) -> None:
        """Also ends the wait of a thread that is still connecting."""
        for tunnel in list(self.tunnels):
            tunnel.cut()
        while self.spare:
            self.spare.popitem()[1].close()


def expand_user(path: str, user_folder: str) -> str:
    return user_folder + path[1:] if path.partition("/")[0] == "~" else path


def new_command_id(home: Home) -> str:
    return FROM_AFAR * isinstance(home, RemoteHome) + os.urandom(16).hex()


def back_off(longest: float = 15) -> Iterator[float]:
    """Seconds to wait before each further try."""
    pause = 0.25
    while True:
        yield pause
        pause = min(pause * 2, longest)
