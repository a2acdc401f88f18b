"""One project's board: its working copy, and the rules for changing it."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Iterable, Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from quarterdeck.engine.state import State
from quarterdeck.model.board import OPERATOR, BoardView, Entry, Item, Letter, Lock, Peer
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import plain
from quarterdeck.store.rows import Receipt
from quarterdeck.system.scrub import scrub

E = TypeVar("E", bound=Entry)

MAX_TEXT = 32_000
MAX_LOCKS = 100  # for each peer
MAX_ITEMS = 200  # that are not closed
MAX_UNREAD = 100  # for each receiver
MAX_EXCHANGE = 20
UNREAD_SECONDS = 7 * 86400
RECENT = 300
PREVIEW = 2_000


def clean(text: str, what: str, limit: int = MAX_TEXT, required: bool = True) -> str:
    if len(text) > limit:
        raise Refused("bad_text", f"The {what} has {len(text):,} characters; {limit:,} at most.")
    text = scrub(plain(text)).strip()
    if required and not text:
        raise Refused("bad_text", f"The {what} is empty.")
    return text


class Board:
    """Holds what is active, and the recent rest. Nothing here awaits between check and change."""

    def __init__(
        self, state: State, project: str, ids: Iterator[int], entries: Iterable[Entry]
    ) -> None:
        self.state, self.project, self._ids = state, project, ids
        self.entries = {entry.id: entry for entry in entries}
        self.peers: dict[str, Peer] = {}
        self._sent: dict[str, dict[str, int]] = {}  # since the operator last wrote to that peer
        self.changed = asyncio.Event()  # set and replaced at each change
        self._sweep()  # whoever held anything ended with the last daemon

    def all(self, kind: type[E]) -> list[E]:
        return [entry for entry in self.entries.values() if isinstance(entry, kind)]

    def stamp(self, author: str) -> tuple[int, str, float, str]:
        """The first fields of a new entry."""
        return next(self._ids), self.project, time.time(), author

    def save(self, *entries: Entry, command: str = "") -> Awaitable[None]:
        """With the id of the operator's command, the first entry is its result."""
        for entry in entries:
            if isinstance(entry, Letter) and entry.id not in self.entries:
                self._count(entry)
        self.entries |= {entry.id: entry for entry in entries}
        over = [entry for entry in self.entries.values() if not entry.active]
        for entry in (*over[:-RECENT], *(each for each in over if isinstance(each, Lock))):
            self.entries.pop(entry.id, None)
        self._announce()
        return self.state.save(*entries, *([Receipt(command, entries[0])] if command else ()))

    def join(self, peer: Peer) -> None:
        self.peers[peer.name], self._sent[peer.name] = peer, Counter()
        self._announce()

    def leave(self, peer: Peer) -> None:
        del self.peers[peer.name], self._sent[peer.name]
        self._sweep()
        self._announce()

    async def find(self, entry_id: int) -> Entry:
        entry = self.entries.get(entry_id) or await self.state.database.board_entry(entry_id)
        if not entry or entry.project != self.project:
            raise Refused("unknown_entry", f"There is no entry {entry_id} on this board.")
        return entry

    def active(self, kind: type[E], entry_id: int, what: str) -> E:
        entry = self.entries.get(entry_id)
        if not isinstance(entry, kind) or not entry.active:
            raise Refused("unknown_entry", f"There is no {what} {entry_id} on this board.")
        return entry

    def unread(self, name: str) -> list[Letter]:
        return [letter for letter in self.all(Letter) if letter.active and name in letter.unread]

    def letter(self, author: str, to: str, receivers: Sequence[str], text: str) -> Letter:
        text = clean(text, "message")
        for name in receivers:
            waiting = [each for each in self.unread(name) if each.author != OPERATOR]
            if len(self.unread(name) if author == OPERATOR else waiting) >= MAX_UNREAD:
                raise Refused("inbox_full", f"{name} has {MAX_UNREAD} unread messages already.")
        if author != OPERATOR and self._sent.get(author, {}).get(to, 0) >= MAX_EXCHANGE:
            raise Refused(
                "reply_loop",
                f"You have sent {MAX_EXCHANGE} messages to {to} since the operator last wrote to "
                "you, which is the limit. Go on with your work.",
            )
        return Letter(*self.stamp(author), text, to, tuple(receivers))

    def items(self, author: str, texts: Sequence[str]) -> list[Item]:
        if sum(item.active for item in self.all(Item)) + len(texts) > MAX_ITEMS:
            raise Refused("too_many", f"A board holds {MAX_ITEMS} items that are not closed.")
        return [Item(*self.stamp(author), clean(text, "item")) for text in texts]

    def locks(self, author: str, paths: Sequence[str], why: str) -> list[Lock]:
        """Those of the paths that are new to it: all, or none if another's lock overlaps one."""
        why, held = clean(why, "reason", 500, required=False), self.all(Lock)
        others = (lock for lock in held if lock.author != author)
        if in_the_way := [lock for lock in others if any(map(lock.overlaps, paths))]:
            named = "; ".join(f"{lock.author} holds {lock.path!r}" for lock in in_the_way[:10])
            raise Refused("locked", f"Nothing was locked: {named}. Work elsewhere, or tell them.")
        own = {lock.path for lock in held if lock.author == author}
        if len({*own, *paths}) > MAX_LOCKS:
            raise Refused("too_many", f"A peer holds {MAX_LOCKS} locks at most. Lock a folder.")
        new = (path for path in dict.fromkeys(paths) if path not in own)
        return [Lock(*self.stamp(author), why, path) for path in new]

    def view(self) -> BoardView:
        first: list[Entry] = [*self.all(Lock), *(item for item in self.all(Item) if item.active)]
        ahead = {entry.id for entry in first}
        rest = [entry for entry in reversed(self.entries.values()) if entry.id not in ahead]
        entries = [*first, *rest[:RECENT]]
        return BoardView(
            self.project,
            tuple(self.peers.values()),
            tuple(replace(entry, text=entry.text[:PREVIEW]) for entry in entries),
            tuple(entry.id for entry in entries if len(entry.text) > PREVIEW),
        )

    def _count(self, letter: Letter) -> None:
        """By sender and address, so no loop escapes by not calling itself a reply."""
        if letter.author != OPERATOR:
            self._sent[letter.author][letter.to] += 1
            return
        for name in self._sent.keys() & letter.unread:
            self._sent[name].clear()

    def _sweep(self) -> None:
        """Free what the absent hold, and give up on mail that nobody came for."""
        locks = (lock for lock in self.all(Lock) if lock.author not in self.peers)
        claimed = (item for item in self.all(Item) if item.state == "claimed")
        stale = (m for m in self.all(Letter) if m.active and m.at < time.time() - UNREAD_SECONDS)
        freed: list[Entry] = [
            *(replace(letter, expired=True) for letter in stale),
            *(replace(lock, released=True) for lock in locks),
            *(replace(i, state="open", holder=None) for i in claimed if i.holder not in self.peers),
        ]
        if freed:
            self.save(*freed)

    def _announce(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()
