"""The Settings screen's keys, declared once. They feed its footer and its `?` menu."""

from typing import TYPE_CHECKING

from quarterdeck.tui.keyed import LAST_KEYS, Key, cursor_keys

if TYPE_CHECKING:
    from quarterdeck.tui.settings.screen import SettingsScreen


def _chosen(view: "SettingsScreen") -> str | None:
    return None if view.table.selected else "no setting is listed"


def _is_set(view: "SettingsScreen") -> str | None:
    if not (setting := view.table.selected) or setting.source == "default":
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
KEYS: tuple[Key["SettingsScreen"], ...] = (
    Key("settings_change", ("enter", "e"), "Change the setting", lambda v: v.edit(), _chosen,
        "change"),
    Key("settings_unset", ("x",), "Remove it from its file", lambda v: v.unset(), _is_set, "unset"),
    Key("settings_drop", ("X",), "Remove a key that is listed as a problem",
        lambda v: v.remove_mistake(), _mistaken, "drop a mistake"),
    Key("settings_filter", ("/",), "Filter by key, help or source", lambda v: v.filter(),
        label="filter"),
    Key("settings_trust", ("t",), "See the project's commands, and trust them", lambda v: v.trust(),
        _untrusted, "trust"),
    Key("settings_refresh", ("R",), "Read the files again", lambda v: v.reload(), label="refresh"),
    *cursor_keys("setting"),
    Key("settings_page_down", ("space",), "Down a page",
        lambda v: v.table.move(v.table.size.height - 1)),
    Key("settings_page_up", ("b",), "Up a page", lambda v: v.table.move(1 - v.table.size.height)),
    Key("settings_details_down", ("pagedown",), "Down in the problems and the details",
        lambda v: v.scroll_texts(1)),
    Key("settings_details_up", ("pageup",), "Up in the problems and the details",
        lambda v: v.scroll_texts(-1)),
    *LAST_KEYS,
)
# fmt: on
