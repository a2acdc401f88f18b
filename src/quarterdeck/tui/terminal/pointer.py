"""The mouse in the terminals pane: for the program if it has asked, else to scroll and select."""

from functools import partial
from typing import TYPE_CHECKING, Literal

from textual import events
from textual.geometry import Offset

from quarterdeck.model.terminal import WHEEL_DOWN, WHEEL_ROWS, WHEEL_UP, Modifier, Mouse
from quarterdeck.protocol.terminal_commands import SendMouse
from quarterdeck.tui.terminal.reader import Reader
from quarterdeck.tui.terminal.view import TerminalView

if TYPE_CHECKING:
    from quarterdeck.tui.terminal.pane import TerminalsPane

DOUBLE_CLICK_SECONDS = 0.4
_WHEELS: dict[type, int] = {events.MouseScrollUp: WHEEL_UP, events.MouseScrollDown: WHEEL_DOWN}
_ACTIONS: dict[type, Literal["release", "move"]] = {
    events.MouseUp: "release",
    events.MouseMove: "move",
}


class Pointer:
    def __init__(self, pane: "TerminalsPane") -> None:
        self._pane = pane
        self._held: TerminalView | None = None  # where a button went down
        self._reporting = self._dragged = False
        self._pressed_at, self._pressed_when = Offset(), 0.0

    def take(self, event: events.MouseEvent) -> bool:
        """Whether it was the pane's."""
        if isinstance(event, events.MouseDown):
            self._held = None
        view = self._held or self._pane.view_at(event.screen_offset)
        if not view or view.terminal is None:
            return False
        at = event.screen_offset - view.region.offset
        typing = self._pane.typing and view is self._pane.view
        wanted = typing and view.frame.wants_mouse and not (event.shift or view.reading)
        if wheel := _WHEELS.get(type(event)):
            if wanted or not (view.reading or view.frame.history or view.first_row):
                self._report(view, event, at, wheel)
            else:
                view.scroll_rows(-WHEEL_ROWS if wheel == WHEEL_UP else WHEEL_ROWS)
            return True
        if isinstance(event, events.MouseDown):
            self._held, self._reporting = view, wanted
        if self._reporting if self._held else wanted:
            if event.button or isinstance(event, events.MouseMove):
                self._report(view, event, at, event.button - 1 if event.button else None)
        elif self._held and event.button == 1:
            self._select(view, event, at)
        if isinstance(event, events.MouseUp):
            self._held = None
        return True

    def _report(
        self, view: TerminalView, event: events.MouseEvent, at: Offset, button: int | None
    ) -> None:
        x, y = (at + Offset(0, view.first_row)).clamp(view.frame.columns, view.frame.rows)
        modifiers = Modifier.ALT * event.meta | Modifier.CTRL * event.ctrl
        mouse = Mouse(_ACTIONS.get(type(event), "press"), button, x, y, modifiers)
        if view.terminal is not None:
            self._pane.client.send(SendMouse(view.terminal, mouse))

    def _select(self, view: TerminalView, event: events.MouseEvent, at: Offset) -> None:
        if isinstance(event, events.MouseDown):
            soon = event.time - self._pressed_when < DOUBLE_CLICK_SECONDS
            self._dragged = soon and at == self._pressed_at
            self._pressed_at, self._pressed_when = at, event.time
            self._pane.choose(view)
            if self._dragged:
                view.read(partial(_start, at))
                view.read(Reader.select_word)
        elif isinstance(event, events.MouseMove):
            if not self._dragged and at != self._pressed_at:
                self._dragged = True
                view.read(partial(_start, self._pressed_at))
            if self._dragged:  # past an edge, each move scrolls a row
                y = min(max(at.y, -1), view.size.height)
                view.read(lambda reader: reader.point(reader.top + y, at.x))
        elif self._dragged:
            self._pane.scrollback.copy()
        elif not view.reading:
            self._pane.start_typing()


def _start(at: Offset, reader: Reader) -> None:
    reader.drop_caret()
    reader.point(reader.top + at.y, at.x)
    reader.select()
