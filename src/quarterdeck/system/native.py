"""Small things that Windows does another way."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable

if sys.platform == "win32":
    import msvcrt

    def try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

    def session_of(pid: int) -> int:
        return pid

    def when_told_to_stop(callback: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(callback))

else:
    import fcntl

    def try_lock(descriptor: int) -> bool:
        """Held until the descriptor is closed."""
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    session_of = os.getsid

    def when_told_to_stop(callback: Callable[[], object]) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, callback)
