"""Which terminals take their size from this screen: those in which it was the last to type."""

from textual.geometry import Size

from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.terminal_commands import ResizeTerminal


class Sizes:
    def __init__(self, client: Client) -> None:
        self.ours: set[int] = set()
        self._client = client
        self._asked: dict[int, Size] = {}
        self._seen: dict[int, Size] = {}

    def learn(self, terminal: TerminalInfo) -> None:
        size = Size(terminal.columns, terminal.rows)
        if self._seen.setdefault(terminal.id, size) != size:
            self._seen[terminal.id] = size
            if size == self._asked.get(terminal.id):
                self.ours.add(terminal.id)
            else:
                self.ours.discard(terminal.id)

    def settled(self, terminal: int) -> bool:
        return terminal in self.ours and terminal in self._asked

    def claim(self, terminal: int, room: Size | None) -> None:
        if terminal not in self.ours:
            self.ours.add(terminal)
            self._asked.pop(terminal, None)
        if room and room != self._asked.get(terminal):
            self._asked[terminal] = room
            self._client.send(ResizeTerminal(terminal, *room))
