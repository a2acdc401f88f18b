"""What the task in view is doing now, and what its processes take. Asked for only while shown."""

from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import partial

from textual.dom import DOMNode

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.load import Load
from quarterdeck.model.task import Task
from quarterdeck.protocol.queue_commands import WatchLoad, WatchSteps
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import ACTIVE, MUTED, text
from quarterdeck.tui.mirror import Mirror
from quarterdeck.tui.work import in_background

PACKAGES_SHOWN = 4


class Pulse:
    def __init__(self, owner: DOMNode, mirror: Mirror, changed: Callable[[], None]) -> None:
        self._owner, self._mirror, self._changed = owner, mirror, changed
        self._watched: tuple[int, int] | None = None  # the task, and on which connection
        self._step = ""
        self._loads: dict[str, Load] = {}

    def follow(self, task: Task | None) -> None:
        busy = task and (task.status.working or any(each.at_work for each in task.packages))
        wanted = (
            (task.id, self._mirror.connections) if task and busy and self._mirror.live else None
        )
        if wanted == self._watched:
            return
        outdated = self._step or self._loads
        self._watched, self._step, self._loads = wanted, "", {}
        if outdated:
            self._changed()
        self._owner.workers.cancel_group(self._owner, "steps")
        self._owner.workers.cancel_group(self._owner, "load")
        if wanted:
            in_background(self._owner, partial(self._read_steps, wanted[0]), "steps")
            in_background(self._owner, partial(self._read_load, wanted[0]), "load")

    def lines(self, task: Task, every: bool) -> list[Line]:
        """The busiest come first."""
        loads = sorted(self._loads.items(), key=lambda each: (-each[1].cpu_percent, each[0]))
        shown = loads if every else loads[:PACKAGES_SHOWN]
        width = max((len(name) + 2 for name, _ in shown), default=0) if task.packages[1:] else 0
        rows = [text(name.ljust(width)[:width], MUTED) + text(str(load)) for name, load in shown]
        if len(shown) < len(loads):
            rows.append(text(f"and {len(loads) - len(shown)} more", MUTED))
        lines = [Line(row, text(f"{'' if n else 'Load':<9}", MUTED)) for n, row in enumerate(rows)]
        now = Line(text(self._step, ACTIVE), text(f"{'Now':<9}", MUTED), wraps=False)
        return [now, *lines] if self._step else lines

    async def _read_steps(self, task: int) -> None:
        with suppress(QuarterdeckError):  # the header tells of a lost daemon
            async with aclosing(self._mirror.client.stream(WatchSteps(str(task)))) as steps:
                async for self._step in steps:
                    self._changed()

    async def _read_load(self, task: int) -> None:
        with suppress(QuarterdeckError):
            async with aclosing(self._mirror.client.stream(WatchLoad(task))) as readings:
                async for self._loads in readings:
                    self._changed()
