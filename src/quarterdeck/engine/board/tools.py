"""The tools that a peer has. Each is its arguments; its docstring is what the model reads."""

import re
from typing import Annotated, ClassVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from quarterdeck.engine.board import pages
from quarterdeck.engine.board.board import MAX_LOCKS, PREVIEW, clean
from quarterdeck.engine.board.seat import Seat
from quarterdeck.model.board import OPERATOR, Entry, Evidence, Handoff, Item, Lock
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import count, one_line

Natural = Annotated[int, Meta(ge=0)]
Paths = Annotated[list[str], Meta(max_length=MAX_LOCKS)]


class Tool(Struct, forbid_unknown_fields=True):
    reads_only: ClassVar[bool] = False

    async def run(self, seat: Seat) -> str:
        raise NotImplementedError


class ShowState(Tool):
    """Your name, the peers at work in this project, and the locks that they hold."""

    reads_only = True

    async def run(self, seat: Seat) -> str:
        board = seat.board
        others = [f"{p.name} ({p.agent})" for p in board.peers.values() if p is not seat.peer]
        locks = [pages.listed(lock) for lock in board.all(Lock)]
        free = sum(item.state == "open" for item in board.all(Item))
        lead = f"You are {seat.name}. {count(free, 'open item')}, {count(len(locks), 'lock')}."
        return pages.listing([lead, f"Peers: {', '.join(others) or 'none'}.", *locks])


class ListTasks(Tool):
    """The packages of your task, and the project's open items."""

    reads_only = True

    async def run(self, seat: Seat) -> str:
        rows = [pages.listed(item) for item in seat.board.all(Item) if item.active]
        if seat.peer.task:
            task = await seat.board.state.find(seat.peer.task)
            rows[:0] = (
                f"{task.id}/{p.id} ({p.agent}): {p.status}"
                + f", after {', '.join(p.after)}" * bool(p.after)
                for p in task.packages
            )
        return pages.listing(rows) or "No open items."


class ClaimItem(Tool):
    """Claim an open item, by default the oldest. Report on it with result_record."""

    item: Natural = 0

    async def run(self, seat: Seat) -> str:
        items = seat.board.all(Item)
        if self.item:
            found = seat.board.active(Item, self.item, "open item")
            if found.state != "open":
                raise Refused("claimed", f"Item {found.id} is {found.standing}.")
        elif not (free := [item for item in items if item.state == "open"]):
            return "No item is open."
        else:
            found = free[0]
        await seat.write(replace(found, state="claimed", holder=seat.name))
        return pages.page(f"You have claimed {pages.heading(found)}", found.text, 0)


class ReadInbox(Tool):
    """Read your unread messages. Call it again if it says that it is cut."""

    async def run(self, seat: Seat) -> str:
        return seat.read_mail()


class SendMessage(Tool):
    """Write to a peer, a package of your task, `all` or `operator`. It waits for no reply."""

    to: str
    text: str

    async def run(self, seat: Seat) -> str:
        to, receivers = await seat.boards.receivers(seat.board, self.to, seat.peer, seat.env)
        letter = seat.board.letter(seat.name, to, receivers, self.text)
        await seat.write(letter)
        if to == OPERATOR and seat.peer.task:
            note = f"On the board for you, as message {letter.id}: {letter.summary}"
            seat.board.state.logs.add(seat.peer.task, seat.package, "note", note)
        return f"Posted as message/{letter.id}, to {to}."


class HandOver(Tool):
    """Record your work, its tests and its risks for whoever goes on, and any items left open."""

    work: str
    tests: str
    risks: str
    open_items: Annotated[list[str], Meta(max_length=20)] = []

    async def run(self, seat: Seat) -> str:
        tests, risks = clean(self.tests, "`tests`", PREVIEW), clean(self.risks, "`risks`", PREVIEW)
        handoff = Handoff(*seat.board.stamp(seat.name), clean(self.work, "`work`"), tests, risks)
        entries: list[Entry] = [handoff, *seat.board.items(seat.name, self.open_items)]
        await seat.write(*entries)
        return f"Recorded {', '.join(f'{entry.kind}/{entry.id}' for entry in entries)}."


