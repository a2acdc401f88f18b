"""Pane 1: unfinished tasks in the order in which they start, then ended ones, newest first."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from textual import events
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.order import lineup, waits_for
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.tui import look
from quarterdeck.tui.canvas import Canvas, window
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import MUTED, text
from quarterdeck.tui.mirror import Mirror
from quarterdeck.tui.panes.finder import Finder
from quarterdeck.tui.typed import edited
from quarterdeck.tui.work import in_background

LOOK_AHEAD_ROWS = 50
PROJECTS_FROM_WIDTH = 40
DELEGATED, MARKED = "↳ ", "•"
UNCHECKED = "unchecked"


class QueuePane(Canvas, can_focus=True):
    def __init__(self, mirror: Mirror, on_select: Callable[[], None]) -> None:
        super().__init__(id="queue")
        self._mirror, self._on_select = mirror, on_select
        self._ids: list[int] = []
        self._cursor = self._top = 0
        self.search = self._listed_for = ""
        self.searching = False
        self._finder = Finder(self, mirror, _word, self._list)
        self.marks: set[int] = set()
        mirror.listen(self._list)

    @property
    def selected(self) -> Task | None:
        return self._mirror.tasks.get(self._ids[self._cursor]) if self._ids else None

    @property
    def marked(self) -> list[Task]:
        """Also those that a search hides."""
        return [self._mirror.tasks[each] for each in sorted(self.marks)]

    @property
    def excerpt(self) -> str:
        """Why the search lists the selected task."""
        return self._finder.excerpts.get(self.selected.id, "") if self.selected else ""

    def toggle_mark(self) -> None:
        self.marks ^= {self._ids[self._cursor]}
        self.move(1)

    def toggle_all(self) -> None:
        listed = set(self._ids)
        self.mark(self.marks - listed if listed <= self.marks else self.marks | listed)

    def mark(self, ids: Iterable[int]) -> None:
        self.marks = set(ids)
        self._list()

    def select(self, task_id: int) -> None:
        if task_id not in self._ids:
            self._mirror.strays.discard(task_id)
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
        title = text(f"{key('pane_queue')} Queue")
        if self.search or self.searching:
            title += text(f"  /{self.search}{'▏' * self.searching}", look.WARN)
        more = self._finder.has_more or self._finder.busy if self.search else self._mirror.has_older
        place = text(f"{self._cursor + 1:,} of {len(self._ids):,}{'+' * more}" if self._ids else "")
        marks = text(f"{len(self.marks):,} marked  " if self.marks else "", f"bold {look.WARN}")
        return title, marks + place

    def draw(self) -> Sequence[Content]:
        if self.search and not self._ids:
            return [
                text(" Searching…" if self._finder.busy else f" {self._nothing_found}", MUTED),
                " " + look.hint(key("back"), "shows them all"),
            ]
        if not self._ids:
            empty = [text(" No tasks yet.", MUTED), " " + look.hint(key("new"), "starts one")]
            return empty if self._mirror.connections else []
        shown = window(self._top, self._cursor, self.size.height, len(self._ids))
        self._top = shown.start
        tasks = [self._mirror.tasks[self._ids[index]] for index in shown]
        digits = max((len(str(task.id)) for task in tasks), default=0)
        width, unfinished = self.size.width - 1, self._mirror.unfinished
        rows = (
            _row(task, digits, width, waits_for(task, unfinished), task.id in self.marks, project)
            for task, project in zip(tasks, _projects(tasks, width), strict=True)
        )
        return [look.list_row(row, at == self._cursor) for at, row in zip(shown, rows, strict=True)]

    @property
    def _nothing_found(self) -> str:
        whole = self._mirror.live and not self._finder.problem
        return "No task matches." if whole else "History cannot be searched."

    def _list(self) -> None:
        """The cursor stays on its task, and that task stays where it is on the screen."""
        tasks, unfinished = self._mirror.tasks, self._mirror.unfinished
        held = self._ids[self._cursor] if self._ids else None
        self.marks.intersection_update(tasks)
        hidden = set() if self.search else self._mirror.strays - self.marks - {held}
        ended = sorted(tasks.keys() - unfinished.keys() - hidden, reverse=True)
        first = [task.id for task in lineup(unfinished)]
        self._ids = ids = self._finder.matching(self.search, first + ended)
        # When its task leaves the list, as by landing, the cursor goes to the next in place.
        cursor = self._cursor if self.search == self._listed_for else 0
        cursor = ids.index(held) if held is not None and held in ids else cursor
        self._listed_for = self.search
        if self._top:
            self._top = max(self._top + cursor - self._cursor, 0)
        self._go_to(cursor)

    def _go_to(self, cursor: int) -> None:
        self._cursor = max(min(cursor, len(self._ids) - 1), 0)
        if self._near_end:
            astray = self._ids and self._ids[self._cursor] in self._mirror.strays
            if self.search:
                self._finder.more()
            elif self._mirror.has_older and not astray:
                in_background(self, self._list_older)
        self.redraw()
        self._on_select()

    @property
    def _near_end(self) -> bool:
        return self._cursor > len(self._ids) - LOOK_AHEAD_ROWS

    async def _list_older(self) -> None:
        if not self._near_end:  # a page has come since this was asked for
            return
        with suppress(QuarterdeckError):  # the header tells of a lost daemon
            await self._mirror.list_older()


def _word(task: Task) -> str:
    if task.landed or task.held or task.undone:
        return task.word
    if task.status is Status.SUCCEEDED and not task.checked:
        return UNCHECKED
    return look.short_word(task.status)


def _projects(tasks: Sequence[Task], width: int) -> list[str]:
    """A column for where each belongs, if they differ and there is room."""
    if width < PROJECTS_FROM_WIDTH or len({task.project for task in tasks}) < 2:
        return [""] * len(tasks)
    names = [text(task.project.rpartition("/")[2]) for task in tasks]
    cells = min(max(name.cell_length for name in names), width // 5)
    return [name.truncate(cells, ellipsis=True, pad=True).plain + " " for name in names]


@lru_cache(maxsize=256)
def _row(task: Task, digits: int, width: int, waits: str, marked: bool, project: str) -> Content:
    colour, state = look.task_colour(task), waits or _word(task)
    if task.status.working and len(task.packages) > 1:
        done = sum(package.status is Status.SUCCEEDED for package in task.packages)
        state += f" {done}/{len(task.packages)}"
    elif task.status is Status.QUEUED and task.priority:
        state += f" {task.priority:+}"
    elif state == UNCHECKED:
        colour = look.WARN
    over = task.landed or task.status is Status.CANCELLED
    mark = DELEGATED if task.delegated else ""
    number = f"{MARKED if marked else ' '}{task.id:>{digits}} {project}{mark}"
    chosen = f"bold {look.WARN}" if marked else ""
    name = text(number, chosen or MUTED) + text(task.title, chosen or (MUTED if over else ""))
    left = text(task.glyph, colour) + name
    return look.spread(left, text(state, MUTED if over else colour), width)
