"""Backing up the state."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.protocol.backup_commands import BackUp
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.dialogs.sheets import Field, Form, Sheet
from quarterdeck.tui.look import MUTED, short_path

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

ABOUT = (
    "This copies the history, ledger, logs and settings while work goes on. Branches stay in "
    "your projects, and worktrees are left out."
)
TO_RESTORE = "To put it back, run `qd daemon stop`, then `qd restore` with that folder."


async def ask_to_back_up(deck: "Deck") -> None:
    async def back_up(into: str) -> None:
        deck.say("Backing up…")
        made = await deck.mirror.client.call(BackUp(into or None))
        deck.app.clear_notifications()
        if deck.app.screen is deck and not deck.terminals.typing:
            lines = [*paragraphs(f"{made.words}\n{short_path(made.path)}"), Line()]
            await deck.open(Sheet("Backup", [*lines, *paragraphs(TO_RESTORE, MUTED)]))
        else:  # a sheet would take keys that are meant for something else
            deck.say(f"{made.words} {short_path(made.path)}")

    async def submit(values: Mapping[str, str]) -> None:
        deck.verbs.start(partial(back_up, values["into"]))

    folder = Field("into", "Folder", "`backups`, beside the state; another disk is safer")
    await deck.open(Form("Back up", list(paragraphs(ABOUT)), [folder], "back up", submit))
