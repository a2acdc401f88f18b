"""One daemon per home: whoever holds the lock."""

import fcntl
import os
import socket
import time
from contextlib import suppress

from quarterdeck.model.errors import Unreachable
from quarterdeck.system.paths import Home

PATIENCE_SECONDS = 45


class Seat:
    def __init__(self, home: Home) -> None:
        self._home = home
        folder = home.folder("daemon")
        self._lock_path, bell = os.path.join(folder, "lock"), os.path.join(folder, "bell")
        self._lock = os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        with suppress(FileExistsError):
            os.mkfifo(bell, 0o600)
        # Rung to have the daemon make its socket again, after something cleaned /tmp.
        self.bell = os.open(bell, os.O_RDWR | os.O_NONBLOCK)

    def take(self) -> bool:
        """False if another daemon serves this home. One that is starting or stopping is awaited."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            with socket.socket(socket.AF_UNIX) as link:
                if link.connect_ex(self._home.socket) == 0:
                    return False
            with suppress(BlockingIOError):
                os.write(self.bell, b"!")
            time.sleep(0.02)
        raise Unreachable("daemon_stuck", f"Another daemon holds {self._lock_path} and is silent.")

    def still_ours(self) -> bool:
        """False once the home has been deleted or replaced beneath us."""
        try:
            return os.path.samestat(os.fstat(self._lock), os.stat(self._lock_path))
        except FileNotFoundError:
            return False
