"""The keys in force: each action's own, or those that [keys] in the settings gives it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from itertools import combinations
from typing import Protocol

from quarterdeck.model.keys import keys_in

Keys = tuple[str, ...]

# Where each screen's table is. Its ids begin with its name, but for those that all screens share.
SCREENS = {
    "review": "review.keys",
    "agents": "agents.keys",
    "board": "board.screen",
    "routes": "routes.screen",
    "schedules": "schedules.screen",
    "settings": "settings.keys",
}
_HEADINGS = {
    "queue": "Queue and Run panes",
    "run": "Queue and Run panes",
    "approvals": "Approvals pane",
    "ledger": "Ledger pane",
    "terminals": "Terminals pane",
    "selection": "Selecting in a terminal",
}
SHARED = {"down", "up", "top", "end", "page_down", "page_up", "help", "back", "leave"}
_NEEDED = ("help", "palette", "quit", "leave")  # by these, one with no key is still reached
_TERMINALS = "in the terminals pane"

_chosen: dict[str, Keys] = {}


class Bound(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def keys(self) -> Keys: ...
    @property
    def help(self) -> str: ...


Places = dict[str, Sequence[Bound]]


def keys_of(action: Bound) -> Keys:
    return _chosen.get(action.id, action.keys)


def first_key(action: Bound) -> str:
    return next(iter(keys_of(action)), "")


def keys(action_id: str) -> Keys:
    return keys_of(_find(action_id))


def key(action_id: str) -> str:
    """For a hint. An action with no key is run from the help."""
    return first_key(_find(action_id)) or key("help")


def main_table() -> Sequence[Bound]:
    from quarterdeck.tui.actions import ACTIONS

    return ACTIONS


def screen_table(name: str) -> Sequence[Bound]:
    table: Sequence[Bound] = import_module(f"quarterdeck.tui.{SCREENS[name]}").KEYS
    return table


def places(screens: bool = True) -> Iterator[tuple[str, Sequence[Bound]]]:
    """The actions whose keys are in force together."""
    from quarterdeck.tui.actions import ACTIONS, PANES, SELECTION

    for pane in (*PANES, *SELECTION):
        where = f"in the {pane} pane" if pane in PANES else "in a terminal's selection"
        yield where, [action for action in ACTIONS if action.works_in(pane)]
    for name in SCREENS if screens else ():
        yield f"on the {name} screen", screen_table(name)


def sections() -> Iterator[tuple[str, list[Bound]]]:
    """Each action once, by where its keys work."""
    from quarterdeck.tui.actions import ACTIONS, PANES

    main: dict[str, list[Bound]] = {heading: [] for heading in ("Main screen", *_HEADINGS.values())}
    for action in ACTIONS:
        everywhere = all(map(action.works_in, PANES))
        main["Main screen" if everywhere else _HEADINGS[action.panes[0]]].append(action)
    yield from main.items()
    yield "Every other screen", [each for each in screen_table("board") if each.id == "leave"]
    for name in SCREENS:
        own = [action for action in screen_table(name) if action.id.startswith(f"{name}_")]
        yield f"{name.title()} screen", own


def remap(table: Mapping[str, object], escape_key: str = "ctrl+]") -> list[str]:
    """Puts the table in force, less its mistakes, and says what those are."""
    wanted: dict[str, Keys] = {}
    problems: dict[str, str] = {}
    # The other screens are slow to import, and this comes before the first frame.
    main_only = {action.id for action in main_table()} - SHARED if table else set()
    together = dict(places(screens=not table.keys() <= main_only)) if table else {}
    for name, value in table.items():
        try:
            wanted[name] = _checked(name, value, escape_key, together)
        except ValueError as error:
            problems[name] = str(error)
    # One that is dropped has its own keys again, and those can clash in their turn.
    while wanted and (clashes := dict(_clashes(wanted, together))):
        problems |= clashes
        wanted = {name: each for name, each in wanted.items() if name not in clashes}
    _chosen.clear()
    _chosen.update(wanted)
    return [f"keys.{name[:60]} is ignored: {cause}." for name, cause in problems.items()]


def _checked(name: str, value: object, escape_key: str, together: Places) -> Keys:
    known = {action.id for actions in together.values() for action in actions}
    if name not in known:
        from difflib import get_close_matches

        nearest = get_close_matches(name[:60], known, 1)
        raise ValueError(
            "no action has that id" + "".join(f"; the nearest is {n}" for n in nearest)
        )
    if name == "send_chord":
        raise ValueError("its key is the setting terminal.escape_key")
    found = keys_in(value)
    if not found and name in _NEEDED:
        raise ValueError("it must have a key")
    if escape_key in found and any(name == each.id for each in together[_TERMINALS]):
        raise ValueError(f"{escape_key} is terminal.escape_key")
    return found


def _clashes(wanted: Mapping[str, Keys], together: Places) -> Iterator[tuple[str, str]]:
    """Two that share a key of their own take turns by design, and may share another."""
    for where, actions in reversed(together.items()):  # so that the main screen's is the one told
        for pair in combinations(actions, 2):
            if pair[0].id in wanted or pair[1].id in wanted:
                first, second = (wanted.get(each.id, each.keys) for each in pair)
                shared = [each for each in first if each in second]
                if shared and set(pair[0].keys).isdisjoint(pair[1].keys):
                    for own, other in (pair, pair[::-1]):
                        if own.id in wanted and not set(shared) <= set(own.keys):
                            yield own.id, f"{shared[0]} is the key of {other.id} {where}"


@cache
def _find(action_id: str) -> Bound:
    for action in main_table():
        if action.id == action_id:
            return action
    return {each.id: each for each in screen_table(action_id.partition("_")[0])}[action_id]
