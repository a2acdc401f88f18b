"""The Board screen: what the project's agents tell each other, live."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult

from quarterdeck.model.board import EVERYONE, OPERATOR, Entry, Item, Lock
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol import board_commands as commands
from quarterdeck.protocol.commands import Call
from quarterdeck.tui.board.panes import EntryDetail, EntryTable
from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.dialogs.ask import Ask
from quarterdeck.tui.dialogs.menu import Entry as Choice
from quarterdeck.tui.dialogs.menu import Menu
from quarterdeck.tui.keyed import DETAIL_KEYS, LAST_KEYS, Key, KeyedScreen, cursor_keys
from quarterdeck.tui.look import MUTED
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_WAITS = "It waits on the board. The agent is told at its next turn, or its next use of the board."
_ITEM = "A peer can claim it and report on it. It starts no agent, and only you close it."


class BoardScreen(KeyedScreen):
    def __init__(self, deck: "Deck") -> None:
        super().__init__(deck, "board", KEYS)
        self.table = EntryTable(self._redraw)
        self.detail = EntryDetail(deck.mirror.now)
        self._client = deck.mirror.client
        task = deck.queue.selected
        self._project = task.project if task else deck.place.project

    def compose(self) -> ComposeResult:
        yield from (self.table, self.detail, self.footer)

    def on_mount(self) -> None:
        self.watch_board()

    def watch_board(self) -> None:
        in_background(self, self._watch_board, "watch")

    @property
    def entry(self) -> Entry:
        assert self.table.selected
        return self.table.selected

    async def choose_receiver(self) -> None:
        peers = self.table.view.peers if self.table.view else ()
        names = [EVERYONE, *(peer.name for peer in peers)]
        choices = [
            Choice(str(number) if number < 10 else "", name, partial(self.write_to, name))
            for number, name in enumerate(names, 1)
        ]
        await self.deck.open(Menu("Write to", lambda _: choices))

    async def write_to(self, name: str) -> None:
        await self._ask(f"To {name}", _WAITS, partial(commands.PostMessage, self._project, name))

    async def add_item(self) -> None:
        await self._ask("New open item", _ITEM, partial(commands.AddItem, self._project))

    async def close_item(self) -> None:
        await self._confirm("Close", commands.CloseItem(self._project, self.entry.id))

    async def release_lock(self) -> None:
        await self._confirm("Release", commands.ReleaseLock(self._project, self.entry.id))

    async def _confirm(self, verb: str, order: Call[Any]) -> None:
        """The list moves while agents work, so the question names what it is about."""
        entry, work = self.entry, partial(self._client.call, order)
        question = f"{verb} {entry.kind} {entry.id} from {entry.author}?"
        await self.deck.verbs.confirm(question, entry.summary, f"{verb.lower()} it", work)

    async def _ask(self, title: str, about: str, order: Callable[[str], Call[Any]]) -> None:
        async def send(words: str) -> None:
            await self._client.call(order(words))

        draft = self.deck.draft("board", self.deck.place.project, title)
        await self.deck.open(Ask(title, list(paragraphs(about, MUTED)), "", (), send, draft))

    async def _watch_board(self) -> None:
        try:
            async for view in self._client.stream(commands.WatchBoard(self._project)):
                self.table.update(view)
                self.arrived.set()
        except QuarterdeckError as error:
            self.detail.describe(None)
            self.detail.show(self.failure(error))
            self.arrived.set()

    def _redraw(self) -> None:
        entry, view = self.table.selected, self.table.view
        self.footer.redraw()
        if entry and view and entry.id in view.cut:
            if not self.detail.shows(entry):
                self.detail.describe(entry)
            in_background(self, partial(self._read_whole, entry.id), "read")
        else:
            self.workers.cancel_group(self, "read")
            self.detail.describe(entry)

    async def _read_whole(self, entry: int) -> None:
        with suppress(QuarterdeckError):  # the watch says what is wrong
            self.detail.describe(await self._client.call(commands.ReadEntry(self._project, entry)))


def _why_no_peer(view: BoardScreen) -> str | None:
    return None if view.table.view and view.table.view.peers else "no agent is on the board"


def _why_no_reply(view: BoardScreen) -> str | None:
    entry = view.table.selected
    return None if entry and entry.author != OPERATOR else "no peer wrote this"


def _why_not_on(kind: type[Entry], what: str) -> Callable[[BoardScreen], str | None]:
    def check(view: BoardScreen) -> str | None:
        entry = view.table.selected
        return None if isinstance(entry, kind) and entry.active else f"this is no {what}"

    return check


# The footer offers them in this order. Laid out by hand, to read as a table.
# fmt: off
KEYS: tuple[Key[BoardScreen], ...] = (
    Key("board_message", ("m",), "Post a message to a peer, or to all",
        lambda v: v.choose_receiver(), _why_no_peer, "message"),
    Key("board_reply", ("r",), "Write to this entry's author", lambda v: v.write_to(v.entry.author),
        _why_no_reply, "reply"),
    Key("board_add", ("a",), "Add an open item", lambda v: v.add_item(), label="add item"),
    Key("board_close", ("c",), "Close this item", lambda v: v.close_item(),
        _why_not_on(Item, "open item"), "close item"),
    Key("board_release", ("x",), "Release this lock, and tell its holder",
        lambda v: v.release_lock(), _why_not_on(Lock, "lock"), "release"),
    Key("board_refresh", ("R",), "Read the board again", lambda v: v.watch_board()),
    *cursor_keys("entry"),
    *DETAIL_KEYS,
    *LAST_KEYS,
)
# fmt: on
