"""One line on standard error while a command takes long, if that is a terminal."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from quarterdeck.cli.common import client, remote
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task
from quarterdeck.model.text import cells, duration, one_line
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import GetTask, Ping, Wait

QUIET_SECONDS, TICK_SECONDS = 0.4, 0.2
_ERASE = "\r\x1b[K"


@contextmanager
def progress(doing: str, subject: object = None, or_status: bool = False) -> Iterator[None]:
    """With the steps that the daemon tells of under `subject`. The line is gone afterwards."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    if remote():  # ssh may need the terminal for a password, and again for a second connection
        client().call(Ping())
        subject = None
    line = _Line(doing, None if subject is None else str(subject), or_status, client(start=False))
    drawing = threading.Thread(target=line.draw, daemon=True)
    drawing.start()
    try:
        yield
    finally:
        line.over.set()
        drawing.join()


def wait_for(*tasks: int) -> list[Task]:
    """Until each has ended or needs the operator."""
    if len(tasks) > 1 and sys.stderr.isatty():
        for task in tasks:  # a mistyped id is refused at once
            client().call(GetTask(task))
        for number, task in enumerate(tasks, 1):
            with progress(f"Task {task} ({number} of {len(tasks)})", task, or_status=True):
                client().call(Wait((task,)))
    with progress(f"Task {tasks[0]}", tasks[0], or_status=True):
        return client().call(Wait(tasks))


class _Line:
    def __init__(
        self, doing: str, subject: str | None, or_status: bool, daemon: BlockingClient
    ) -> None:
        self._doing, self._subject, self._or_status = doing, subject, or_status
        self._daemon, self._step = daemon, ""
        self.over = threading.Event()

    def draw(self) -> None:
        started, shown = time.monotonic(), ""
        if self.over.wait(QUIET_SECONDS):
            return
        if self._subject is not None:
            threading.Thread(target=self._follow, args=[self._subject], daemon=True).start()
        with suppress(OSError):  # the terminal has gone
            while not self.over.wait(TICK_SECONDS):
                if (words := self._words(time.monotonic() - started)) != shown:
                    print(_ERASE + (shown := words), end="", file=sys.stderr, flush=True)
            print(_ERASE * bool(shown), end="", file=sys.stderr, flush=True)

    def _words(self, seconds: float) -> str:
        clock = f"  {duration(seconds) if seconds >= 10 else f'{int(seconds)}s'}"
        room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - len(clock) - 1
        words = one_line(" · ".join(filter(None, (self._doing, self._step))), max(room, 1))
        while words and cells(words) > room:  # a line that wraps cannot be erased
            words = words[:-1]
        return words + clock

    def _follow(self, subject: str) -> None:
        from quarterdeck.protocol.queue_commands import WatchSteps

        with suppress(QuarterdeckError):  # the command itself tells of that
            for step in self._daemon.stream(WatchSteps(subject, self._or_status)):
                if self.over.is_set():
                    return
                self._step = step
