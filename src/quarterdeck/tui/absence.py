"""What happened since the user left.

They left at their last key. A screen that is killed, or that hangs on at the end of a dead SSH
connection, cannot say when that was, so each key notes it.
"""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import quote

import msgspec

from quarterdeck.model import abilities
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import Spend, Split
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import duration, one_line
from quarterdeck.protocol.queue_commands import MAX_TASKS, ListEnded
from quarterdeck.system.paths import write_private
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, hint, text
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_COLOURS = {
    "failed": BAD,
    "interrupted": WARN,
    "to land": GOOD,
    "landed": GOOD,
    "done": "",
    "cancelled": MUTED,
}


class Absence:
    def __init__(self, deck: "Deck", changed: Callable[[], None]) -> None:
        self._deck, self._mirror, self._changed = deck, deck.mirror, changed
        self._connection = 0
        self._present = False  # the last absence has been read, so it may be overwritten
        self._noted: Split | None = None
        self._ended: list[Task] = []
        self._spent = Split()
        self._away = 0.0
        self.shown = False

    def follow(self) -> None:
        """Looks back on arriving, and when a link to another machine is up again."""
        mirror = self._mirror
        again = mirror.remote and mirror.connections != self._connection
        if mirror.live and (again or not self._connection):
            self._connection, self._present = mirror.connections, False
            in_background(self._deck, self._look_back, "absence")

    def note_presence(self) -> None:
        """The file holds all that had been spent, and its time is the key's."""
        if self._present and self._mirror.live:
            noted, self._noted = self._noted, None
            with suppress(OSError):  # the next account then starts earlier, and leaves nothing out
                if noted != (spent := self._mirror.cost.ever):
                    write_private(self._file, msgspec.json.encode(spent))
                os.utime(self._file, (self._mirror.now(),) * 2)
                self._noted = spent

    def dismiss(self) -> None:
        self.shown = False
        self._changed()

    def why_not_list(self) -> str | None:
        return None if self._ended else "no task ended while you were away"

    async def list_tasks(self) -> None:
        from quarterdeck.tui.dialogs.menu import Entry, Menu

        async def show(task: Task) -> None:
            self._mirror.learn([task], strays=True)
            self._deck.verbs.show(task.id)

        tasks = sorted(self._tasks, key=lambda task: list(_COLOURS).index(_kind(task)))
        digits = max(len(str(task.id)) for task in tasks)
        entries = [
            Entry("", _row(task, digits), partial(show, task), danger=_kind(task) == "failed")
            for task in tasks
        ]
        menu = Menu(f"Ended in the {_span(self._away)} that you were away", lambda _: entries)
        menu.verb = "go to it"
        self.dismiss()
        await self._deck.open(menu)

    def lines(self) -> list[Line]:
        if not self.shown:
            return []
        counts, more = Counter(map(_kind, self._tasks)), "+" * (len(self._ended) == MAX_TASKS)
        parts = [text(f"{counts[k]}{more} {k}", c) for k, c in _COLOURS.items() if counts[k]]
        if waiting := len(self._mirror.approvals):
            parts.insert(0, text(f"{waiting} need{'s' * (waiting == 1)} you", f"bold {WARN}"))
        if self._spent.money != Spend():
            parts.append(text(f"spent {self._spent.money}"))
        if self._spent.subscription != Spend():
            parts.append(text(f"{self._spent.subscription} on subscription", MUTED))
        if not parts:
            return []
        pieces = [part + ", " for part in parts[:-1]] + [parts[-1] + "  "]
        pieces += [hint(key("absence"), "lists them")] * bool(self._ended)
        lead = text("Since you left", "bold") + text(f" ({_span(self._away)})  ", MUTED)
        rows = [lead]
        for piece in pieces:  # a number stays beside its word
            if (rows[-1] + piece).rstrip().cell_length > self._deck.app.size.width - 2:
                rows.append(text(" " * lead.cell_length))
            rows[-1] += piece
        return [Line(row.rstrip(), wraps=False) for row in rows]

    @property
    def _tasks(self) -> list[Task]:
        """As they are now, unless they have been set going again."""
        now = ((self._mirror.tasks.get(task.id, task), task) for task in self._ended)
        return [latest if latest.status.ended else then for latest, then in now]

    @cached_property
    def _file(self) -> str:
        host = self._deck.place.host if self._mirror.remote else ""
        return os.path.join(self._mirror.folder("seen"), f"at-{quote(host, safe='')}")

    async def _look_back(self) -> None:
        mirror = self._mirror
        try:
            with open(self._file, "rb") as file:
                left, before = (
                    os.stat(self._file).st_mtime,
                    msgspec.json.decode(file.read(), type=Split),
                )
        except (OSError, msgspec.DecodeError):  # the first visit
            self._present = True
            return self.note_presence()
        self._away, spent = max(mirror.now() - left, 0), mirror.cost.ever - before
        self._spent = spent if min(spent.all.nano, spent.all.unpriced) >= 0 else Split()
        with suppress(QuarterdeckError):
            self._ended = await mirror.client.call(ListEnded(self._away))
            asked = any(each.created_at > left for each in mirror.approvals.values())
            self._present, self.shown = True, bool(self._ended or asked or self._spent != Split())
            self._changed()
        return None


def _kind(task: Task) -> str:
    if task.status is Status.SUCCEEDED:
        waits = not abilities.why_not_land(task) and not task.undone
        return "landed" if task.landed else "to land" if waits else "done"
    return task.status.value if task.status.value in _COLOURS else "failed"


def _row(task: Task, digits: int) -> str:
    why = f": {one_line(task.message)}" if task.reason else ""
    return f"{task.glyph} {task.id:>{digits}} {_kind(task):<11} {one_line(task.title, 40)}{why}"


def _span(seconds: float) -> str:
    if seconds >= 2 * 86400:
        return f"{seconds // 86400:.0f} days"
    return duration(seconds) if seconds >= 3600 else f"{max(seconds // 60, 1):.0f} min"
