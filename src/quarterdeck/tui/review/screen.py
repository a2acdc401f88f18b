"""The diff view: the files, the diff of one, and what the keys do there."""

import inspect
import weakref
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content

from quarterdeck.model.review import Scope
from quarterdeck.model.task import Task
from quarterdeck.model.text import count
from quarterdeck.protocol.commands import Recheck
from quarterdeck.protocol.review_commands import LocateFile
from quarterdeck.tui import keymap
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.boundaries import set_going
from quarterdeck.tui.canvas import Canvas, paragraphs
from quarterdeck.tui.delivery.verbs import Delivery
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.keyed import Key, KeyedScreen
from quarterdeck.tui.look import hints, text
from quarterdeck.tui.review.code import CodePane
from quarterdeck.tui.review.comments import Comments
from quarterdeck.tui.review.files import FilesPane
from quarterdeck.tui.review.header import ReviewHeader, scope_name
from quarterdeck.tui.review.keys import KEYS
from quarterdeck.tui.review.reader import Reader
from quarterdeck.tui.typed import edited

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

NARROW_BELOW_WIDTH = 110


class ReviewScreen(KeyedScreen):
    def __init__(self, deck: "Deck", task: Task) -> None:
        super().__init__(deck, "review", KEYS)
        self._as_read, self._heading = task, "Keys in the diff view"
        self.comments: Comments = Comments(self)
        failed = partial(deck.say, problem=True)
        client, written = deck.mirror.client, self.comments.written
        self.reader: Reader = Reader(self, client, task.id, written, self._redraw, failed)
        self.files: FilesPane = self.reader.files
        self.code: CodePane = self.reader.code
        self.pane: Canvas = self.code.add_class("current")
        self._bars: Sequence[Canvas] = ReviewHeader(self), self.footer
        self.reload()

    @property
    def subject(self) -> Task:
        return self.deck.mirror.tasks.get(self._as_read.id, self._as_read)

    @property
    def outdated(self) -> bool:
        task, scopes = self.subject, self.reader.scopes
        if task.result and scopes:
            return task.result != scopes[0].span.new
        return _commits(task) != _commits(self._as_read)

    @property
    def delivery(self) -> Delivery:
        return Delivery(self.deck, self.subject)

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield self._bars[0]
        yield Container(self.files, self.code, id="reading")
        yield self._bars[1]

    def on_mount(self) -> None:
        view = weakref.ref(self)  # the mirror keeps its listeners for good
        self.deck.mirror.listen(lambda: alive._redraw() if (alive := view()) else None)

    def on_unmount(self) -> None:
        self.reader.stop()

    def on_resize(self) -> None:
        self.set_class(self.app.size.width < NARROW_BELOW_WIDTH, "narrow")

    async def take(self, event: events.Key | events.Paste) -> bool:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if self.files.searching and self._search(event, name):
            self._redraw()
        else:
            await super().take(event)
        return True

    async def perform(self, key: Key[Any]) -> None:
        if key.side != "right":  # leaving never waits
            await self.reader.arrived()
        self.app.clear_notifications()
        if reason := key.why_not(self):
            self.deck.say(f"Not now: {reason}.")
        elif inspect.isawaitable(done := key.run(self)):
            await done
        self._redraw()

    def reload(self) -> None:
        self._as_read = self.subject
        self.reader.start(self.reader.load)

    def move(self, rows: int = 0, pages: int = 0) -> None:
        self.pane.move(rows + pages * max(self.pane.size.height - 1, 1))

    def jump(self, to_end: bool) -> None:
        if self.pane is self.files:
            self.files.move(self.files.page.total * (1 if to_end else -1))
        else:
            self.reader.start(partial(self.reader.jump, to_end))

    def step_file(self, by: int) -> None:
        if 0 <= self.files.cursor + by < self.files.page.total:
            self.files.move(by)
        else:
            self.deck.say(f"This is the {'last' if by > 0 else 'first'} file.")

    def step_hunk(self, by: int) -> None:
        async def step() -> None:
            if not await self.reader.step_hunk(by):
                self.deck.say(f"This is the {'last' if by > 0 else 'first'} hunk.")

        self.reader.start(step)

    def next_note(self) -> None:
        async def step() -> None:
            if note := await self.reader.next_note():
                self.deck.say(f"Not in this diff: {note.spot}: {note.words}")

        self.go_to(self.code)
        self.reader.start(step)

    def toggle_split(self) -> None:
        self.code.split = not self.code.split
        self.choose_side(bool(self.code.line and self.code.line.kind == "removed"))
        self.code.update()

    def choose_side(self, old: bool) -> None:
        self.code.on_old_side = old

    def go_to(self, pane: Canvas) -> None:
        self.pane, self.files.searching = pane, False
        self.set_class(self.has_class("zoomed") and pane is self.code, "zoomed")
        for each in (self.files, self.code):
            each.set_class(each is pane, "current")

    def switch_pane(self) -> None:
        self.go_to(self.code if self.pane is self.files else self.files)

    def toggle_zoom(self) -> None:
        self.go_to(self.code)
        self.toggle_class("zoomed")

    def start_search(self) -> None:
        self.go_to(self.files)
        self.files.searching = True

    def back(self) -> None:
        if self.files.search:
            self._filter("")
        else:
            self.close()

    async def choose_scope(self) -> None:
        async def choose(scope: Scope) -> None:
            self.reader.start(partial(self.reader.open_scope, scope))

        entries = [
            Entry(str(n) if n < 10 else "", scope_name(self.subject, each), partial(choose, each))
            for n, each in enumerate(self.reader.scopes)
        ]
        await self.deck.open(Menu("Review which part?", lambda _: entries))

    async def land(self, options: bool = False) -> None:
        from quarterdeck.tui.dialogs.sheets import Sheet

        delivery, unsent = self.delivery, len(self.comments.written)
        land = partial(delivery.land_with_options if options else delivery.land, self.close)
        if unsent:
            how = f"{keymap.key('review_send')} sends them"
            about = paragraphs(f"The agent has not seen {count(unsent, 'comment')}; {how}.")
            await self.deck.open(Sheet("Land it as it is?", list(about), "land it", land))
        else:
            await land()

    def edit(self) -> None:
        from quarterdeck.tui.editor import edit

        if self.deck.mirror.remote:
            where = f"The file is on {self.deck.place.host}, out of your editor's reach."
            how = f"{keymap.key('worktree')} on the main screen opens a shell beside it."
            self.deck.say(f"{where} {how}", problem=True)
            return
        call, task_id = self.deck.mirror.client.call, self.subject.id
        assert self.code.file and self.reader.scope
        path, line, package = self.code.file.path, self.code.line, self.reader.scope.package

        async def recheck() -> None:
            await set_going(self.deck, Recheck(task_id), lambda _: self.close())

        async def open_editor() -> None:
            found = await call(LocateFile(task_id, path, package))
            if edit(self.app, found, line.new if line else 1):
                about = (
                    f"You changed {path}. That becomes part of the task, and of this diff, once "
                    "the checks have run on it. "
                    f"{keymap.key('recheck')} on the main screen does that later."
                )
                await self.deck.verbs.confirm("Check your edit now?", about, "recheck", recheck)

        self.deck.verbs.start(open_editor)

    def _search(self, event: events.Key | events.Paste, name: str) -> bool:
        if (query := edited(self.files.search, event)) is not None:
            self._filter(query)
        elif name in ("enter", "esc"):
            self.go_to(self.code)
            if name == "esc":
                self._filter("")
        return query is not None or name in ("enter", "esc")

    def _filter(self, query: str) -> None:
        self.files.search = query
        self.reader.start(self.reader.filter)

    def _redraw(self) -> None:
        for each in (*self._bars, self.files, self.code) if self.is_attached else ():
            each.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        if self.files.searching:
            return [text("Type to filter.")], hints(("enter", "keep"), ("esc", "clear"))
        return super()._hints()


def _commits(task: Task) -> list[str | None]:
    return [package.commit for package in task.packages]
