"""A peer's place on a board: who it is, what it has read, and how fast it may write."""

import os
import time
from collections import deque
from collections.abc import Awaitable

from msgspec.structs import replace

from quarterdeck.engine.board import pages
from quarterdeck.engine.board.board import Board
from quarterdeck.engine.board.boards import Boards
from quarterdeck.model.board import Entry, Letter, Peer
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import count, one_line
from quarterdeck.system.environment import Environment

WRITES_A_MINUTE = 60
MAX_PATH = 400


class Seat:
    def __init__(
        self, boards: Boards, board: Board, peer: Peer, top: str, cwd: str, env: Environment
    ) -> None:
        """`top` is that of its checkout, and `cwd` where it works."""
        self.boards, self.board, self.peer, self.env = boards, board, peer, env
        self._top, self._cwd = top, cwd
        self._taken: dict[int, int] = {}  # the characters of each message that this turn has had
        self._writes: deque[float] = deque(maxlen=WRITES_A_MINUTE)

    @property
    def name(self) -> str:
        return self.peer.name

    @property
    def package(self) -> str:
        return self.name.partition("/")[2]

    def require_present(self) -> None:
        """By identity: the package's next attempt has the same name."""
        if self.board.peers.get(self.name) is not self.peer:
            raise Refused("ended", "Your place on the board has ended.")

    def write(self, *entries: Entry) -> Awaitable[None]:
        """Every change that a peer asks for goes through here."""
        self.require_present()
        if trouble := self.board.state.database.trouble:
            raise Refused("cannot_save", f"Nothing can be saved: {trouble}.")
        now = time.monotonic()
        if len(self._writes) == WRITES_A_MINUTE and now - self._writes[0] < 60:
            raise Refused("too_fast", f"A peer may write {WRITES_A_MINUTE} times a minute.")
        self._writes.append(now)
        return self.board.save(*entries)

    def path(self, given: str) -> str:
        """As every worktree would name it."""
        shown = repr(one_line(given))
        if not 0 < len(given) <= MAX_PATH or not given.isprintable() or "*" in given:
            rule = f"Name a file or a folder, with no wildcard, in {MAX_PATH} characters at most"
            raise Refused("bad_path", f"{shown} cannot be locked. {rule}.")
        path = os.path.relpath(os.path.join(self._cwd, given), self._top)
        if path.split(os.sep)[0] == os.pardir:
            raise Refused("bad_path", f"{shown} is outside your checkout.")
        return path

    def mail_notice(self) -> str:
        if not (waiting := self._waiting()):
            return ""
        return f"Mail waits on the board: {count(len(waiting), 'message')}. Call `inbox`."

    def read_mail(self) -> str:
        shown, room = [], pages.ROOM
        for letter in self._waiting():
            start = self._taken.get(letter.id, 0)
            lead = f"{pages.heading(letter)} to {letter.to}{', continued' * bool(start)}:"
            room -= pages.weight(lead) + 2
            if end := max(room, 0) and pages.fitting(letter.text[start:], room):
                shown.append(f"{lead}\n{(piece := pages.quoted(letter.text[start : start + end]))}")
                self._taken[letter.id] = start + end
                room -= pages.weight(piece)
            if start + end < len(letter.text):
                shown.append(f"[Cut at the limit of {pages.MAX_OUTPUT:,}. The rest is unread.]")
                break
        return "\n".join(shown) or "No unread messages."

    def acknowledge(self) -> None:
        """What it was given whole has reached the agent."""
        whole = [m for m in self.board.unread(self.name) if self._has_all(m)]
        if whole:
            self.board.save(
                *(replace(m, unread=tuple(n for n in m.unread if n != self.name)) for m in whole)
            )

    def turn_ended(self, completed: bool) -> None:
        """After a turn that broke off, nobody knows what the model saw, so all is unread again."""
        if completed:
            self.acknowledge()
        self._taken.clear()

    def _waiting(self) -> list[Letter]:
        return [letter for letter in self.board.unread(self.name) if not self._has_all(letter)]

    def _has_all(self, letter: Letter) -> bool:
        return self._taken.get(letter.id) == len(letter.text)
