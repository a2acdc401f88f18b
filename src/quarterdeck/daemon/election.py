"""One daemon per home: whoever holds the lock."""

import asyncio
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from quarterdeck.model.errors import Unreachable
from quarterdeck.system.dial import dial
from quarterdeck.system.native import try_lock
from quarterdeck.system.paths import Home

PATIENCE_SECONDS = 45


class Seat:
    def __init__(self, home: Home) -> None:
        self._home = home
        folder = home.folder("daemon")
        self._lock_path, bell = os.path.join(folder, "lock"), os.path.join(folder, "bell")
        self._lock = os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600)
        # Rung to have the daemon make its socket again, after something cleaned /tmp.
        self._bell: int | None = None
        if sys.platform != "win32":
            with suppress(FileExistsError):
                os.mkfifo(bell, 0o600)
            self._bell = os.open(bell, os.O_RDWR | os.O_NONBLOCK)

    def take(self) -> bool:
        """False if another daemon serves this home. One that is starting or stopping is awaited."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            if try_lock(self._lock):
                return True
            if link := dial(self._home.socket):
                link.close()
                return False
            if self._bell is not None:
                with suppress(BlockingIOError):
                    os.write(self._bell, b"!")
            time.sleep(0.02)
        raise Unreachable("daemon_stuck", f"Another daemon holds {self._lock_path} and is silent.")

    def when_rung(self, answer: Callable[[], None]) -> None:
        def hear(bell: int) -> None:
            with suppress(BlockingIOError):
                os.read(bell, 4096)
            answer()

        if self._bell is not None:
            asyncio.get_running_loop().add_reader(self._bell, hear, self._bell)

    def still_ours(self) -> bool:
        """False once the home has been deleted or replaced beneath us."""
        try:
            return os.path.samestat(os.fstat(self._lock), os.stat(self._lock_path))
        except FileNotFoundError:
            return False
