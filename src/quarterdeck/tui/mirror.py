"""The screen's copy of the daemon's state, kept current by one subscription."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from quarterdeck.model.approval import Approval
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import CostSummary
from quarterdeck.model.plan import AgentInfo
from quarterdeck.model.task import Task
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.client import Client
from quarterdeck.protocol.commands import ListAgents, ListTasks, Ping, Subscribe
from quarterdeck.protocol.events import Update
from quarterdeck.protocol.remote import LOGIN_FAILED, RemoteHome, back_off
from quarterdeck.system.paths import Home
from quarterdeck.tui.hosts.lookout import Lookout
from quarterdeck.tui.keymap import key

FRAME_SECONDS = 1 / 30
RETRY_SECONDS = 0.5
PAGE_TASKS = 1000


class Place(NamedTuple):
    host: str
    project: str
    demo: bool = False


class Mirror:
    def __init__(self, home: Home, env: Mapping[str, str] | None = None) -> None:
        self.home, self.env = home, env
        self.client = Client(home, env=env)
        self.now: Callable[[], float] = time.time
        self.tasks: dict[int, Task] = {}
        self.unfinished: dict[int, Task] = {}
        self.approvals: dict[int, Approval] = {}
        self.cost = CostSummary()
        self.paused = False
        self.agents: list[AgentInfo] | None = None
        self.agents_problem = ""
        self.diagnoses: list[Diagnosis] = []  # what the doctor last found
        self.connections = 0  # how many times the daemon has been reached
        self.lost: str | None = None  # why all of this is stale
        self.lost_code = ""
        self.remote = isinstance(home, RemoteHome)
        self.lookout = Lookout(home, self._announce)
        self._pauses, self._reached = back_off(), asyncio.Event()
        self.client.on_connected = self._reached.set
        self.has_older = False
        self.snapshots = 0
        self.strays: set[int] = set()  # older than those listed, and known only from a search
        self.folder: Callable[[str], str] = home.folder  # for the screen's own files
        self._oldest_listed: int | None = None
        self.on_update: Callable[[Update], None] = lambda update: None
        self._listing = False
        self._listeners: list[Callable[[], None]] = []
        self._telling = False
        self._probe = BlockingClient(home, env=env, start=False)

    @property
    def live(self) -> bool:
        return self.connections > 0 and self.lost is None

    @property
    def link_down(self) -> bool:
        """The host is out of reach, whatever its daemon may be doing."""
        return self.remote and self.lost_code not in ("", "not_running", "daemon_stopped")

    @property
    def remedy(self) -> str:
        """For one that is stale."""
        if self.lost_code == LOGIN_FAILED:
            return f"logged out. {key('hosts')} logs in"
        if self.link_down:
            return "link down, reconnecting"
        return f"no daemon. {key('restart')} starts it"

    @property
    def lacks_agents(self) -> bool:
        return self.agents is not None and not any(a.path or a.api for a in self.agents)

    def listen(self, changed: Callable[[], None]) -> None:
        self._listeners.append(changed)

    def unlisten(self, changed: Callable[[], None]) -> None:
        self._listeners.remove(changed)

    def tell_listeners(self, telling: bool) -> None:
        """They are told of changes only while they are on the screen."""
        self._telling = telling
        self._announce()

    async def follow(self) -> None:
        """Runs until cancelled. A daemon that has gone is waited for, never started."""
        while True:
            try:
                async for update in self.client.stream(Subscribe()):
                    arrived = not self.live
                    self.connections += arrived
                    self.lost, self.lost_code, self._pauses = None, "", back_off()
                    self._apply(update)
                    if arrived:
                        await self.list_agents()
                    # Meanwhile the daemon merges what changes, so a busy one costs a frame's work.
                    await asyncio.sleep(FRAME_SECONDS)
            except QuarterdeckError as error:
                self.lost, self.lost_code = error.message, error.code
                self._announce()
            await (self._time_to_try_again() if self.remote else self._daemon_is_back())

    async def list_agents(self) -> None:
        try:
            self.agents, self.agents_problem = await self.client.call(ListAgents()), ""
        except QuarterdeckError as error:
            self.agents, self.agents_problem = None, error.message
        self._announce()

    async def list_older(self) -> None:
        """Add one more page of the tasks that a snapshot leaves out."""
        if self._listing or not self.has_older or not self.live:
            return
        self._listing = True
        try:
            page = await self.client.call(ListTasks(PAGE_TASKS, self._oldest_listed))
        finally:
            self._listing = False
        self.has_older = len(page) == PAGE_TASKS
        self._oldest_listed = page[-1].id if page else None
        self.strays.difference_update(task.id for task in page)
        self.learn(page)

    def diagnosed(self, found: list[Diagnosis]) -> None:
        self.diagnoses = found
        self._announce()

    def learn(self, tasks: Iterable[Task], strays: bool = False) -> None:
        """Add tasks from a reply. What the subscription has said of one may be newer, and wins."""
        new = [task for task in tasks if task.id not in self.tasks]
        self._store(new)
        self.strays.update(task.id for task in new if strays and task.status.ended)
        self._announce()

    def _apply(self, update: Update) -> None:
        if update.snapshot:
            self.tasks, self.unfinished, self.approvals = {}, {}, {}
            self.snapshots += 1
            self.strays.clear()
            # Ids count up from 1, so a gap means that the snapshot left tasks out.
            self.has_older = max((task.id for task in update.tasks), default=0) > len(update.tasks)
            self._oldest_listed = None
        self._store(update.tasks)
        for approval in update.approvals:
            if approval.outcome:
                self.approvals.pop(approval.id, None)
            else:
                self.approvals[approval.id] = approval
        if update.cost is not None:
            self.cost = update.cost
        if update.paused is not None:
            self.paused = update.paused
        self.on_update(update)
        self._announce()

    def _store(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            self.tasks[task.id] = task
            self.strays.discard(task.id)
            if task.status.ended:
                self.unfinished.pop(task.id, None)
            else:
                self.unfinished[task.id] = task

    def _announce(self) -> None:
        for changed in self._listeners if self._telling else ():
            changed()

    async def _time_to_try_again(self) -> None:
        """At once if a command gets through. A refused login is never tried again unasked."""
        self._reached.clear()
        pause = None if self.lost_code == LOGIN_FAILED else next(self._pauses)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._reached.wait(), pause)

    async def _daemon_is_back(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            with suppress(QuarterdeckError):
                return await asyncio.to_thread(self._probe.call, Ping())
