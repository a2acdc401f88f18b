"""What the keys do to the agent under the cursor. The key table has checked that each applies."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from quarterdeck.model.agent_status import TEST_COSTS, AgentStatus, Method, Offers, Verb
from quarterdeck.model.errors import Refused
from quarterdeck.protocol import agent_commands as commands
from quarterdeck.protocol.commands import Submit
from quarterdeck.protocol.mcp_commands import Register, Unregister
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import MUTED, short_path, text

if TYPE_CHECKING:
    from quarterdeck.tui.agents.screen import AgentsScreen

_ID_COLUMNS = 30


class AgentVerbs:
    def __init__(self, view: "AgentsScreen") -> None:
        self._view, self._deck = view, view.deck
        self._call, self._verbs = view.deck.mirror.client.call, view.deck.verbs

    @property
    def _agent(self) -> AgentStatus:
        assert self._view.table.selected
        return self._view.table.selected

    def start(self, verb: Verb) -> None:
        self._verbs.start(partial(self._call, commands.StartJob(self._agent.id, verb)))

    def cancel(self) -> None:
        self._verbs.start(partial(self._call, commands.CancelJob(self._agent.id)))

    async def install(self, method: Method | None = None) -> None:
        agent = self._agent
        effect = f"The maker's newest package goes into {short_path(agent.folder)}."
        if agent.path:
            effect += f"\n\nIt is then used in place of {short_path(agent.path)}."
        work = partial(self._call, commands.StartJob(agent.id, "install", method))
        await self._verbs.confirm(f"Install {agent.name}?", effect, "install it", work)

    async def choose_method(self) -> None:
        methods = enumerate(self._agent.methods, 1)
        entries = [Entry(str(n), each, partial(self.install, each)) for n, each in methods]
        await self._deck.open(Menu(f"Install {self._agent.name} by", lambda _: entries))

    async def uninstall(self) -> None:
        agent = self._agent
        effect = f"This removes {short_path(agent.folder)}. Its settings and login are kept."
        work = partial(self._call, commands.StartJob(agent.id, "uninstall"))
        await self._verbs.confirm(f"Uninstall {agent.name}?", effect, "uninstall it", work)

    async def choose_copy(self) -> None:
        agent = self._agent

        async def choose(path: str) -> None:
            self._verbs.start(partial(self._call, commands.ChooseCopy(agent.id, path)))

        entries = [Entry("", short_path(path), partial(choose, path)) for path in agent.others]
        await self._deck.open(Menu(f"Use which copy of {agent.name}?", lambda _: entries))

    async def lead(self) -> None:
        agent = self._agent

        async def change(install: bool) -> None:
            if install:
                done = await self._call(Register(agent.id))
            else:
                [done] = await self._call(Unregister(agent.id))
            lines = [
                Line(text(f"{word}: {short_path(path)}"), text(f"{label:8}", MUTED))
                for label, word, path in done.rows
            ]
            await self._deck.open(Sheet(f"{agent.name} as a lead", lines))

        async def choose(install: bool) -> None:
            self._verbs.start(partial(change, install))

        entries = [
            Entry("i", "Add the MCP server and its skill", partial(choose, True)),
            Entry("x", "Remove them; what you edited stays", partial(choose, False)),
        ]
        await self._deck.open(Menu(f"Let {agent.name} delegate", lambda _: entries))

    def log_in(self) -> None:
        self._view.close()
        self._deck.terminal_verbs.open_login(self._agent.id)

    async def offers(self) -> None:
        agent = self._agent
        sheet = Sheet(f"What {agent.name} offers", [Line(text("Asking it…", MUTED))])

        async def ask() -> None:
            try:
                lines = list(_offer_lines(await self._call(commands.ListOffers(agent.id))))
            finally:
                sheet.write([])
            sheet.write(lines)

        await self._deck.open(sheet)
        sheet.attempt(ask)

    async def test(self, native: bool = False) -> None:
        agent = self._agent

        async def test() -> None:
            try:
                plan = await self._call(commands.PlanConnectionTest(agent.id, native=native))
            except Refused as error:
                if error.code != "needs_native" or not self._view.is_current:
                    raise
                await self.test(native=True)
                return
            task = await self._call(Submit(plan))
            self._deck.mirror.learn([task])
            self._view.close()
            self._verbs.show(task.id)

        effect = f"No sandbox works here, so it would run without one. {TEST_COSTS}"
        question = f"Test the connection of {agent.name}?"
        await self._verbs.confirm(question, effect if native else TEST_COSTS, "test it", test)


def _offer_lines(offers: Offers) -> Iterator[Line]:
    for kind, listed in asdict(offers).items():
        yield Line(text(kind.capitalize(), "bold") + text("" if listed else "  none listed", MUTED))
        width = min(max((len(offer.id) for offer in listed), default=0), _ID_COLUMNS)
        for offer in listed:
            yield Line(text(offer.about, MUTED), text(f"  {offer.id:{width}}  "), wraps=False)
