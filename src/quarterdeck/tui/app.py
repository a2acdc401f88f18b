"""The application: it composes the screen, and hands each key on in the order it was typed."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, cast

from textual import events
from textual.app import App
from textual.driver import Driver
from textual.message import Message

from quarterdeck.model.text import plain
from quarterdeck.tui.deck import Deck
from quarterdeck.tui.hosts import tilde
from quarterdeck.tui.hosts.lookout import Move
from quarterdeck.tui.look import THEME, stylesheet
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.dialogs.base import Dialog

CATCH_UP_SECONDS = 1


class QuarterdeckApp(App[Literal["demo"] | Move], inherit_bindings=False):
    TITLE = "Quarterdeck"
    ENABLE_COMMAND_PALETTE = False  # ours is fed by the action table
    _inputs_waiting = 0
    to_inbox = False  # the user came from another host for what waits here
    problem = ""  # why they are not on the host that they chose

    def __init__(self, mirror: Mirror, place: Place, driver: type[Driver] | None = None) -> None:
        super().__init__(driver, css_path=[stylesheet("deck"), stylesheet("terminal")])
        self.register_theme(THEME)
        # Assigning `theme` would parse every stylesheet a second time before the first frame.
        self.set_reactive(App.theme, THEME.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        self._mirror, self._place = mirror, place
        tilde.belongs_to(mirror.home)

    def get_default_screen(self) -> Deck:
        self.deck = Deck(self._mirror, self._place)
        return self.deck

    def on_load(self) -> None:
        """The daemon is asked while the stylesheets are parsed, and is not waited for."""
        in_background(self, self._mirror.follow)

    def on_ready(self) -> None:
        in_background(self, self._mirror.lookout.start)
        if self.problem:
            self.deck.say(self.problem, problem=True)
        self._mirror.listen(self._arrive)
        self._arrive()

    def on_unmount(self) -> None:
        self._mirror.lookout.close()

    def _arrive(self) -> None:
        if self.to_inbox and self._mirror.live:
            self.to_inbox = False
            if self._mirror.approvals:
                self.call_later(self.deck.verbs.open_inbox)

    def post_message(self, message: Message) -> bool:
        """A key for a terminal skips the queue, unless earlier input is still in it."""
        if _is_fresh_input(message):
            if not self._inputs_waiting and isinstance(message, events.Key):
                terminals = self.deck.terminals if self.screen_stack else None
                if terminals and terminals.typing and terminals.wants(message):
                    return True
            self._inputs_waiting += 1
        return super().post_message(message)

    async def on_event(self, event: events.Event) -> None:
        if not _is_fresh_input(event):
            await super().on_event(event)
            return
        try:
            await self._take_input(event)
        finally:
            self._inputs_waiting -= 1

    async def _take_input(self, event: events.Event) -> None:
        """Textual runs a binding after later keys have already gone to the focused widget.

        Typed ahead, the text after `n` would then be taken as commands. So a key's effect,
        such as opening a dialog, is complete here before the next key is looked at.
        """
        if self.screen is self.deck and self.deck.terminals.wants(event):
            return
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
        elif self.screen is self.deck:
            if not await self.deck.take(event):
                await super().on_event(event)
        elif not await self._dialog_takes(event):
            await super().on_event(event)
            await self._catch_up()

    def _fatal_error(self) -> None:
        """Textual's own traceback prints local variables, which can hold the user's keys."""
        from rich.traceback import Traceback

        self.panic(Traceback(width=None))

    async def _dialog_takes(self, event: events.Key | events.Paste) -> bool:
        if isinstance(event, events.Paste):
            event.text = plain(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        if await cast("Dialog", self.screen).take(event):
            return True
        if isinstance(event, events.Paste):
            return False
        key = event.key
        return await self._check_bindings(key, priority=True) or await self._check_bindings(key)

    async def _catch_up(self) -> None:
        handled = asyncio.Event()
        if (self.focused or self.screen).call_later(handled.set):
            with suppress(TimeoutError):  # the widget may have been closed by that very key
                await asyncio.wait_for(handled.wait(), CATCH_UP_SECONDS)


def _is_fresh_input(message: Message) -> bool:
    return isinstance(message, events.InputEvent | events.Paste) and not message.is_forwarded
