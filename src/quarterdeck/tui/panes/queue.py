"""Pane 1: unfinished tasks in the order they came, then ended ones, newest first."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from textual import events
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.tui import look
from quarterdeck.tui.canvas import Canvas, window
from quarterdeck.tui.look import MUTED, text
from quarterdeck.tui.mirror import Mirror
from quarterdeck.tui.typed import edited
from quarterdeck.tui.work import in_background

LOOK_AHEAD_ROWS = 50
DELEGATED = "↳ "
UNCHECKED = "unchecked"


class QueuePane(Canvas, can_focus=True):
    def __init__(self, mirror: Mirror, on_select: Callable[[], None]) -> None:
        super().__init__(id="queue")
        self._mirror, self._on_select = mirror, on_select
        self._ids: list[int] = []
        self._cursor = self._top = 0
        self.search = ""
        self.searching = False
        self._search_texts: dict[int, tuple[Task, str]] = {}
        mirror.listen(self._list)

    @property
    def selected(self) -> Task | None:
        return self._mirror.tasks.get(self._ids[self._cursor]) if self._ids else None

    def select(self, task_id: int) -> None:
        if task_id not in self._ids:
            self.end_search()
        if task_id in self._ids:
            self._go_to(self._ids.index(task_id))

    def move(self, rows: int) -> None:
        self._go_to(self._cursor + rows)

    def jump(self, to_end: bool) -> None:
        self._go_to(len(self._ids) if to_end else 0)

    def start_search(self) -> None:
        self.searching = True
        self.redraw()

    def end_search(self) -> None:
        self.search, self.searching = "", False
        self._list()

    def take(self, event: events.Key | events.Paste) -> bool:
        """Take the event if it belongs to a search being typed."""
        if not self.searching:
            return False
        if (search := edited(self.search, event)) is not None:
            self.search = search
        elif isinstance(event, events.Key) and event.key == "enter":
            self.searching = False
        else:
            return False
        self._list()
        return True

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            self._go_to(self._top + offset.y)

    def captions(self) -> tuple[Content, Content]:
        title = text("1 Queue")
        if self.search or self.searching:
            title += text(f"  /{self.search}{'▏' * self.searching}", look.WARN)
        total = f"{len(self._ids):,}{'+' * self._mirror.has_older}"
        return title, text(f"{self._cursor + 1:,} of {total}" if self._ids else "")

    def draw(self) -> Sequence[Content]:
        if self.search and not self._ids:
            return [text(" No task matches.", MUTED), " " + look.hint("esc", "shows them all")]
        if not self._ids:
            empty = [text(" No tasks yet.", MUTED), " " + look.hint("n", "starts one")]
            return empty if self._mirror.connections else []
        shown = window(self._top, self._cursor, self.size.height, len(self._ids))
        self._top = shown.start
        tasks = [self._mirror.tasks[self._ids[index]] for index in shown]
        digits = max((len(str(task.id)) for task in tasks), default=0)
        return [
            look.list_row(_row(task, digits, self.size.width - 1), index == self._cursor)
            for index, task in zip(shown, tasks, strict=True)
        ]

    def _list(self) -> None:
        """The cursor stays on its task, and that task stays where it is on the screen."""
        tasks, unfinished = self._mirror.tasks, self._mirror.unfinished
        held = self._ids[self._cursor] if self._ids else None
        ids = sorted(unfinished) + sorted(tasks.keys() - unfinished.keys(), reverse=True)
        if self.search:
            # Every word must occur; each narrows what the next has to look through.
            for word in self.search.casefold().split():
                ids = [i for i in ids if word in self._searchable(tasks[i])]
        self._ids = ids
        cursor = ids.index(held) if held is not None and held in ids else 0
        if self._top:
            self._top = max(self._top + cursor - self._cursor, 0)
        self._go_to(cursor)

    def _searchable(self, task: Task) -> str:
        known = self._search_texts.get(task.id)
        if not known or known[0] is not task:
            known = self._search_texts[task.id] = task, _search_text(task)
        return known[1]

    def _go_to(self, cursor: int) -> None:
        self._cursor = max(min(cursor, len(self._ids) - 1), 0)
        if self._mirror.has_older and (
            self.search or self._cursor > len(self._ids) - LOOK_AHEAD_ROWS
        ):
            in_background(self, self._list_older)
        self.redraw()
        self._on_select()

    async def _list_older(self) -> None:
        with suppress(QuarterdeckError):  # the header tells of a lost daemon
            await self._mirror.list_older()


def _word(task: Task) -> str:
    if task.landed or task.held or task.undone:
        return task.word
    if task.status is Status.SUCCEEDED and not task.checked:
        return UNCHECKED
    return look.short_word(task.status)


def _search_text(task: Task) -> str:
    agents = " ".join(package.agent for package in task.packages)
    project = task.project.rpartition("/")[2]
    words = f"{task.word} {_word(task)} {'delegated' if task.delegated else ''}"
    return f"{task.id} {task.title} {words} {agents} {project}".casefold()


@lru_cache(maxsize=256)
def _row(task: Task, digits: int, width: int) -> Content:
    colour, state = look.task_colour(task), _word(task)
    if task.status.working and len(task.packages) > 1:
        done = sum(package.status is Status.SUCCEEDED for package in task.packages)
        state += f" {done}/{len(task.packages)}"
    elif task.status is Status.QUEUED and task.priority:
        state += f" {task.priority:+}"
    elif state == UNCHECKED:
        colour = look.WARN
    over = task.landed or task.status is Status.CANCELLED
    mark = DELEGATED if task.delegated else ""
    name = text(f" {task.id:>{digits}} {mark}", MUTED) + text(task.title, MUTED if over else "")
    left = text(task.glyph, colour) + name
    return look.spread(left, text(state, MUTED if over else colour), width)
