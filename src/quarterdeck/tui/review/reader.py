"""Moving through a task's work. The panes hold a page each, and this fetches what they lack."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from textual.dom import DOMNode

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.review import FilePage, LinePage, Scope, Spot
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.review_commands import ListChanges, ListScopes, ReadFileDiff
from quarterdeck.tui.look import BAD, MUTED, text
from quarterdeck.tui.review.code import CodePane
from quarterdeck.tui.review.files import FilesPane
from quarterdeck.tui.review.notes import Note, Notes
from quarterdeck.tui.review.syntax import language_of
from quarterdeck.tui.work import in_background

PAGE = 600  # files, and lines
NEAR_EDGE = 150  # more than a screen holds
KEY_WAIT_SECONDS = 2
NO_LINES = LinePage((), 0, 0)


class Reader:
    def __init__(
        self,
        owner: DOMNode,
        client: Client,
        task_id: int,
        comments: dict[Spot, str],
        changed: Callable[[], None],
        failed: Callable[[str], None],
    ) -> None:
        self._owner, self._call, self._task_id = owner, client.call, task_id
        self._comments, self._changed, self._failed = comments, changed, failed
        self.files = FilesPane(lambda index: self.start(partial(self.open_file, index)))
        self.code = CodePane(self._moved)
        self.code.notice = text("Reading…", MUTED)
        self.scopes: list[Scope] = []
        self.scope: Scope | None = None
        self._noted: tuple[Note, int, int | None] | None = None  # and where
        self._languages: dict[str, str | None] = {}  # by extension: a guess that saves a flicker
        self._step: asyncio.Task[None] | None = None

    def start(self, step: Callable[[], Awaitable[object]]) -> None:
        """It takes the place of the one under way."""
        self.stop()
        self._step = asyncio.create_task(self._run(step))

    def stop(self) -> None:
        if self._step:
            self._step.cancel()

    async def arrived(self, seconds: float = KEY_WAIT_SECONDS) -> None:
        """Keys typed ahead act on what the earlier ones fetched, unless that takes too long."""
        if self._step and not self._step.done():
            await asyncio.wait([self._step], timeout=seconds)

    async def painted(self) -> None:
        done = asyncio.Event()
        self.code.call_after_refresh(done.set)
        with suppress(TimeoutError):  # the view may be closed first
            await asyncio.wait_for(done.wait(), KEY_WAIT_SECONDS)

    async def load(self) -> None:
        """Also to read it afresh, which stays in the same round and file."""
        was = self.scope and (self.scope.round, self.scope.package)
        self.scopes = await self._call(ListScopes(self._task_id))
        same = [scope for scope in self.scopes if (scope.round, scope.package) == was]
        if self.scopes:
            await self.open_scope((same or self.scopes)[0])
        else:
            self.code.notice = text("The task has not started.", MUTED)

    async def open_scope(self, scope: Scope) -> None:
        was = self.files.selected
        before = self.code.index if self.scope and self.scope.round == scope.round else None
        self.scope = scope
        self.files.notes = Notes(scope, self._comments)
        await self._find_file(was.path if was else None)
        if was and before and self.code.file and self.code.file.path == was.path:
            await self.go(min(before, self.code.page.total - 1))

    async def filter(self) -> None:
        await self._find_file(None)

    async def open_file(self, index: int) -> None:
        files = self.files
        index = max(min(index, files.page.total - 1), 0)
        if _near_edge(files.page, len(files.page.files), index):
            await self._list(max(index - PAGE // 2, 0))
        files.cursor = index
        files.redraw()
        if (file := files.selected) is None:
            self.code.notice = text("" if files.search else "No changes.", MUTED)
            self.code.show(None, NO_LINES, ())
        elif file != self.code.file:
            page = await self._lines(0)
            self.code.show(files.selected, page, self._notes_here())
            self.code.language = self._languages.get(posixpath.splitext(file.path)[1])
            in_background(self._owner, partial(self._colour, file.path), "colour")

    async def go(self, index: int) -> None:
        page = self.code.page
        if index >= 0:
            if _near_edge(page, len(page.lines), index):
                self.code.update(await self._lines(max(index - PAGE // 2, 0)))
            self.code.go(index)

    async def jump(self, to_end: bool) -> None:
        await self.go(self.code.page.total - 1 if to_end else min(self.code.page.total - 1, 0))
        self.code.jump(to_end)

    async def step_hunk(self, by: int) -> bool:
        """Goes on into the next file. False when there is nowhere to go."""
        if (index := self.code.hunk(by)) is not None:
            await self.go(index)
        elif 0 <= self.files.cursor + by < self.files.page.total:
            await self.open_file(self.files.cursor + by)
            if by < 0 and self.code.page.total:
                await self.jump(to_end=True)
                await self.go(self.code.hunk(-1) or 0)
        else:
            return False
        return True

    async def next_note(self) -> Note | None:
        """From the cursor, and round again. Returns the note if no file here can show it."""
        notes, file, line = self.files.notes.all, self.code.file, self.code.line
        if self._noted and self._noted[0] in notes and self._noted[1:] == self._place:
            after = notes.index(self._noted[0]) + 1
        else:
            here = (file.path, line.new if line else 0) if file else ("", 0)
            after = sum((each.spot.path, each.spot.line) < here for each in notes)
        note = notes[after % len(notes)]
        if note not in self._notes_here():
            self.files.search = ""
            await self._find_file(note.spot.path or None)
        if found := note in self._notes_here():
            await self._find_line(note)
            self.code.go_to_note(note)
        self._noted = note, *self._place
        return None if found else note

    def comments_changed(self) -> None:
        self.files.notes = Notes(self.scope, self._comments)
        self.files.redraw()
        self.code.update(notes=self._notes_here())
        self._changed()

    async def _run(self, step: Callable[[], Awaitable[object]]) -> None:
        try:
            await step()
        except QuarterdeckError as error:
            self.code.notice = text(error.message, BAD)
            if self.code.file != self.files.selected:
                self.code.show(None, NO_LINES, ())
            elif self.code.file:
                self._failed(error.message)
        self.code.redraw()
        self._changed()

    def _moved(self) -> None:
        page, index = self.code.page, self.code.index or 0

        async def turn_page() -> None:
            self.code.update(await self._lines(max(index - PAGE // 2, 0)))

        if _near_edge(page, len(page.lines), index):
            self.start(turn_page)

    async def _find_file(self, path: str | None) -> None:
        self.files.page = FilePage((), 0, 0)
        await self._list(0, path)
        self.code.file = None  # the same name in another scope has other lines
        await self.open_file(self.files.page.start)

    async def _find_line(self, note: Note) -> None:
        """Ends on the page that has the note's line, or else on the first."""
        page = self.code.page
        if note.spot.line and not any(map(note.is_on, page.lines)):
            for start in range(0, page.total if page.total > PAGE else 0, PAGE):
                lines = (await self._lines(start)).lines
                if found := [n for n, line in enumerate(lines, start) if note.is_on(line)]:
                    return await self.go(found[0])
        elif note.spot.line:
            return None
        return await self.jump(to_end=False)

    async def _list(self, start: int, from_path: str | None = None) -> None:
        assert self.scope
        span, search = self.scope.span, self.files.search
        command = ListChanges(self._task_id, span, start, PAGE, search, from_path)
        page, known = await self._call(command), self.files.page
        self.files.page = replace(page, added=known.added, removed=known.removed)
        self.files.refresh(layout=page.total != known.total or not known.total)
        in_background(self._owner, partial(self._count, command, self.files.page), "count")

    async def _count(self, command: ListChanges, uncounted: FilePage) -> None:
        """Like the colours, the counts wait until the page is on the screen."""
        await self.arrived()
        await self.painted()
        try:
            page = await self._call(replace(command, counted=True))
        except QuarterdeckError:
            return  # the list is of use without them, and the next step names the trouble
        if self.files.page is uncounted:
            shown = self.code.file == self.files.selected
            self.files.page = page
            self.code.file = self.files.selected if shown else self.code.file
            self.files.redraw()
            self.code.redraw()

    async def _lines(self, start: int) -> LinePage:
        file = self.files.selected
        assert self.scope and file
        return await self._call(ReadFileDiff(self._task_id, self.scope.span, file, start, PAGE))

    async def _colour(self, path: str) -> None:
        await self.arrived()
        await self.painted()
        language = await asyncio.to_thread(language_of, posixpath.basename(path))
        self.code.language = self._languages[posixpath.splitext(path)[1]] = language
        self.code.redraw()

    @property
    def _place(self) -> tuple[int, int | None]:
        return self.files.cursor, self.code.index

    def _notes_here(self) -> list[Note]:
        file, first = self.files.selected, None if self.files.cursor else ""
        return self.files.notes.on(first, file.path, file.old_path) if file else []


def _near_edge(page: FilePage | LinePage, held: int, index: int) -> bool:
    end = page.start + held
    return (page.start > 0 and index < page.start + NEAR_EDGE) or (
        end < page.total and index >= end - NEAR_EDGE
    )
