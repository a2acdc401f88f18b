"""The Agents screen: every agent's facts, and the jobs that install them."""

import asyncio
import inspect
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol.agent_commands import ProbeAgents, WatchAgents
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.agents.keys import KEYS, Key
from quarterdeck.tui.agents.panes import AgentDetail, AgentTable
from quarterdeck.tui.agents.verbs import AgentVerbs
from quarterdeck.tui.bars import Footer
from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.look import BAD, hint, stylesheet, text
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

ARRIVAL_SECONDS = 2


class AgentsScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self, deck: "Deck") -> None:
        super().__init__(id="agents")
        self.css_path = [stylesheet("agents")]
        self.deck: Deck = deck
        self.table: AgentTable = AgentTable(self._redraw)
        self.verbs: AgentVerbs = AgentVerbs(self)
        self._detail = AgentDetail(id="agent", classes="pane")
        self._footer = Footer(self._hints)
        self._arrived = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self.table, self._detail, self._footer)

    def on_mount(self) -> None:
        in_background(self, self._watch_agents, "watch")

    async def take(self, event: events.Key | events.Paste) -> bool:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if key := next((each for each in KEYS if name in each.keys), None):
            await self.perform(key)
        return True

    async def perform(self, key: Key) -> None:
        if key.side != "right":  # a key that was typed ahead needs the list
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), ARRIVAL_SECONDS)
        self.app.clear_notifications()
        if reason := key.why_not(self):
            self.deck.say(f"Not now: {reason}.")
        elif inspect.isawaitable(done := key.run(self)):
            await done

    def page(self, by: int) -> None:
        self._detail.move(by * max(self._detail.size.height - 1, 1))

    def refresh_all(self) -> None:
        self.deck.verbs.start(partial(self.deck.mirror.client.call, ProbeAgents(afresh=True)))
        in_background(self, self._watch_agents, "watch")

    async def help(self) -> None:
        entries = [
            Entry(key.keys[0], key.help, partial(self.perform, key), key.why_not(self))
            for key in KEYS
        ]
        await self.deck.open(Menu("Keys on the Agents screen", lambda _: entries))

    def close(self) -> None:
        if self.app.screen is self:
            self.dismiss()
            if self.deck.mirror.live:
                self.deck.verbs.start(self.deck.mirror.list_agents)

    async def _watch_agents(self) -> None:
        try:
            async for agents in self.deck.mirror.client.stream(WatchAgents()):
                self.table.update(agents)
                self._redraw()
                self._arrived.set()
        except QuarterdeckError as error:
            self.table.update(())
            self._detail.explain(list(paragraphs(f"{error.message}\nR tries again.", BAD)))
            self._redraw()
            self._arrived.set()

    def _redraw(self) -> None:
        if self.table.selected:
            self._detail.describe(self.table.selected)
        self._footer.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        offered = [key for key in KEYS if key.label and not key.why_not(self)]
        left, right = (
            [hint(key.keys[0], key.label) for key in offered if key.side == side]
            for side in ("left", "right")
        )
        return left, text("  ").join(right)
