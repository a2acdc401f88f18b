"""The Settings screen: each value with its source, and what is wrong with the files."""

from functools import partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.content import Content

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.settings import Overview, Scope
from quarterdeck.protocol.settings_commands import ChangeSetting, GetSettings
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import Line, Pager
from quarterdeck.tui.dialogs.base import Passage
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.keyed import KeyedScreen
from quarterdeck.tui.look import WARN, hint, short_path, text
from quarterdeck.tui.settings.editor import Editor
from quarterdeck.tui.settings.keys import KEYS
from quarterdeck.tui.settings.panes import SettingList, problem_lines, setting_lines
from quarterdeck.tui.settings.trust import ask_for_trust
from quarterdeck.tui.typed import edited
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


class SettingsScreen(KeyedScreen):
    overview: Overview | None = None

    def __init__(self, deck: "Deck") -> None:
        super().__init__(deck, "settings", KEYS)
        self._project = deck.place.project
        self.table: SettingList = SettingList(self._redraw)
        self._problems = Passage(id="problems", classes="pane")
        self._problems.heading, self._problems.display = "Problems", False
        self._detail = Pager(id="setting", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._problems, self.table, self._detail, self.footer)

    def on_mount(self) -> None:
        self.reload()

    async def take(self, event: events.Key | events.Paste) -> bool:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if name == "esc" and (self.table.filtering or self.table.wanted):
            self.table.filtering = False
            self.table.narrow("")
        elif self.table.filtering and name == "enter":
            self.filter(False)
        elif self.table.filtering and name not in ("up", "down", "ctrl+c"):
            if (wanted := edited(self.table.wanted, event)) is not None:
                self.table.narrow(wanted)
        else:
            await super().take(event)
        return True

    def reload(self) -> None:
        in_background(self, self._read, "read")

    def filter(self, typing: bool = True) -> None:
        self.table.filtering = typing
        self.table.move(0)

    async def edit(self) -> None:
        assert self.table.selected
        await self.deck.open(Editor(self.table.selected, self._save))

    async def unset(self) -> None:
        setting = self.table.selected
        assert setting and setting.file
        await self._remove(setting.removal, setting.file)

    async def remove_mistake(self) -> None:
        entries = [
            Entry("", problem.cause, partial(self._remove, problem.key, problem.file))
            for problem in (self.overview.problems if self.overview else ())
            if problem.key
        ]
        await self.deck.open(Menu("Remove which key?", lambda _: entries))

    async def trust(self) -> None:
        assert self.overview and self.overview.commands
        await ask_for_trust(self.deck, self._project, self.overview.commands, self._read)

    def scroll_texts(self, pages: int) -> None:
        for pager in (self._problems, self._detail):
            pager.move(pages * max(pager.size.height - 1, 1))

    def close(self) -> None:
        if self.app.screen is self:
            self.dismiss()
            if self.deck.mirror.live:
                self.deck.verbs.start(self.deck.mirror.list_agents)

    async def _remove(self, key: str, file: str) -> None:
        scope: Scope = "global" if self.overview and file == self.overview.file else "project"
        effect = f"This removes it from {short_path(file)}."
        work = partial(self._save, scope, key, None)
        await self.deck.verbs.confirm(f"Unset {key}?", effect, "unset it", work)

    async def _read(self) -> None:
        try:
            self._show(await self.deck.mirror.client.call(GetSettings(self._project)))
        except QuarterdeckError as error:
            self._tell(self.failure(error))
        self.arrived.set()

    async def _save(self, scope: Scope, key: str, value: str | None) -> None:
        change = ChangeSetting(self._project, scope, key, value)
        self._show(await self.deck.mirror.client.call(change))

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self.deck.preferences.follow()
        of_keys = () if self.deck.mirror.remote else self.deck.preferences.problems
        mistakes = (Line(text(each), text("▲ ", WARN)) for each in of_keys)
        self._tell([*problem_lines(overview), *mistakes])
        self.table.update(overview)

    def _tell(self, lines: list[Line]) -> None:
        self._problems.display = bool(lines)
        self._problems.show(lines)
        self._problems.refit()

    def _redraw(self) -> None:
        self._detail.show(list(setting_lines(self.table.selected)) if self.table.selected else [])
        self.footer.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        if self.table.filtering:
            return [hint("enter", "keep the filter"), hint("esc", "clear it")], text("")
        return super()._hints()
