"""The bell and the desktop notification, when something new waits or a task ends."""

import asyncio
import os
from typing import TYPE_CHECKING

from quarterdeck.model.notice import Herald, Notice, digest, wanted
from quarterdeck.protocol.events import Update
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck
    from quarterdeck.tui.inbox.desktop import Desktop

PAUSE_SECONDS = 2  # what comes meanwhile is told together


class Alerts:
    def __init__(self, deck: "Deck") -> None:
        self._deck, self._herald = deck, Herald()
        self._untold: list[Notice] = []
        self._telling = False
        self._desktop: Desktop | None = None
        deck.mirror.on_update = self._updated

    def close(self) -> None:
        if self._desktop:
            self._desktop.close()

    def _updated(self, update: Update) -> None:
        self._untold += self._herald.news({t.id: t for t in update.tasks}, update.approvals)
        if self._untold and not self._telling and self._deck.is_attached:
            self._telling = True
            in_background(self._deck, self._tell)

    async def _tell(self) -> None:
        while notices := self._untold:
            self._untold = []
            driver = self._deck.app._driver
            if driver and not driver.is_headless:
                driver.write(await asyncio.to_thread(self._alert, notices))
                driver.flush()
                await asyncio.sleep(PAUSE_SECONDS)
        self._telling = False

    def _alert(self, notices: list[Notice]) -> str:
        from quarterdeck.config.load import read
        from quarterdeck.config.settings import Settings
        from quarterdeck.tui.inbox.desktop import Desktop

        settings = read(self._deck.mirror.home.config_file, Settings).settings.notify
        if not (notices := wanted(notices, settings.task_end)):
            return ""
        bell = "\a" * settings.bell
        if settings.terminal == "off":
            return bell
        self._desktop = self._desktop or Desktop(os.environ)
        dialect = None if settings.terminal == "auto" else settings.terminal
        return self._desktop.notification(digest(notices), dialect) + bell
