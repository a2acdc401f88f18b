"""The terminals pane: its tabs, and who has the keyboard."""

from collections.abc import Callable
from contextlib import aclosing
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.terminal import MAX_INPUT_BYTES, TerminalInfo
from quarterdeck.model.text import one_line
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.commands import Call
from quarterdeck.protocol.terminal_commands import (
    CloseTerminal,
    OpenTerminal,
    SendKey,
    SendPaste,
    WatchTerminals,
)
from quarterdeck.tui.terminal.keyboard import key_of
from quarterdeck.tui.terminal.view import TerminalView
from quarterdeck.tui.work import in_background

TITLE = "3 Terminals"
LEAVE_KEY, LEAVE_LABEL = "ctrl+right_square_bracket", "ctrl+]"
WHEEL_ROWS = 3

_Input = Callable[[int], Call[None]]  # given a terminal's id


class TerminalsPane(Widget, can_focus=True):
    class Changed(Message):
        """`count`, `current_running` or `typing` has changed."""

    def __init__(self, client: Client, id: str | None = None) -> None:
        super().__init__(id=id)
        self._client = client
        self._view = TerminalView(client)
        self._terminals: dict[int, TerminalInfo] = {}
        self._typing = False
        self._typed_ahead: list[_Input] | None = None  # a list while a shell is being opened
        self._announced = (0, False, False)
        self.border_title = TITLE

    @property
    def count(self) -> int:
        return len(self._terminals)

    @property
    def current_running(self) -> bool:
        return self._current is not None and self._current.running

    @property
    def typing(self) -> bool:
        return self._typing

    @property
    def _current(self) -> TerminalInfo | None:
        return self._terminals.get(self._view.terminal or 0)

    def compose(self) -> ComposeResult:
        yield self._view

    def on_mount(self) -> None:
        self.reconnect()

    def reconnect(self) -> None:
        in_background(self, self._watch_list, "watch")

    async def open_shell(self, cwd: str) -> None:
        """Raises what the daemon refuses. Keys pressed meanwhile are kept for the shell."""
        typed_ahead = self._typed_ahead = []
        self._set_typing(True)
        try:
            opened = await self._client.call(OpenTerminal(cwd, (), *(self._view.room or (80, 24))))
        except BaseException:
            self._set_typing(False)
            raise
        finally:
            self._typed_ahead = None
        self._terminals.setdefault(opened.id, opened)
        self._select(opened.id)
        for command in typed_ahead:
            self._send(command)

    async def close_current(self) -> None:
        if self._current:
            closed = await self._client.call(CloseTerminal(self._current.id))
            self._take([each for each in self._terminals.values() if each.id != closed.id])

    def start_typing(self) -> None:
        if self.current_running:
            self._view.prepare_for_input()
            self._set_typing(True)

    def next_terminal(self, step: int) -> None:
        if self._current:
            ids = list(self._terminals)
            self._select(ids[(ids.index(self._current.id) + step) % len(ids)])

    def wants(self, event: events.Event) -> bool:
        """Offered every event before the app's bindings. True when it has been dealt with."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            return False
        if not self.is_attached or self.screen is not self.app.screen:
            self._set_typing(False)
            return False
        if isinstance(event, events.Paste):
            if self._typing:
                self._paste(event.text)
            return self._typing
        if self._typing:
            self._type(event)
            return True
        return self.screen.focused is self and self._browse(event.key)

    def on_blur(self) -> None:
        # Switching to another window blurs too, and the operator comes back expecting to type.
        if self.app.app_focus and self.screen.focused is not self:
            self._set_typing(False)

    def on_click(self) -> None:
        self.start_typing()

    def on_resize(self) -> None:
        self._view.fit()
        self._update_border()

    def on_mouse_scroll_up(self) -> None:
        self._view.scroll_back(WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self._view.scroll_back(-WHEEL_ROWS)

    def on_terminal_view_scrolled(self) -> None:
        self._update_border()

    def _type(self, event: events.Key) -> None:
        if event.key == LEAVE_KEY:
            self._set_typing(False)
        elif event.key in ("shift+pageup", "shift+pagedown"):
            self._browse(event.key.removeprefix("shift+"))
        else:
            self._send(partial(SendKey, key=key_of(event)))

    def _browse(self, key: str) -> bool:
        if key == "enter" and self.current_running:
            self.start_typing()
            return True
        page, everything = max(self._view.size.height - 1, 1), 1 << 30
        moves = {"up": 1, "k": 1, "pageup": page, "home": everything}
        moves |= {"down": -1, "j": -1, "pagedown": -page, "end": -everything}
        if key in moves:
            self._view.scroll_back(moves[key])
        return key in moves

    def _paste(self, text: str) -> None:
        if len(text.encode()) < MAX_INPUT_BYTES:
            self._send(partial(SendPaste, text=text))
        else:
            limit = MAX_INPUT_BYTES >> 20
            self.notify(f"Nothing was pasted: the limit is {limit} MiB.", severity="error")

    def _send(self, command: _Input) -> None:
        if self._typed_ahead is not None:
            self._typed_ahead.append(command)
        elif self._current:
            self._view.prepare_for_input()
            self._client.send(command(self._current.id))

    async def _watch_list(self) -> None:
        try:
            async with aclosing(self._client.stream(WatchTerminals())) as lists:
                # The same id may be another daemon's terminal, so the first list always selects.
                self._take(await anext(lists), afresh=True)
                async for terminals in lists:
                    self._take(terminals)
        except QuarterdeckError:
            self._set_typing(False)

    def _take(self, terminals: list[TerminalInfo], afresh: bool = False) -> None:
        shown = self._view.terminal
        self._terminals = {terminal.id: terminal for terminal in terminals}
        if not self.current_running and self._typed_ahead is None:
            self._set_typing(False)  # keys meant for one program never go to its neighbour
        if shown not in self._terminals:
            earlier = [each for each in self._terminals if shown is None or each < shown]
            self._select(earlier[-1] if earlier else min(self._terminals, default=None))
        elif afresh:
            self._select(shown)
        self._update_border()

    def _select(self, terminal: int | None) -> None:
        self._view.show(terminal)
        self._update_border()

    def _set_typing(self, typing: bool) -> None:
        if typing != self._typing:
            self._typing = typing
            if typing:
                self.screen.set_focus(self)
            self.set_class(typing, "-typing")
            self._view.give_cursor(typing)
            self._update_border()

    def _update_border(self) -> None:
        self.border_title = Content("  ".join([TITLE, self._tabs()]).rstrip())
        self.border_subtitle = Content(self._hint())
        state = (self.count, self.current_running, self._typing)
        if state != self._announced:
            self._announced = state
            self.post_message(self.Changed())

    def _tabs(self) -> str:
        """Every tab where they fit; else the current one and its place."""
        if not (current := self._current):
            return ""
        tabs = {each.id: _label(each) for each in self._terminals.values()}
        tabs[current.id] = f"[{tabs[current.id]}]"
        every = " ".join(tabs.values())
        if len(TITLE) + len(every) + 8 <= self.outer_size.width:
            return every
        return f"{tabs[current.id]} {list(tabs).index(current.id) + 1}/{len(tabs)}"

    def _hint(self) -> str:
        hints = [f"{self._view.rows_back} rows back"] if self._view.rows_back else []
        if self._typing:
            hints.append(f"{LEAVE_LABEL} leaves")
        elif self._current:
            hints.append("enter types" if self._current.running else self._current.state)
        return " · ".join(hints)


def _label(terminal: TerminalInfo) -> str:
    label = f"{terminal.id}:{one_line(terminal.name, 16)}"
    return label if terminal.running else f"{label} ({terminal.state})"
