"""The Settings screen's keys, declared once. They feed its footer and its `?` menu."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from quarterdeck.tui.settings.screen import SettingsScreen


class Key(NamedTuple):
    keys: tuple[str, ...]
    help: str
    run: Callable[["SettingsScreen"], object]
    why_not: Callable[["SettingsScreen"], str | None] = lambda view: None
    label: str = ""  # with one, the footer offers it
    side: Literal["left", "right"] = "left"


def _chosen(view: "SettingsScreen") -> str | None:
    return None if view.values.selected else "no setting is listed"


def _is_set(view: "SettingsScreen") -> str | None:
    if not (setting := view.values.selected) or setting.source == "default":
        return "it is not set"
    return "it is set under [projects]" if setting.source == "global, for this project" else None


def _mistaken(view: "SettingsScreen") -> str | None:
    problems = view.overview.problems if view.overview else ()
    return None if any(problem.key for problem in problems) else "no key is wrong"


def _untrusted(view: "SettingsScreen") -> str | None:
    if not view.overview or not view.overview.commands:
        return "the project declares no commands"
    return "they are trusted" if view.overview.commands.standing == "trusted" else None


# fmt: off
KEYS = (
    Key(("enter", "e"), "Change the setting", lambda v: v.edit(), _chosen, "change"),
    Key(("x",), "Remove it from its file", lambda v: v.unset(), _is_set, "unset"),
    Key(("X",), "Remove a key that is listed as a problem", lambda v: v.remove_mistake(),
        _mistaken, "drop a mistake"),
    Key(("/",), "Filter by key, help or source", lambda v: v.filter(), label="filter"),
    Key(("t",), "See the project's commands, and trust them", lambda v: v.trust(), _untrusted,
        "trust"),
    Key(("R",), "Read the files again", lambda v: v.reload(), label="refresh"),
    Key(("j", "down"), "Next setting", lambda v: v.values.move(1)),
    Key(("k", "up"), "Previous setting", lambda v: v.values.move(-1)),
    Key(("g", "home"), "First setting", lambda v: v.values.jump(False)),
    Key(("G", "end"), "Last setting", lambda v: v.values.jump(True)),
    Key(("space",), "Down a page", lambda v: v.values.move(v.values.size.height - 1)),
    Key(("b",), "Up a page", lambda v: v.values.move(1 - v.values.size.height)),
    Key(("pagedown",), "Down in the problems and the details", lambda v: v.scroll_texts(1)),
    Key(("pageup",), "Up in the problems and the details", lambda v: v.scroll_texts(-1)),
    Key(("?",), "List the keys, and run one", lambda v: v.help(), label="help", side="right"),
    Key(("q", "esc", ",", "ctrl+c"), "Leave", lambda v: v.close(), label="back", side="right"),
)
# fmt: on
