"""Long work that the user asked for: what it is, its step and its time."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from dataclasses import dataclass

from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import duration
from quarterdeck.protocol.queue_commands import WatchSteps
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import ACTIVE, MUTED, text
from quarterdeck.tui.mirror import Mirror

QUIET_SECONDS = 0.5


@dataclass(eq=False)
class Work:
    doing: str
    started: float
    show: Callable[[Content], None] | None
    step: str = ""
    long: bool = False


class Progress:
    def __init__(self, mirror: Mirror, changed: Callable[[], None]) -> None:
        self._mirror, self._changed = mirror, changed
        self._works: list[Work] = []
        self.account: list[Line] = []

    def lines(self) -> list[Line]:
        going = (Line(self._words(work), wraps=False) for work in self._works if work.long)
        return [*going, *self.account]

    def give_account(self, lines: list[Line]) -> None:
        """Of work that partly failed. Unlike a toast, it stays while the user goes on typing."""
        self.account = lines
        self._changed()

    @contextmanager
    def of(
        self, doing: str, subject: object = None, show: Callable[[Content], None] | None = None
    ) -> Iterator[None]:
        """With the steps that the daemon tells of under `subject`. `show` gets the words too."""
        self._works.append(work := Work(doing, self._mirror.now(), show))
        follower = asyncio.create_task(self._follow(work, subject))
        try:
            yield
        finally:
            follower.cancel()
            self._works.remove(work)
            self._changed()

    async def _follow(self, work: Work, subject: object) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        work.long = True
        async with asyncio.TaskGroup() as group:
            if subject is not None:
                group.create_task(self._read_steps(work, str(subject)))
            while True:
                self._tell(work)
                await asyncio.sleep(1)

    async def _read_steps(self, work: Work, subject: str) -> None:
        with suppress(QuarterdeckError):  # the work itself tells of that
            async with aclosing(self._mirror.client.stream(WatchSteps(subject))) as steps:
                async for work.step in steps:
                    self._tell(work)

    def _tell(self, work: Work) -> None:
        if work.show:
            work.show(self._words(work))
        self._changed()

    def _words(self, work: Work) -> Content:
        seconds = self._mirror.now() - work.started
        clock = duration(seconds) if seconds >= 10 else f"{int(seconds)}s"
        return text(f"◆ {work.doing}  ", ACTIVE) + text(f"{clock}  ", MUTED) + text(work.step)
