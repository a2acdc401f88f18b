"""Writing to the outer terminal from the event loop, and knowing when it has fallen behind."""

import asyncio
import os
import select

MAX_BACKLOG_BYTES = 1024 * 1024  # beyond this the whole screen waits for the link


class Output:
    def __init__(self, terminal: int, loop: asyncio.AbstractEventLoop) -> None:
        self.caught_up = asyncio.Event()
        self._loop = loop
        self._backlog = bytearray()
        try:
            # Opened afresh, since making the inherited one non-blocking would change the shell's.
            self._fd = os.open(os.ttyname(terminal), os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
        except OSError:  # after su it belongs to another user
            self._fd = os.dup(terminal)
        self.caught_up.set()

    def write(self, text: str) -> None:
        """Sent at the next `flush`, or on the loop's next turn."""
        if not self._backlog:
            self._loop.call_soon(self.flush)
        self._backlog += text.encode(errors="replace")
        if len(self._backlog) > MAX_BACKLOG_BYTES:
            self.drain()

    def flush(self) -> None:
        try:
            if self._backlog:
                del self._backlog[: os.write(self._fd, self._backlog)]
        except BlockingIOError:
            pass
        except OSError:  # the outer terminal has hung up
            self._backlog.clear()
        if self._backlog and self.caught_up.is_set():
            self.caught_up.clear()
            self._loop.add_writer(self._fd, self.flush)
        elif not self._backlog and not self.caught_up.is_set():
            self.caught_up.set()
            self._loop.remove_writer(self._fd)

    def drain(self) -> None:
        """Blocks until all is sent."""
        while self._backlog:
            select.select([], [self._fd], [])
            self.flush()

    def close(self) -> None:
        self.drain()
        os.close(self._fd)
