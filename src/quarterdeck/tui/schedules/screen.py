"""The Schedules screen: what will start by itself, and when."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.schedule import COLUMNS, ScheduleRow
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.tui.canvas import CursorList, Line, Pager, paragraphs
from quarterdeck.tui.dialogs.new_task import NewTask, plan_lines
from quarterdeck.tui.keyed import DETAIL_KEYS, LAST_KEYS, Key, KeyedScreen, cursor_keys
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, list_row, text
from quarterdeck.tui.schedules.drafts import draft_of
from quarterdeck.tui.schedules.saved import Saved
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_WIDEST = (5, 22, 20, 16)
_NEXT = COLUMNS.index("NEXT")
_COLOURS = {"active": GOOD, "paused": WARN, "waiting": WARN, "done": MUTED}


class ScheduleList(CursorList):
    rows: Sequence[ScheduleRow] | None = None
    awaits_new = False  # the cursor goes to the one that is being added

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="table", classes="pane", moved=moved)

    @property
    def selected(self) -> ScheduleRow | None:
        return self.rows[self.cursor] if self.rows else None

    def update(self, rows: Sequence[ScheduleRow]) -> None:
        known = self.selected.id if self.selected else None
        newest = max((row.id for row in rows), default=0)
        if self.awaits_new and newest > max((row.id for row in self.rows or ()), default=0):
            known, self.awaits_new = newest, False
        self.rows = rows
        self.cursor = next((at for at, row in enumerate(rows) if row.id == known), self.cursor)
        self.move(0)

    def length(self) -> int:
        return len(self.rows or ())

    def captions(self) -> tuple[Content, Content]:
        return text("Schedules"), text(f"times in {self.rows[0].zone}" if self.rows else "")

    def draw(self) -> Sequence[Content]:
        if not self.rows:
            none = f" Nothing is scheduled: {key('schedules_add')} adds a task for later."
            return [] if self.rows is None else [text(none, MUTED)]
        cells = [COLUMNS, *(row.cells for row in self.rows)]
        widths = [
            min(max(text(c[at]).cell_length for c in cells), most)
            for at, most in enumerate(_WIDEST)
        ]
        visible = self.in_view(self.size.height - 1)
        drawn = [list_row(self._row(COLUMNS, widths, MUTED, MUTED), False)]
        for at in visible:
            row = self._row(cells[at + 1], widths, "", _COLOURS[self.rows[at].state])
            drawn.append(list_row(row, at == self.cursor))
        return drawn

    def _row(self, cells: Sequence[str], widths: Sequence[int], style: str, next: str) -> Content:
        parts = [
            text(cells[at], next if at == _NEXT else style).truncate(width, ellipsis=True, pad=True)
            for at, width in enumerate(widths)
        ]
        row = text("  ").join([*parts, text(cells[-1], style)])
        return row.truncate(self.size.width - 1, ellipsis=True, pad=True)


class SchedulesScreen(KeyedScreen):
    def __init__(self, deck: "Deck") -> None:
        super().__init__(deck, "schedules", KEYS)
        self.table = ScheduleList(self._redraw)
        self.detail = Pager(id="schedule", classes="pane")
        self._call = deck.mirror.client.call
        self._draft = deck.draft("new schedule", deck.place.project)
        self._shown: int | None = None
        self._following = 0  # the connection to the daemon that the list came by
        self.saved = Saved(deck, self._draft, self.add)

    def compose(self) -> ComposeResult:
        yield from (self.table, self.detail, self.footer)

    def on_mount(self) -> None:
        self.deck.mirror.listen(self._follow_again)
        self._follow_again()

    def on_unmount(self) -> None:
        self.deck.mirror.unlisten(self._follow_again)

    @property
    def row(self) -> ScheduleRow:
        assert self.table.selected
        return self.table.selected

    async def add(self) -> None:
        self.table.awaits_new = True
        await self.deck.open(NewTask(self.deck, self._draft, None))

    async def edit(self) -> None:
        draft = draft_of(self.row.plan.request) | {"when": self.row.when.text}
        await self.deck.open(NewTask(self.deck, draft, None, self.row.id))

    def pause(self) -> None:
        change = commands.EditSchedule(self.row.id, paused=self.row.state != "paused")
        self.deck.verbs.start(partial(self._call, change))

    async def run_now(self) -> None:
        row = self.row

        async def run() -> None:
            task = await self._call(commands.RunSchedule(row.id))
            self.deck.say(f"Task {task.id} is {task.word}. {task.message}".strip())

        extra = row.when.kind == "cron" or row.state == "done"
        effect = "This is an extra run." if extra else "This takes the place of its later run."
        question = f"Run schedule {row.id} now?"
        await self.deck.verbs.confirm(question, f"{row.plan.title}\n\n{effect}", "run it", run)

    async def remove_schedule(self) -> None:
        work = partial(self._call, commands.RemoveSchedule(self.row.id))
        effect = f"{self.row.plan.title}\n\nThe tasks that it has started stay."
        await self.deck.verbs.confirm(f"Remove schedule {self.row.id}?", effect, "remove it", work)

    def _follow_again(self) -> None:
        if self._following != self.deck.mirror.connections:
            self._following = self.deck.mirror.connections
            in_background(self, self._follow, "follow")

    async def _follow(self) -> None:
        try:
            async for rows in self.deck.mirror.client.stream(commands.WatchSchedules()):
                self.table.update(rows)
                self.arrived.set()
        except QuarterdeckError as error:
            self.detail.show(list(paragraphs(f"This list is stale. {error.message}", BAD)))
            self.arrived.set()

    def _redraw(self) -> None:
        row, lines = self.table.selected, list[Line]()
        for label, value in row.details if row else ():
            lines += paragraphs(value, "", text(f"{label:<9}", MUTED))
        lines += plan_lines(row.plan) if row else ()
        same, self._shown = row and row.id == self._shown, row.id if row else None
        (self.detail.update if same else self.detail.show)(lines)
        self.footer.redraw()


def _why_none(view: SchedulesScreen) -> str | None:
    return None if view.table.selected else "no schedule is selected"


def _why_not_pause(view: SchedulesScreen) -> str | None:
    return _why_none(view) or ("it has had its run" if view.row.state == "done" else None)


# fmt: off
KEYS: tuple[Key[SchedulesScreen], ...] = (
    Key("schedules_add", ("a", "n"), "Add a task for later", lambda v: v.add(), label="add"),
    Key("schedules_edit", ("e", "enter"), "Edit this schedule", lambda v: v.edit(), _why_none,
        "edit"),
    Key("schedules_pause", ("p",), "Pause or resume it", lambda v: v.pause(), _why_not_pause,
        "pause"),
    Key("schedules_run", ("r",), "Run it now", lambda v: v.run_now(), _why_none, "run"),
    Key("schedules_remove", ("x",), "Remove it", lambda v: v.remove_schedule(), _why_none,
        "remove"),
    Key("schedules_templates", ("t",), "Use or remove a template",
        lambda v: v.deck.verbs.start(v.saved.choose), label="templates"),
    Key("schedules_file", ("f",), "Take many tasks from a file", lambda v: v.saved.from_file(),
        label="file"),
    *cursor_keys("schedule"),
    *DETAIL_KEYS,
    *LAST_KEYS,
)
# fmt: on
