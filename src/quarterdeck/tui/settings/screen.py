"""The Settings screen: each value with its source, and what is wrong with the files."""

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
from quarterdeck.model.settings import Overview, Scope
from quarterdeck.protocol.settings_commands import ChangeSetting, GetSettings
from quarterdeck.tui.actions import key_name
from quarterdeck.tui.bars import Footer
from quarterdeck.tui.canvas import Line, Pager, paragraphs
from quarterdeck.tui.dialogs.base import Passage
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.look import BAD, hint, short_path, stylesheet, text
from quarterdeck.tui.settings.editor import Editor
from quarterdeck.tui.settings.keys import KEYS, Key
from quarterdeck.tui.settings.panes import SettingList, problem_lines, setting_lines
from quarterdeck.tui.settings.trust import ask_for_trust
from quarterdeck.tui.typed import edited
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

ARRIVAL_SECONDS = 2


class SettingsScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    overview: Overview | None = None

    def __init__(self, deck: "Deck") -> None:
        super().__init__(id="settings")
        self.css_path = [stylesheet("settings")]
        self._deck, self._project = deck, deck.place.project
        self.values: SettingList = SettingList(self._redraw)
        self._problems = Passage(id="problems", classes="pane")
        self._problems.heading, self._problems.display = "Problems", False
        self._detail = Pager(id="setting", classes="pane")
        self._footer = Footer(self._hints)
        self._arrived = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield from (self._problems, self.values, self._detail, self._footer)

    def on_mount(self) -> None:
        self.reload()

    async def take(self, event: events.Key | events.Paste) -> bool:
        name = key_name(event) if isinstance(event, events.Key) else ""
        if name == "esc" and (self.values.filtering or self.values.wanted):
            self.values.filtering = False
            self.values.narrow("")
        elif self.values.filtering and name == "enter":
            self.filter(False)
        elif self.values.filtering and name not in ("up", "down", "ctrl+c"):
            if (wanted := edited(self.values.wanted, event)) is not None:
                self.values.narrow(wanted)
        elif key := next((each for each in KEYS if name in each.keys), None):
            await self.perform(key)
        return True

    async def perform(self, key: Key) -> None:
        if key.side != "right":  # a key that was typed ahead needs the list
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), ARRIVAL_SECONDS)
        self.app.clear_notifications()
        if reason := key.why_not(self):
            self._deck.say(f"Not now: {reason}.")
        elif inspect.isawaitable(done := key.run(self)):
            await done

    def reload(self) -> None:
        in_background(self, self._read, "read")

    def filter(self, typing: bool = True) -> None:
        self.values.filtering = typing
        self.values.move(0)

    async def edit(self) -> None:
        assert self.values.selected
        await self._deck.open(Editor(self.values.selected, self._save))

    async def unset(self) -> None:
        setting = self.values.selected
        assert setting and setting.file
        await self._remove(setting.removal, setting.file)

    async def remove_mistake(self) -> None:
        entries = [
            Entry("", problem.cause, partial(self._remove, problem.key, problem.file))
            for problem in (self.overview.problems if self.overview else ())
            if problem.key
        ]
        await self._deck.open(Menu("Remove which key?", lambda _: entries))

    async def trust(self) -> None:
        assert self.overview and self.overview.commands
        await ask_for_trust(self._deck, self._project, self.overview.commands, self._read)

    def scroll_texts(self, pages: int) -> None:
        for pager in (self._problems, self._detail):
            pager.move(pages * max(pager.size.height - 1, 1))

    async def help(self) -> None:
        entries = [
            Entry(key.keys[0], key.help, partial(self.perform, key), key.why_not(self))
            for key in KEYS
        ]
        await self._deck.open(Menu("Keys on the Settings screen", lambda _: entries))

    def close(self) -> None:
        if self.app.screen is self:
            self.dismiss()
            if self._deck.mirror.live:
                self._deck.verbs.start(self._deck.mirror.list_agents)

    async def _remove(self, key: str, file: str) -> None:
        scope: Scope = "global" if self.overview and file == self.overview.file else "project"
        effect = f"This removes it from {short_path(file)}."
        work = partial(self._save, scope, key, None)
        await self._deck.verbs.confirm(f"Unset {key}?", effect, "unset it", work)

    async def _read(self) -> None:
        try:
            self._show(await self._deck.mirror.client.call(GetSettings(self._project)))
        except QuarterdeckError as error:
            self._tell(list(paragraphs(f"{error.message}\nR tries again.", BAD)))
        self._arrived.set()

    async def _save(self, scope: Scope, key: str, value: str | None) -> None:
        change = ChangeSetting(self._project, scope, key, value)
        self._show(await self._deck.mirror.client.call(change))

    def _show(self, overview: Overview) -> None:
        self.overview = overview
        self._tell(list(problem_lines(overview)))
        self.values.update(overview)

    def _tell(self, lines: list[Line]) -> None:
        self._problems.display = bool(lines)
        self._problems.show(lines)
        self._problems.refresh(layout=True)

    def _redraw(self) -> None:
        self._detail.show(list(setting_lines(self.values.selected)) if self.values.selected else [])
        self._footer.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        if self.values.filtering:
            return [hint("enter", "keep the filter"), hint("esc", "clear it")], text("")
        offered = [key for key in KEYS if key.label and not key.why_not(self)]
        left, right = (
            [hint(key.keys[0], key.label) for key in offered if key.side == side]
            for side in ("left", "right")
        )
        return left, text("  ").join(right)
