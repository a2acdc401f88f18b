"""Choosing the look, and how to uninstall."""

import json
from functools import partial
from typing import TYPE_CHECKING

from quarterdeck.config.edit import change
from quarterdeck.config.glance import glance
from quarterdeck.config.settings import Settings
from quarterdeck.model.errors import Refused
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.look import KEY, MUTED, short_path, text

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

_CHOICES = (
    ("d", "colours", "dark", "Dark"),
    ("l", "colours", "light", "Light"),
    ("6", "colours", "16", "16 colours, the terminal's own"),
    ("0", "colours", "none", "No colour"),
    ("c", "colours", "auto", "Colours as the terminal says"),
    ("u", "characters", "unicode", "Unicode"),
    ("s", "characters", "simple", "ASCII marks and borders"),
    ("a", "characters", "ascii", "ASCII only"),
    ("C", "characters", "auto", "Characters as the locale says"),
    ("m", "mouse", True, "The screen takes the mouse"),
    ("M", "mouse", False, "The terminal keeps the mouse"),
)
_UNINSTALLING = (
    (
        "qd uninstall",
        "Removes the service, the MCP registrations and landed worktrees. Your history, "
        "settings and unlanded work stay.",
    ),
    (
        "qd uninstall --purge --yes",
        "Also deletes the history, the ledger and the agents that Quarterdeck installed. "
        "Unlanded work is first put on branches.",
    ),
)


async def choose_look(deck: "Deck") -> None:
    preferences = deck.preferences

    async def choose(name: str, value: object) -> None:
        try:
            change(preferences.file, Settings, f"look.{name}", json.dumps(value))
        except Refused as refusal:
            return deck.say(refusal.message, problem=True)
        preferences.follow()
        return deck.say(f"Saved in {short_path(preferences.file)}.")

    now = {"colours": "auto", "characters": "auto", "mouse": True}
    now |= glance(preferences.file, "look")
    entries = [
        Entry(key, f"{'✓' if now[name] == value else ' '} {words}", partial(choose, name, value))
        for key, name, value, words in _CHOICES
    ]
    await deck.open(Menu("Look", lambda _: entries))


async def explain_uninstalling(deck: "Deck") -> None:
    lines = list(paragraphs(f"Leave the screen, and run one of these on {deck.place.host}."))
    for command, effect in _UNINSTALLING:
        lines += [Line(), Line(text(command, KEY)), *paragraphs(effect, MUTED)]
    await deck.open(Sheet("Uninstall", lines))
