"""The list of hosts: go to one, add one or remove one."""

import asyncio
from collections.abc import Mapping
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol import hosts as book
from quarterdeck.protocol.remote import LINK_DOWN, LOGIN_FAILED
from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import Field, PatientForm
from quarterdeck.tui.hosts.lookout import Move
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import MUTED

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

HERE = "this machine"
LISTED_APPROVALS = 3
_TROUBLES = {
    "not_running": "no daemon runs",
    "daemon_stopped": "no daemon runs",
    "connection_lost": "reconnecting",
    LINK_DOWN: "out of reach; trying again",
    LOGIN_FAILED: "choose it to log in",
}
_FIELDS = (
    Field("name", "Name", "a Host of your ssh config, or any name"),
    Field("ssh", "SSH to", "such as me@build; empty for the name"),
    Field("project", "Project", "a folder there; empty for ~"),
    Field("qd", "Program", "the path of qd there; empty if ssh finds it"),
)


class HostsMenu(Menu):
    verb = "choose"

    def __init__(self, deck: "Deck") -> None:
        super().__init__("Hosts", self._entries)
        self._deck, self._lookout = deck, deck.mirror.lookout

    def on_mount(self) -> None:
        self._deck.mirror.listen(self._relist)
        # The hosts above the first that has approvals take one row each.
        waits = [self._waiting(name) > 0 and name != self._lookout.shown for name in self._names()]
        self.action_move(waits.index(True) if any(waits) else 0)
        self.refuse(self._deck.mirror.lost or "")

    def on_unmount(self) -> None:
        self._deck.mirror.unlisten(self._relist)

    def _relist(self) -> None:
        self._list.entries = self._entries("")
        self._list.move(0)
        self._list.refit()

    def _names(self) -> list[str | None]:
        return list(dict.fromkeys([None, *self._lookout.saved, self._lookout.shown]))

    def _entries(self, query: str) -> list[Entry]:
        names = self._names()
        width = max(len(name or HERE) for name in names) + 2
        entries = []
        for number, name in enumerate(names, 1):
            go, other = partial(self._go, name), self._lookout.others.get(name)
            row = f"{name or HERE:{width}}{self._state(name)}"
            entries.append(Entry(str(number) if number < 10 else "", row, go))
            oldest = islice(other.waiting.values() if other else (), LISTED_APPROVALS)
            entries += [Entry("", f"  {words}", go) for words in oldest]
        nothing_saved = None if self._lookout.saved else "none is saved"
        return [
            *entries,
            Entry("a", "Add a host", self._add),
            Entry("x", "Remove a host", self._remove, nothing_saved),
        ]

    def _waiting(self, name: str | None) -> int:
        other = self._lookout.others.get(name)
        return len(other.waiting if other else self._deck.mirror.approvals)

    def _state(self, name: str | None) -> str:
        waiting, other = self._waiting(name), self._lookout.others.get(name)
        parts = [f"! {waiting} need{'s' * (waiting == 1)} you"] * bool(waiting)
        if not other:
            code = self._deck.mirror.lost_code
            parts += ["on the screen", *[_TROUBLES.get(code, "stale")] * bool(code)]
        elif other.trouble:
            parts.append(_TROUBLES.get(other.trouble.code, other.trouble.message))
        elif not other.seen:
            parts.append("connecting…" if other.job else "not watched")
        return " · ".join(parts) or "nothing waits"

    async def _go(self, name: str | None) -> None:
        if name != self._lookout.shown or self._deck.mirror.lost:
            self._deck.app.exit(Move(name, self._waiting(name) > 0))

    async def _add(self) -> None:
        async def save(typed: Mapping[str, str]) -> None:
            values = {name: value.strip() for name, value in typed.items()}
            await asyncio.to_thread(book.save, self._lookout.local, **values)
            await self._lookout.read()
            form.action_close()
            draft.clear()
            self._deck.say(f"Saved {values['name']}. {key('hosts')} goes there.")

        about = paragraphs("It is reached with your own ssh, and needs this version of qd.", MUTED)
        draft = self._lookout.draft
        form = PatientForm("Add a host", list(about), _FIELDS, "save", save, draft)
        await self._deck.open(form)

    async def _remove(self) -> None:
        async def forget(name: str) -> None:
            await asyncio.to_thread(book.remove, self._lookout.local, name)
            await self._lookout.read()
            self._deck.say(f"Removed {name}.")

        effect, confirm = "It is forgotten here. Its work goes on.", self._deck.verbs.confirm
        entries = [
            Entry("", name, partial(confirm, f"Remove {name}?", effect, "remove it", work))
            for name in self._lookout.saved
            for work in [partial(forget, name)]
        ]
        await self._deck.open(Menu("Remove which host?", lambda _: entries))


async def open_hosts(deck: "Deck") -> None:
    try:
        await deck.mirror.lookout.read()
    except QuarterdeckError as error:
        deck.say(error.message, problem=True)
    await deck.open(HostsMenu(deck))
