"""The application: it composes the screen, and hands each key on in the order it was typed."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Literal, cast

from rich.color import ColorSystem
from textual import events
from textual.app import App
from textual.driver import Driver
from textual.message import Message
from textual.widget import Widget

from quarterdeck.model.text import count, plain
from quarterdeck.tui.canvas import Canvas
from quarterdeck.tui.check_up import check_up
from quarterdeck.tui.deck import Deck
from quarterdeck.tui.hosts import tilde
from quarterdeck.tui.hosts.lookout import Move
from quarterdeck.tui.look import stylesheet
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.preferences import Preferences
from quarterdeck.tui.terminal.driver import capture_mouse
from quarterdeck.tui.themes import THEMES, filters_for
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.dialogs.base import Dialog

CATCH_UP_SECONDS = 1


class QuarterdeckApp(App[Literal["demo"] | Move], inherit_bindings=False):
    TITLE = "Quarterdeck"
    ENABLE_COMMAND_PALETTE = False  # ours is fed by the action table
    _inputs_waiting = 0
    to_inbox = False  # the user came from another host for what waits here
    checks_up = False  # while there is no task, the doctor is asked unbidden
    problem = ""  # why they are not on the host that they chose

    def __init__(
        self,
        mirror: Mirror,
        place: Place,
        driver: type[Driver] | None = None,
        preferences: Preferences | None = None,
    ) -> None:
        super().__init__(driver, css_path=[stylesheet("deck"), stylesheet("terminal")])
        self._preferences = preferences or Preferences()
        self._preferences.changed = self._preferences_changed
        self._told_problems: list[str] = []
        for theme in THEMES.values():
            self.register_theme(theme)
        # Assigning `theme` would parse every stylesheet a second time before the first frame.
        self.set_reactive(App.theme, THEMES[self._preferences.look.colours].name)
        self._choose_filters()
        # Rich knows few terminals by name. Where there are fewer than 256, a filter sees to it.
        if self.console._color_system is not ColorSystem.TRUECOLOR:
            self.console._color_system = ColorSystem.EIGHT_BIT
        self.stylesheet.set_variables(self.get_css_variables())
        self.animation_level = "none"
        self._mirror, self._place = mirror, place
        tilde.belongs_to(mirror.home)

    def get_default_screen(self) -> Deck:
        self.deck = Deck(self._mirror, self._place, self._preferences)
        return self.deck

    def on_load(self) -> None:
        """The daemon is asked while the stylesheets are parsed, and is not waited for."""
        in_background(self, self._mirror.follow)

    def on_ready(self) -> None:
        in_background(self, self._mirror.lookout.start)
        self._tell_of_keys()
        if self.problem:
            self.deck.say(self.problem, problem=True)
        self._mirror.listen(self._arrive)
        self._arrive()

    def on_unmount(self) -> None:
        self._mirror.lookout.close()

    def _choose_filters(self) -> None:
        """In place of Textual's own for NO_COLOR, which draws in greys."""
        look = self._preferences.look
        self.no_color = look.colours == "none"
        self._filters[1:] = filters_for(look)
        self._refresh_truecolor_filter(self.ansi_theme)

    def _preferences_changed(self) -> None:
        look = self._preferences.look
        self.theme = THEMES[look.colours].name
        self._choose_filters()
        capture_mouse(self, look.mouse)
        self.call_next(self._repaint)
        self.call_later(self._tell_of_keys)

    def _repaint(self) -> None:
        for screen in self.screen_stack:
            for widget in screen.walk_children(Widget, with_self=True):
                widget.notify_style_update()
                widget.refresh()
                if isinstance(widget, Canvas):
                    widget.redraw()
        self._mirror.tell_listeners(True)  # hints name keys

    def _tell_of_keys(self) -> None:
        before, self._told_problems = self._told_problems, self._preferences.problems
        if self._told_problems and self._told_problems != before:
            first, *rest = self._told_problems
            more = f" `qd keys` names {count(len(rest), 'other mistake')}." if rest else ""
            self.deck.say(first + more, problem=True)

    def _arrive(self) -> None:
        if self.checks_up and self._mirror.live:
            self.checks_up = False
            if not self._mirror.tasks:
                in_background(self, partial(check_up, self._mirror, self._place.project))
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
        if isinstance(event, events.Key):
            self._preferences.follow()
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
