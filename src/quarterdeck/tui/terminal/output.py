"""Writing to the outer terminal from the event loop, and knowing when it has fallen behind."""

import asyncio
import os
import select
import sys
import time
from contextlib import suppress

MAX_BACKLOG_BYTES = 1024 * 1024  # beyond this the whole screen waits for the link
# A terminal answers a status query once it has read all before it, however much SSH has buffered.
QUERY, RECEIPT = "\x1b[5n", "\x1b[0n"
RECEIPT_SECONDS, LAST_RECEIPT_SECONDS = 5.0, 0.5


def _reopened(terminal: int) -> int:
    """Making the inherited descriptor non-blocking would change the shell's."""
    if sys.platform != "win32":
        with suppress(OSError):  # after su it belongs to another user
            return os.open(os.ttyname(terminal), os.O_WRONLY | os.O_NONBLOCK | os.O_NOCTTY)
    return os.dup(terminal)


class Output:
    def __init__(self, terminal: int, loop: asyncio.AbstractEventLoop) -> None:
        self.caught_up = asyncio.Event()
        self._loop = loop
        self._backlog = bytearray()
        self._fd = _reopened(terminal)
        self.caught_up.set()
        self._received = asyncio.Event()
        self._unanswered = 0
        self._answers = False  # one that never does is asked once, and never waited for

    def ask_for_receipt(self) -> None:
        if self._answers or not self._unanswered:
            self._unanswered += 1
            self._received.clear()
            self.write(QUERY)

    def take_receipt(self) -> None:
        self._answers, self._unanswered = True, max(self._unanswered - 1, 0)
        if not self._unanswered:
            self._received.set()

    async def until_received(self) -> None:
        if self._answers and self._unanswered:
            with suppress(TimeoutError):
                async with asyncio.timeout(RECEIPT_SECONDS):
                    await self._received.wait()
                return
            self._answers = False

    def collect_receipts(self, keyboard: int) -> None:
        """Before leaving, or the shell would be left to read them as keys."""
        self.drain()
        read, until = b"", time.monotonic() + LAST_RECEIPT_SECONDS
        with suppress(OSError):
            while read.count(RECEIPT.encode()) < self._unanswered:
                if not select.select([keyboard], [], [], max(until - time.monotonic(), 0))[0]:
                    break
                if not (more := os.read(keyboard, 4096)):
                    break
                read += more
        self._unanswered = 0
        self._received.set()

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
