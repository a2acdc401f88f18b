"""Naming a terminal's tab."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.client import Client
from quarterdeck.tui.dialogs.base import Dialog
from quarterdeck.tui.dialogs.fields import Word


class RenameTerminal(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "rename", priority=True)]

    def __init__(self, client: Client, terminal: TerminalInfo) -> None:
        super().__init__(f"Rename terminal {terminal.id}")
        self._client, self._terminal = client, terminal
        self._label = Word(terminal.label, "With no name, the tab follows the program", id="label")
        self.offer(("enter", "rename"), ("esc", "close"))

    def parts(self) -> Iterator[Widget]:
        yield self._label

    def on_mount(self) -> None:
        self.set_focus(self._label)

    def action_rename(self) -> None:
        self.attempt(partial(self._rename, self._label.value.strip()))
        self.action_close()

    async def _rename(self, label: str) -> None:
        await self._client.call(commands.RenameTerminal(self._terminal.id, label))
