"""A list to choose from: by cursor, and either by an entry's own key or by typing its name."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import CursorList
from quarterdeck.tui.dialogs.base import Dialog
from quarterdeck.tui.keymap import keys
from quarterdeck.tui.look import BAD, KEY, MUTED, list_row, text
from quarterdeck.tui.typed import edited


class Entry(NamedTuple):
    key: str
    name: str
    run: Callable[[], Awaitable[None]]
    why_not: str | None = None
    danger: bool = False


class _Entries(CursorList):
    entries: Sequence[Entry] = ()
    nothing = ""

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self.entries), 1)

    def length(self) -> int:
        return len(self.entries)

    def draw(self) -> Sequence[Content]:
        shown = self.in_view(self.size.height)
        key_width = max((len(entry.key) for entry in self.entries), default=0) + 1
        rows = []
        for index in shown:
            key, name, _, why_not, danger = self.entries[index]
            row = text(key.ljust(key_width), MUTED if why_not else KEY)
            row += text(name, MUTED if why_not else BAD if danger else "")
            row += text(f" · {why_not}" if why_not else "", f"italic {MUTED}")
            row = row.truncate(self.size.width - 1, ellipsis=True, pad=True)
            rows.append(list_row(row, index == self.cursor))
        return rows or [text(f" {self.nothing}", MUTED)]


class Menu(Dialog):
    verb, nothing = "run", "Nothing matches."
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "run"),
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
    ]

    def __init__(
        self, title: str, find: Callable[[str], Sequence[Entry]], searches: bool = False
    ) -> None:
        super().__init__(title)
        self._heading, self._find, self._searches = title, find, searches
        self.query_typed = ""
        self._list = _Entries(id="entries")

    def parts(self) -> Iterator[Widget]:
        self.search("")
        yield self._list

    async def take(self, event: events.Key | events.Paste) -> bool:
        if self._searches:
            if (query := edited(self.query_typed, event)) is not None:
                self.search(query)
            return query is not None
        if not isinstance(event, events.Key) or not event.is_printable:
            return False
        key = key_name(event)
        if key in (*keys("down"), *keys("up")):
            self.action_move(1 if key in keys("down") else -1)
        elif key in keys("page_down"):
            self.action_page(1)
        elif key in (*keys("help"), *keys("quit")):
            self.action_close()
        elif keyed := [each for each in self._list.entries if each.key == key]:
            await self._run(min(keyed, key=lambda entry: entry.why_not is not None))
        return True

    def action_move(self, rows: int) -> None:
        self._list.move(rows)
        self.refuse("")
        total = len(self._list.entries)
        place = f"{min(self._list.cursor + 1, total)} of {total}"
        self.offer(("↑↓", place), ("enter", self.verb), ("esc", "close"))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._list.size.height)

    async def action_run(self) -> None:
        if self._list.entries:
            await self._run(self._list.entries[self._list.cursor])

    async def _run(self, entry: Entry) -> None:
        if entry.why_not:
            self.refuse(f"Not now: {entry.why_not}.")
        else:
            self.action_close()
            await entry.run()

    def search(self, query: str) -> None:
        self.query_typed = query
        entries = self._list.entries = self._find(query)
        usable = (at for at, entry in enumerate(entries) if not entry.why_not)
        # What was typed for stays first, also when it cannot run: enter then says why.
        self._list.cursor = 0 if query else next(usable, 0)
        self._list.nothing = self.nothing
        self.action_move(0)
        self._list.refit()
        if self._searches:
            self.box.border_title = text(f"{self._heading}  ") + text(f"{query}▏", "$foreground")
