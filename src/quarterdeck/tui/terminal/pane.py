"""The terminals pane: its tabs, its one or two views, and who has the keyboard."""

from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial

from textual import events
from textual.app import ComposeResult
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.widget import Widget

from quarterdeck.model.chord import Chord
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.terminal import MAX_INPUT_BYTES, TerminalInfo
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.commands import Call
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.tui.look import text
from quarterdeck.tui.terminal import captions
from quarterdeck.tui.terminal.driver import show_cursor
from quarterdeck.tui.terminal.keyboard import key_of
from quarterdeck.tui.terminal.pointer import Pointer
from quarterdeck.tui.terminal.scrollback import Scrollback
from quarterdeck.tui.terminal.sizes import Sizes
from quarterdeck.tui.terminal.view import TerminalView
from quarterdeck.tui.work import in_background

_Input = Callable[[int], Call[None]]  # given a terminal's id
Opener = Callable[[Size], Call[TerminalInfo]]


class _Divider(Widget):
    def render(self) -> str:
        return ""


class TerminalsPane(Widget, can_focus=True):
    class Changed(Message):
        """What can be done here may have changed."""

    class HandedBack(Message):
        """The operator has left the interface of a task's agent."""

        def __init__(self, task: int) -> None:
            super().__init__()
            self.task = task

    def __init__(self, client: Client, config_file: str, id: str | None = None) -> None:
        super().__init__(id=id)
        self.client = client
        self.chord = Chord()
        self.terminals: dict[int, TerminalInfo] = {}
        self.view = TerminalView(client)  # the current one
        self.views = [self.view]
        self.typing = False
        self.scrollback: Scrollback = Scrollback(self)
        self._config_file = config_file
        self._sizes, self._pointer = Sizes(client), Pointer(self)
        self._typed_ahead: list[_Input] | None = None  # a list while a terminal is being opened
        self._told_focus: int | None = None
        self.border_title = text(captions.name())

    @property
    def current(self) -> TerminalInfo | None:
        return self.terminals.get(self.view.terminal or 0)

    @property
    def split(self) -> bool:
        return len(self.views) > 1

    def compose(self) -> ComposeResult:
        yield self.view

    def on_mount(self) -> None:
        self.reconnect()
        self.watch(self.app, "app_focus", self._update, init=False)

    def reconnect(self) -> None:
        in_background(self, self._watch_list, "watch")

    def open(self, opener: Opener) -> Callable[[], Awaitable[None]]:
        """Takes the keyboard at once, and keeps what is typed until the work returned is done."""
        typed_ahead = self._typed_ahead = []
        self._set_typing(True)

        async def work() -> None:
            try:
                opened = await self.client.call(opener(self.view.room or Size(80, 24)))
            except BaseException:
                self._typed_ahead = None
                self._set_typing(False)
                self._take([*self.terminals.values()])
                raise
            self._typed_ahead = None
            self._show_new(opened)
            for command in typed_ahead:
                self._send(command)

        return work

    def adopt(self, opened: TerminalInfo) -> None:
        if self.is_attached:  # the screen may have closed while it was being opened
            self._show_new(opened)
            self.start_typing()

    async def close(self, terminal: TerminalInfo) -> None:
        await self.client.call(commands.CloseTerminal(terminal.id))
        self._take([each for each in self.terminals.values() if each.id != terminal.id])
        if terminal.running:
            self._hand_back(terminal)

    def start_typing(self) -> None:
        if self.current and self.current.running:
            if self.view.reading:
                self.view.go_live()
            self._sizes.claim(self.current.id, None)
            self._set_typing(True)

    def send_chord(self) -> None:
        self.start_typing()
        self._send(partial(commands.SendKey, key=self.chord.key))

    def next_terminal(self, step: int) -> None:
        if self.current:
            ids = list(self.terminals)
            self._select(ids[(ids.index(self.current.id) + step) % len(ids)])

    async def add_view(self) -> bool:
        """Whether there was another terminal to show in it."""
        others = [each for each in self.terminals if each != self.view.terminal]
        later = [each for each in others if each > (self.view.terminal or 0)]
        view = TerminalView(self.client)
        if others and not later:  # the sides keep the order of the tabs
            self.views.insert(0, view)
            await self.mount(view, _Divider(), before=0)
        else:
            self.views.append(view)
            await self.mount(_Divider(), view)
        self.view = view
        view.show(later[0] if later else max(others, default=None))
        for each in self.views:
            if each.terminal is not None:
                self._sizes.claim(each.terminal, None)
        return bool(others)

    def drop_view(self, keep: TerminalView) -> None:
        self.view, self.views = keep, [keep]
        self.remove_children([child for child in self.children if child is not keep])
        self._update()

    def view_at(self, place: Offset) -> TerminalView | None:
        return next((view for view in self.views if view.region.contains_point(place)), None)

    def choose(self, view: TerminalView) -> None:
        if view is not self.view:
            self._set_typing(False)
            if self.view.selecting:
                self.view.go_live()
            self.view = view
        self.screen.set_focus(self)
        self._update()

    def move(self, rows: int) -> None:
        self.scrollback.move(rows)

    def wants(self, event: events.Event) -> bool:
        """Offered every event before the app's bindings. True when it has been dealt with."""
        if isinstance(event, events.MouseEvent):
            return self._pointer.take(event)
        if not isinstance(event, events.Key | events.Paste):
            return False
        if (query := self.view.query_typed) is not None:
            self.scrollback.edit_search(query, event)
        elif not self.typing:
            return False
        elif isinstance(event, events.Paste):
            self._paste(event.text)
        elif (key := key_of(event)) == self.chord.key:
            self._set_typing(False)
        else:
            self._send(partial(commands.SendKey, key=key))
        return True

    def stop_typing(self) -> None:
        self._set_typing(False)

    def on_blur(self) -> None:
        # Switching to another window blurs too, and the operator comes back expecting to type.
        if self.app.app_focus and self.screen.focused is not self:
            self._set_typing(False)
            if self.view.selecting:
                self.view.go_live()

    def on_resize(self) -> None:
        for view in self.views:
            view.fit()
        self._update()

    def on_terminal_view_changed(self) -> None:
        self._update()

    def _paste(self, pasted: str) -> None:
        if len(pasted.encode()) < MAX_INPUT_BYTES:
            self._send(partial(commands.SendPaste, text=pasted))
        else:
            limit = MAX_INPUT_BYTES >> 20
            self.notify(f"Nothing was pasted: the limit is {limit} MiB.", severity="error")

    def _send(self, command: _Input) -> None:
        view = self.view
        if self._typed_ahead is not None:
            self._typed_ahead.append(command)
        elif view.terminal is not None:
            if view.reading:
                view.go_live()
            if not self._sizes.settled(view.terminal):
                self._sizes.claim(view.terminal, view.room)
            self.client.send(command(view.terminal))

    async def _watch_list(self) -> None:
        try:
            async with aclosing(self.client.stream(commands.WatchTerminals())) as lists:
                terminals = await anext(lists)
                if self.terminals and self._typed_ahead is None and not self.typing:
                    self._sizes = Sizes(self.client)  # the same ids may be another daemon's
                self._take(terminals)
                for view in self.views:
                    view.show(view.terminal)
                async for terminals in lists:
                    self._take(terminals)
        except QuarterdeckError:
            self._set_typing(False)

    def _take(self, terminals: list[TerminalInfo]) -> None:
        far = isinstance(self.client.home, RemoteHome)  # its process ids are not ours
        self.terminals = {t.id: t for t in terminals if far or not t.holds_this_process}
        for terminal in terminals:
            self._sizes.learn(terminal)
        if self._typed_ahead is None:
            if self.typing and not (self.current and self.current.running):
                self._set_typing(False)  # keys meant for one program never go to its neighbour
                self._hand_back(self.current)
            there = [view for view in self.views if view.terminal in self.terminals]
            if self.split and len(there) < 2:
                self.drop_view(there[0] if there else self.view)
        if (shown := self.view.terminal) not in self.terminals and not self.split:
            earlier = [each for each in self.terminals if shown is None or each < shown]
            self._select(earlier[-1] if earlier else min(self.terminals, default=None))
        self._update()

    def _show_new(self, opened: TerminalInfo) -> None:
        self.terminals.setdefault(opened.id, opened)
        self._sizes.claim(opened.id, None)
        self._select(opened.id)
        self._take([*self.terminals.values()])  # it may have ended already

    def _hand_back(self, terminal: TerminalInfo | None) -> None:
        if terminal and terminal.taken_over and terminal.task:
            self.post_message(self.HandedBack(terminal.task))

    def _select(self, terminal: int | None) -> None:
        if beside := [view for view in self.views if terminal and view.terminal == terminal]:
            self.view = beside[0]
        else:
            self.view.show(terminal)
        self._update()

    def _set_typing(self, typing: bool) -> None:
        if typing != self.typing:
            self.typing = typing
            if typing:
                self._read_chord()
                self.screen.set_focus(self)
            self.set_class(typing, "-typing")
            self._update()

    def _read_chord(self) -> None:
        from quarterdeck.config.load import read
        from quarterdeck.config.settings import Settings

        try:
            settings = read(self._config_file, Settings).needing("terminal.escape_key")
            self.chord = Chord.parse(settings.terminal.escape_key)
        except Refused as refused:
            message = f"{refused.message} Until then {self.chord.label} leaves a terminal."
            self.notify(message, severity="error", markup=False)

    def _update(self) -> None:
        """Bring the cursor, the programs and the borders into line with the pane's state."""
        if not self.is_attached:
            return
        opened = self._typed_ahead is None
        for view in self.views:
            view.give_cursor(self.typing and opened and view is self.view)
        if not self.typing:
            show_cursor(self.app, None)
        self._tell_focus(
            self.view.terminal if self.typing and opened and self.app.app_focus else None
        )
        self.call_after_refresh(self._fit_programs)
        self._update_borders()
        self.post_message(self.Changed())

    def _tell_focus(self, terminal: int | None) -> None:
        if terminal != self._told_focus:
            for each, focused in ((self._told_focus, False), (terminal, True)):
                if each is not None:
                    self.client.send(commands.SendFocus(each, focused))
            self._told_focus = terminal

    def _fit_programs(self) -> None:
        """Only while the pane is in use: when it shrinks behind another, its programs do not."""
        if self.typing or self.screen.focused is self:
            for view in self.views:
                terminal = self.terminals.get(view.terminal or 0)
                if terminal and (terminal.id in self._sizes.ours or not terminal.running):
                    self._sizes.claim(terminal.id, view.room)

    def _update_borders(self) -> None:
        current, width = self.current, self.outer_size.width
        shown = [view.terminal for view in self.views]
        title = captions.title([*self.terminals.values()], current, shown, self.typing, width)
        leave = self.chord.label if self.typing else None
        subtitle = captions.subtitle(current, self.view, leave, width)
        self.set_class(self.view.selecting, "-selecting")
        # Textual's setters would repaint the whole pane for each turn of a spinner in a title.
        if title != self._border_title:
            self._border_title = title
            self.refresh(Region(-1, -1, width, 1))
        if (subtitle or None) != self._border_subtitle:
            self._border_subtitle = subtitle or None
            self.refresh(Region(-1, self.size.height, width, 1))
