"""Where Quarterdeck keeps things. Strings, because every CLI command imports this."""

import binascii
import os
import socket
import stat
import sys

from quarterdeck.model.errors import Unreachable

HOME_VARIABLE = "QUARTERDECK_HOME"
LOOPBACK_VARIABLE = "QUARTERDECK_LOOPBACK"  # makes any daemon listen as on Windows, for the tests
if sys.platform == "win32":
    USER_ID = 0
else:
    USER_ID = os.getuid()


class Home:
    """One set of settings and state, and so one daemon."""

    def __init__(self, root: str | None = None) -> None:
        """Everything goes under `root`; without one, into the platform's usual folders."""
        self.root = os.path.realpath(os.path.expanduser(root)) if root else None
        if self.root:
            config, self.data = self.root, os.path.join(self.root, "state")
        else:
            import platformdirs

            config = platformdirs.user_config_dir("quarterdeck", appauthor=False)
            self.data = os.path.realpath(platformdirs.user_data_dir("quarterdeck", appauthor=False))
        self.config_file = os.path.join(config, "config.toml")
        # SQLite's WAL is unsafe across hosts, and home folders are often shared between them.
        self.state = os.path.join(self.data, socket.gethostname())
        self.id = _short_name(os.fsencode(self.state))
        self.socket = os.path.join(runtime_folder(), f"{self.id}.sock")
        self.daemon_log = os.path.join(self.state, "daemon.log")
        self.database = os.path.join(self.state, "quarterdeck.db")

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(os.environ.get(HOME_VARIABLE))

    def folder(self, name: str) -> str:
        """A private folder within the state, made if it is missing."""
        path = os.path.join(self.state, name)
        for folder in (self.data, self.state, path):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        return path


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`: a file that it makes is the user's alone."""
    return os.open(path, flags, 0o600)


def write_private(path: str, data: bytes) -> None:
    """All or nothing, even if this process is killed meanwhile."""
    partial = f"{path}.{os.getpid()}.part"
    with open(partial, "wb", opener=open_private) as file:
        file.write(data)
    os.replace(partial, path)


def _short_name(path: bytes) -> str:
    """Not by hashlib, whose import would add a twentieth to every command."""
    return f"{binascii.crc32(path):08x}{binascii.crc_hqx(path, 0):04x}"


def runtime_folder() -> str:
    """Short enough for a socket's path, local to the host, and not removed at logout."""
    if sys.platform == "win32":
        return os.path.join(os.environ["LOCALAPPDATA"], "quarterdeck-run")
    return f"/tmp/quarterdeck-{USER_ID}"


def secure_runtime_folder() -> None:
    """Callers send their environment to the socket, so nobody else may have put it there."""
    path = runtime_folder()
    os.makedirs(path, mode=0o700, exist_ok=True)
    if sys.platform == "win32":  # it has the profile's access list
        return
    found = os.lstat(path)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != USER_ID or found.st_mode & 0o077:
        raise Unreachable("unsafe_socket", f"{path} is not a private folder of yours. Remove it.")


def python_command(module: str) -> list[str]:
    """Run one of our modules, never a namesake in the working folder."""
    return [sys.executable, "-P", "-m", module]
