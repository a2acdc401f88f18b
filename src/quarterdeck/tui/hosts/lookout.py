"""Watching the approvals that wait on the machines that the screen does not show."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import one_line
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.commands import Subscribe
from quarterdeck.protocol.remote import LOGIN_FAILED, RemoteHome, back_off
from quarterdeck.system.paths import Home

if TYPE_CHECKING:
    from quarterdeck.config.hosts import HostSettings

GLANCE_SECONDS = 0.25  # meanwhile the daemon merges what changes
LONGEST_PAUSE_SECONDS = 60


class Move(NamedTuple):
    """Why the screen was left: to show another machine."""

    host: str | None  # None is this machine
    to_inbox: bool = False


@dataclass
class Sighting:
    settings: "HostSettings | None" = None
    waiting: dict[int, str] = field(default_factory=dict)  # each approval in a few words
    seen: bool = False
    trouble: QuarterdeckError | None = None
    job: asyncio.Task[None] | None = None


class Lookout:
    """It never starts a daemon, and never prompts."""

    def __init__(self, home: Home, changed: Callable[[], None]) -> None:
        self._home, self._changed = home, changed
        self.shown = home.name if isinstance(home, RemoteHome) else None
        self.saved: dict[str, HostSettings] = {}
        self.draft: dict[str, str] = {}  # a host that was typed and not saved
        self.others: dict[str | None, Sighting] = {}

    @property
    def local(self) -> Home:
        return Home(self._home.root)

    @property
    def waiting(self) -> int:
        return sum(len(each.waiting) for each in self.others.values())

    async def start(self) -> None:
        with suppress(QuarterdeckError):  # the list of hosts tells of a mistake when it is opened
            await self.read()

    async def read(self) -> None:
        """Watches the hosts that are saved now."""
        self.saved = await asyncio.to_thread(self._saved)
        wanted: dict[str | None, HostSettings | None] = {None: None}
        wanted.update(self.saved.items())
        wanted.pop(self.shown, None)
        for name, old in list(self.others.items()):
            if name not in wanted or wanted[name] != old.settings:
                del self.others[name]
                if old.job:
                    old.job.cancel()
        for name, settings in wanted.items():
            if name not in self.others:
                new = self.others[name] = Sighting(settings)
                if name is None:
                    new.job = asyncio.create_task(self._watch(self.local, new))
                elif settings and settings.watch:
                    home = RemoteHome(self._home, name, settings)
                    new.job = asyncio.create_task(self._watch(home, new))
        self._changed()

    def close(self) -> None:
        for each in self.others.values():
            if each.job:
                each.job.cancel()

    def _saved(self) -> dict[str, "HostSettings"]:
        from quarterdeck.protocol.hosts import saved

        return saved(self._home)

    async def _watch(self, home: Home, sighting: Sighting) -> None:
        client, pauses = Client(home, start=False), back_off(LONGEST_PAUSE_SECONDS)
        try:
            while not (sighting.trouble and sighting.trouble.code == LOGIN_FAILED):
                try:
                    await self._follow(client, sighting)
                except QuarterdeckError as error:
                    if not sighting.trouble:
                        pauses = back_off(LONGEST_PAUSE_SECONDS)
                    if error.code in ("not_running", "daemon_stopped"):
                        sighting.waiting.clear()
                    sighting.trouble = error
                    self._changed()
                await asyncio.sleep(next(pauses))
        finally:
            client.close()

    async def _follow(self, client: Client, sighting: Sighting) -> None:
        async with aclosing(client.stream(Subscribe())) as updates:
            async for update in updates:
                if update.snapshot:
                    sighting.waiting, sighting.seen, sighting.trouble = {}, True, None
                for each in update.approvals:
                    if each.outcome:
                        sighting.waiting.pop(each.id, None)
                    else:
                        sighting.waiting[each.id] = f"#{each.task} {one_line(each.summary, 200)}"
                if update.snapshot or update.approvals:
                    self._changed()
                await asyncio.sleep(GLANCE_SECONDS)
