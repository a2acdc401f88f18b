"""The application: it composes the screen, and hands each key on in the order it was typed."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, cast

from textual import events
from textual.app import App
from textual.driver import Driver

from quarterdeck.model.text import plain
from quarterdeck.tui.deck import Deck
from quarterdeck.tui.look import THEME, stylesheet
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.dialogs.base import Dialog

CATCH_UP_SECONDS = 1


class QuarterdeckApp(App[Literal["demo"]], inherit_bindings=False):
    TITLE = "Quarterdeck"
    ENABLE_COMMAND_PALETTE = False  # ours is fed by the action table

    def __init__(self, mirror: Mirror, place: Place, driver: type[Driver] | None = None) -> None:
        super().__init__(driver, css_path=[stylesheet("deck"), stylesheet("terminal")])
        self.register_theme(THEME)
        # Assigning `theme` would parse every stylesheet a second time before the first frame.
        self.set_reactive(App.theme, THEME.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        self._mirror, self._place = mirror, place

    def get_default_screen(self) -> Deck:
        self.deck = Deck(self._mirror, self._place)
        return self.deck

    def on_load(self) -> None:
        """The daemon is asked while the stylesheets are parsed, and is not waited for."""
        in_background(self, self._mirror.follow)

    async def on_event(self, event: events.Event) -> None:
        """Textual runs a binding after later keys have already gone to the focused widget.

        Typed ahead, the text after `n` would then be taken as commands. So a key's effect,
        such as opening a dialog, is complete here before the next key is looked at.
        """
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
        elif self.screen is self.deck:
            if not self.deck.terminals.wants(event) and not await self.deck.take(event):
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
