"""A time limit that runs only while somebody is working."""

import asyncio
from collections.abc import Callable


class Countdown:
    def __init__(self, seconds: float, expire: Callable[[], object]) -> None:
        self._loop = asyncio.get_running_loop()
        self._seconds = self._left = seconds
        self._expire = expire
        self._workers = 0
        self._since = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def start(self) -> None:
        self._workers += 1
        if self._workers == 1:
            self._since = self._loop.time()
            self._timer = self._loop.call_later(self._left, self._check)

    def stop(self) -> None:
        self._workers -= 1
        if self._workers == 0 and self._timer:
            self._left -= self._loop.time() - self._since
            self._timer.cancel()

    def reset(self) -> None:
        """Cheap enough for every line of output: the timer moves only when it fires."""
        self._left, self._since = self._seconds, self._loop.time()

    def _check(self) -> None:
        if (left := self._left - (self._loop.time() - self._since)) > 0:
            self._timer = self._loop.call_later(left, self._check)
        else:
            self._expire()
