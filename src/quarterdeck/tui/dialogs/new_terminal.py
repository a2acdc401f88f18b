"""Opening a terminal on the shell, an agent, its login or any command, in any folder."""

import os
import shlex
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.terminal import UNCONFINED, Target, TerminalInfo
from quarterdeck.model.text import cells, padded
from quarterdeck.protocol.terminal_commands import ListTargets, OpenTerminal
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import Word
from quarterdeck.tui.hosts import tilde
from quarterdeck.tui.look import WARN, hint, list_row, short_path, text
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_SHELL = Target("", False, "Your login shell, or a command that you type", ())


class NewTerminal(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", priority=True),
        Binding("down", "choose(1)", priority=True),
        Binding("up", "choose(-1)", priority=True),
        Binding("ctrl+o", "board", priority=True),
        Binding("tab,shift+tab", "app.focus_next", priority=True),
    ]

    def __init__(self, deck: "Deck", opened: Callable[[TerminalInfo], None]) -> None:
        super().__init__("New terminal")
        self._deck, self._opened = deck, opened
        self._targets, self._chosen = [_SHELL], 0
        self._board, self._joins = Static(), False
        self._list = Passage(id="targets")
        self._command = Word("", "your login shell", id="command")
        self._folder = Word(short_path(deck.place.project), "the project", id="folder")
        self.offer(("enter", "open"), ("↑↓", "choose"), ("tab", "next field"), ("esc", "close"))

    def parts(self) -> Iterator[Widget]:
        self._show_choice()
        yield self._list
        yield Grid(
            *(Static("Command", classes="label"), self._command),
            *(Static("Folder", classes="label"), self._folder),
        )
        self._show_board()
        yield self._board
        yield Static(text(f"It runs as you, {UNCONFINED}.", WARN))

    def on_mount(self) -> None:
        self.set_focus(self._command)
        in_background(self, self._list_targets)

    def action_choose(self, by: int) -> None:
        self._chosen = (self._chosen + by) % len(self._targets)
        self._command.value = shlex.join(self._targets[self._chosen].argv)
        self._command.action_end()
        self._show_choice()

    def action_board(self) -> None:
        self._joins = not self._joins
        self._show_board()

    def action_open(self) -> None:
        self.attempt(self._open)

    async def _open(self) -> None:
        try:
            argv = tuple(map(tilde.expand, shlex.split(self._command.value)))
        except ValueError as error:
            raise Refused("bad_command", f"The command cannot be read: {error}.") from None
        typed = tilde.expand(self._folder.value.strip())
        folder = os.path.normpath(os.path.join(self._deck.place.project, typed))
        size = self._deck.terminals.view.room or (80, 24)
        order = OpenTerminal(folder, argv, *size, board=self._joins)
        opened = await self._deck.mirror.client.call(order)
        if self.is_current:
            await self.dismiss()
            self._opened(opened)

    async def _list_targets(self) -> None:
        try:
            self._targets += await self._deck.mirror.client.call(ListTargets())
        except QuarterdeckError as error:
            self.refuse(error.message)
        self._show_choice()
        self._list.refit()

    def _show_board(self) -> None:
        box = "[x]" if self._joins else "[ ]"
        self._board.update(hint("ctrl+o", f"{box} The agent joins the project's board"))

    def _show_choice(self) -> None:
        width = max(cells(target.label) for target in self._targets) + 1
        self._list.update(
            [
                Line(list_row(text(padded(target.label, width)), here), wraps=False)
                for index, target in enumerate(self._targets)
                for here in [index == self._chosen]
            ]
        )