class AcquireLocks(Tool):
    """Lock files or folders before you change them, unless a peer has. Advisory; ends with you."""

    paths: Annotated[Paths, Meta(min_length=1)]
    reason: str = ""

    async def run(self, seat: Seat) -> str:
        paths = [seat.path(path) for path in self.paths]
        await seat.write(*seat.board.locks(seat.name, paths, self.reason))
        return f"You hold {count(len(set(paths)), 'path')}: {one_line(', '.join(paths), 2000)}"


class ReleaseLocks(Tool):
    """Release locks of your own; with no paths, all of them."""

    paths: Paths = []

    async def run(self, seat: Seat) -> str:
        own = {lock.path: lock for lock in seat.board.all(Lock) if lock.author == seat.name}
        paths = {seat.path(path) for path in self.paths} or own.keys()
        if foreign := sorted(paths - own.keys()):
            raise Refused("not_yours", f"Nothing was released: you hold no lock {foreign[0]!r}.")
        await seat.write(*(replace(own[path], released=True) for path in paths))
        return f"Released {count(len(paths), 'lock')}."


class ListResults(Tool):
    """Handoffs and evidence, newest first. `fetch` gives one whole."""

    reads_only = True

    async def run(self, seat: Seat) -> str:
        entries = reversed(seat.board.entries.values())
        rows = (pages.listed(entry) for entry in entries if isinstance(entry, Handoff | Evidence))
        return pages.listing(rows) or "Nothing is recorded."


class RecordResult(Tool):
    """Record evidence, such as a command and its output, or report on an item that you claimed."""

    text: str
    item: Natural = 0

    async def run(self, seat: Seat) -> str:
        board, reported = seat.board, []
        if self.item:
            item = board.active(Item, self.item, "open item")
            if item.holder != seat.name:
                raise Refused("not_yours", f"Item {item.id} is {item.standing}, and not yours.")
            reported = [replace(item, state="reported")]
        evidence = Evidence(*board.stamp(seat.name), clean(self.text, "text"), self.item or None)
        await seat.write(evidence, *reported)
        return f"Recorded evidence/{evidence.id}. Only the project's checks pass work."


class Fetch(Tool):
    """The whole of a handle such as report/3/api or handoff/7, a page at a time."""

    reads_only = True
    handle: str
    offset: Natural = 0

    async def run(self, seat: Seat) -> str:
        if found := re.fullmatch(r"report/(\d{1,18})/(.+)", self.handle):
            task = await seat.boards.task(seat.board, int(found[1]), seat.env)
            attempts = await seat.board.state.database.attempts(task.id)
            if not (answers := [a.answer for a in attempts if a.package == found[2] and a.answer]):
                raise Refused("unknown_entry", f"There is no {one_line(self.handle)} yet.")
            lead, text = f"The report of {pages.source(f'{task.id}/{found[2]}')}", answers[-1]
        elif found := re.fullmatch(r"[a-z]+/(\d{1,18})", self.handle):
            entry = await seat.board.find(int(found[1]))
            lead, text = pages.heading(entry), entry.body
        else:
            raise Refused("unknown_entry", "A handle is report/TASK/PACKAGE, or KIND/NUMBER.")
        if self.offset >= len(text):
            raise Refused("bad_offset", f"It has only {len(text)} characters.")
        return pages.page(lead, text, self.offset)


TOOLS: dict[str, type[Tool]] = {
    "state": ShowState,
    "task_list": ListTasks,
    "task_next": ClaimItem,
    "inbox": ReadInbox,
    "message_send": SendMessage,
    "handoff": HandOver,
    "lock_acquire": AcquireLocks,
    "lock_release": ReleaseLocks,
    "result_list": ListResults,
    "result_record": RecordResult,
    "fetch": Fetch,
}
