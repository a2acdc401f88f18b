"""A whole screen whose keys are declared once, for its footer and its `?` menu too."""

import asyncio
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeVar

from textual import events
from textual.content import Content
from textual.screen import Screen

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.tui import keymap
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.bars import Footer
from quarterdeck.tui.canvas import Line, Pager, paragraphs
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.look import BAD, hint, stylesheet, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

S = TypeVar("S")

ARRIVAL_SECONDS = 2


class Key(NamedTuple, Generic[S]):
    id: str  # what [keys] in the settings calls it
    keys: tuple[str, ...]
    help: str
    run: Callable[[S], object]
    why_not: Callable[[S], str | None] = lambda view: None
    label: str | Callable[[S], str] = ""  # with one, the footer offers it
    side: Literal["left", "right"] = "left"

    def label_for(self, view: S) -> str:
        return self.label if isinstance(self.label, str) else self.label(view)


def cursor_keys(noun: str) -> tuple[Key[Any], ...]:
    """For a screen with a `table`."""
    return (
        Key("down", ("j", "down"), f"Next {noun}", lambda v: v.table.move(1)),
        Key("up", ("k", "up"), f"Previous {noun}", lambda v: v.table.move(-1)),
        Key("top", ("g", "home"), f"First {noun}", lambda v: v.table.jump(False)),
        Key("end", ("G", "end"), f"Last {noun}", lambda v: v.table.jump(True)),
    )


DETAIL_KEYS: tuple[Key[Any], ...] = (
    Key(
        "page_down",
        ("space", "pagedown"),
        "Down a page of the details",
        lambda v: v.page(v.detail, 1),
    ),
    Key("page_up", ("b", "pageup"), "Up a page of the details", lambda v: v.page(v.detail, -1)),
)
LAST_KEYS: tuple[Key[Any], ...] = (
    Key(
        "help", ("?",), "List the keys, and run one", lambda v: v.help(), label="help", side="right"
    ),
    Key("leave", ("q", "esc", "ctrl+c"), "Leave", lambda v: v.close(), label="back", side="right"),
)


class KeyedScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self, deck: "Deck", name: str, keys: Sequence[Key[Any]]) -> None:
        """`name` is also that of its stylesheet, and of the action that opens it."""
        super().__init__(id=name)
        self.css_path = [stylesheet(name)]
        self.deck: Deck = deck
        self._keys, self._heading = keys, f"Keys on the {name.title()} screen"
        self.footer = Footer(self._hints)
        self.arrived = asyncio.Event()  # its first data has

    async def take(self, event: events.Key | events.Paste) -> bool:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if key := next((each for each in self._keys if name in keymap.keys_of(each)), None):
            await self.perform(key)
        elif name in keymap.keys(str(self.id)):
            self.close()
        return True

    async def perform(self, key: Key[Any]) -> None:
        if key.side != "right":  # a key that was typed ahead needs the data
            with suppress(TimeoutError):
                await asyncio.wait_for(self.arrived.wait(), ARRIVAL_SECONDS)
        self.app.clear_notifications()
        if reason := key.why_not(self):
            self.deck.say(f"Not now: {reason}.")
        elif inspect.isawaitable(done := key.run(self)):
            await done

    def failure(self, error: QuarterdeckError) -> list[Line]:
        again = keymap.key(f"{self.id}_refresh")
        return list(paragraphs(f"{error.message}\n{again} tries again.", BAD))

    def page(self, pager: Pager, by: int) -> None:
        pager.move(by * max(pager.size.height - 1, 1))

    async def help(self) -> None:
        entries = [
            Entry(keymap.first_key(key), key.help, partial(self.perform, key), key.why_not(self))
            for key in self._keys
        ]
        await self.deck.open(Menu(self._heading, lambda _: entries))

    def close(self) -> None:
        if self.app.screen is self:
            self.dismiss()

    def _hints(self) -> tuple[list[Content], Content]:
        keyed = (key for key in self._keys if keymap.keys_of(key) and key.label_for(self))
        offered = [key for key in keyed if not key.why_not(self)]
        left, right = (
            [
                hint(keymap.first_key(key), key.label_for(self))
                for key in offered
                if key.side == side
            ]
            for side in ("left", "right")
        )
        return left, text("  ").join(right)
