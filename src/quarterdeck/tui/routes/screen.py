"""The Routes screen: what the router can choose from, and how it chooses."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.routing import RouteRow, Routes
from quarterdeck.model.text import count
from quarterdeck.protocol import route_commands as commands
from quarterdeck.protocol.commands import Call
from quarterdeck.protocol.cost_commands import RefreshPrices
from quarterdeck.protocol.settings_commands import ChangeSetting
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import Pager
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.keyed import DETAIL_KEYS, LAST_KEYS, Key, KeyedScreen, cursor_keys
from quarterdeck.tui.look import hint, text
from quarterdeck.tui.routes.dialogs import RouteForm
from quarterdeck.tui.routes.panes import RouteList, route_lines
from quarterdeck.tui.typed import edited
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_POLICIES = (
    ("e", "preset", "economy", "Economy: spend least, and accept more failures"),
    ("b", "preset", "balanced", "Balanced"),
    ("Q", "preset", "quality", "Quality: a right result, at almost any price"),
    ("0", "review", "off", "No review by a stronger route"),
    ("s", "review", "sample", "Review one task in five"),
    ("a", "review", "always", "Review every task"),
    ("r", "ratings", "true", "Count my ratings"),
    ("R", "ratings", "false", "Ignore my ratings"),
)
_RESETS: dict[Literal["ratings", "learnt", "figures"], str] = {
    "ratings": "all your ratings",
    "learnt": "what verdicts and costs have taught",
    "figures": "the refreshed figures",
}


class RoutesScreen(KeyedScreen):
    def __init__(self, deck: "Deck") -> None:
        super().__init__(deck, "routes", KEYS)
        self.table = RouteList(self._redraw)
        self.detail = Pager(id="route", classes="pane")
        self._call = deck.mirror.client.call

    def compose(self) -> ComposeResult:
        yield from (self.table, self.detail, self.footer)

    def on_mount(self) -> None:
        self.reload()

    async def take(self, event: events.Key | events.Paste) -> bool:
        name, table = key_name(event) if isinstance(event, events.Key) else "", self.table
        if name == "esc" and (table.filtering or table.wanted):
            table.filtering = False
            table.narrow("")
        elif not table.filtering or name in ("up", "down", "ctrl+c"):
            await super().take(event)
        elif name == "enter":
            self.search(False)
        elif (wanted := edited(table.wanted, event)) is not None:
            table.narrow(wanted)
        return True

    def reload(self) -> None:
        in_background(self, self._read, "read")

    def search(self, typing: bool = True) -> None:
        self.table.filtering = typing
        self.table.move(0)

    async def edit(self, row: RouteRow | None) -> None:
        async def save(command: commands.SaveRoute) -> None:
            self.table.update(await self._call(command), command.name)

        await self.deck.open(RouteForm(row, save))

    async def remove_route(self) -> None:
        row = self.table.selected
        assert row
        effect = "This removes it from config.toml. Tasks that are queued keep it."
        work = partial(self._apply, commands.RemoveRoute(row.name))
        await self.deck.verbs.confirm(f"Remove {row.name}?", effect, "remove it", work)

    async def choose_policy(self) -> None:
        async def change(key: str, value: str) -> None:
            await self._call(ChangeSetting(self.deck.place.project, "global", key, value))
            await self._read()

        entries = [
            Entry(key, words, self._later(partial(change, f"routing.{name}", value)))
            for key, name, value, words in _POLICIES
        ]
        await self.deck.open(Menu("How the router chooses", lambda _: entries))

    async def choose_refresh(self) -> None:
        async def download(what: str, command: Call[int]) -> None:
            self.deck.say(f"Refreshed the {what} of {count(await self._call(command), 'model')}.")
            await self._read()

        url = self.table.routes.figures_url if self.table.routes else None
        prices = self._later(partial(download, "prices", RefreshPrices()))
        figures = self._later(partial(download, "figures", commands.RefreshFigures()))
        entries = [
            Entry("p", "The public prices of genai-prices", prices),
            Entry("f", "Figures of quality and cost", figures, None if url else _NO_URL),
        ]
        await self.deck.open(Menu("Download what?", lambda _: entries))

    async def choose_reset(self) -> None:
        entries = []
        for what, words in _RESETS.items():
            work = partial(self._apply, commands.ResetRouting(what))
            ask = (f"Forget {words}?", "This cannot be undone.", "forget", work)
            run = partial(self.deck.verbs.confirm, *ask)
            entries.append(Entry(what[0], words.capitalize(), run, danger=True))
        await self.deck.open(Menu("Forget what?", lambda _: entries))

    def _later(self, work: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
        async def start() -> None:
            self.deck.verbs.start(work)

        return start

    async def _apply(self, command: Call[Routes]) -> None:
        self.table.update(await self._call(command))

    async def _read(self) -> None:
        try:
            await self._apply(commands.ListRoutes())
        except QuarterdeckError as error:
            self.detail.show(self.failure(error))
        self.arrived.set()

    def _redraw(self) -> None:
        self.detail.show(route_lines(self.table.selected) if self.table.selected else [])
        self.footer.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        if self.table.filtering:
            return [hint("enter", "keep the search"), hint("esc", "clear it")], text("")
        return super()._hints()


_NO_URL = "routing.figures_url is not set"


def _why_no_route(view: RoutesScreen) -> str | None:
    return None if view.table.selected else "no route is selected"


def _why_not_remove(view: RoutesScreen) -> str | None:
    if (row := view.table.selected) and not row.declared:
        return f"{row.name} is the agent's own route; edit it to disable it"
    return _why_no_route(view)


# fmt: off
KEYS: tuple[Key[RoutesScreen], ...] = (
    Key("routes_edit", ("enter", "e"), "Edit this route", lambda v: v.edit(v.table.selected),
        _why_no_route, "edit"),
    Key("routes_add", ("a",), "Add a route", lambda v: v.edit(None), label="add"),
    Key("routes_remove", ("x",), "Remove this route", lambda v: v.remove_route(), _why_not_remove,
        "remove"),
    Key("routes_search", ("/",), "Search the routes", lambda v: v.search(), label="search"),
    Key("routes_policy", ("p",), "Choose the preset, the review and whether ratings count",
        lambda v: v.choose_policy(), label="policy"),
    Key("routes_download", ("u",), "Download public prices or figures",
        lambda v: v.choose_refresh()),
    Key("routes_forget", ("X",), "Forget ratings, or what was learnt", lambda v: v.choose_reset()),
    Key("routes_refresh", ("R",), "Read the routes again", lambda v: v.reload()),
    *cursor_keys("route"),
    *DETAIL_KEYS,
    *LAST_KEYS,
)
# fmt: on
