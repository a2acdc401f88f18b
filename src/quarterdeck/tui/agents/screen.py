"""The Agents screen: every agent's facts, and the jobs that install them."""

from functools import partial
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol.agent_commands import ProbeAgents, WatchAgents
from quarterdeck.tui.agents.keys import KEYS
from quarterdeck.tui.agents.panes import AgentDetail, AgentTable
from quarterdeck.tui.agents.verbs import AgentVerbs
from quarterdeck.tui.keyed import KeyedScreen
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


class AgentsScreen(KeyedScreen):
    def __init__(self, deck: "Deck") -> None:
        super().__init__(deck, "agents", KEYS)
        self.table: AgentTable = AgentTable(self._redraw)
        self.verbs: AgentVerbs = AgentVerbs(self)
        self.detail: AgentDetail = AgentDetail(id="agent", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self.table, self.detail, self.footer)

    def on_mount(self) -> None:
        in_background(self, self._watch_agents, "watch")

    def refresh_all(self) -> None:
        self.deck.verbs.start(partial(self.deck.mirror.client.call, ProbeAgents(afresh=True)))
        in_background(self, self._watch_agents, "watch")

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
                self.arrived.set()
        except QuarterdeckError as error:
            self.table.update(())
            self.detail.explain(self.failure(error))
            self._redraw()
            self.arrived.set()

    def _redraw(self) -> None:
        if self.table.selected:
            self.detail.describe(self.table.selected)
        self.footer.redraw()
