"""Every action, declared once. It feeds the keys, the footer, the `?` menu and the palette."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from textual import events

from quarterdeck.tui.actions import approvals, places, tasks, terminals, window
from quarterdeck.tui.actions.base import CHORD as CHORD
from quarterdeck.tui.actions.base import PANES as PANES
from quarterdeck.tui.actions.base import SELECTION as SELECTION
from quarterdeck.tui.actions.base import Action as Action
from quarterdeck.tui.keymap import keys_of

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

Side = Literal["left", "right"]

# The footer offers them in this order, and one that gives way comes before the one that follows it.
ACTIONS: tuple[Action, ...] = (
    *approvals.ANSWERING,
    *terminals.USING,
    *tasks.STEERING,
    *window.TURNING,
    *tasks.FOLLOWING,
    *places.PLACES,
    *terminals.OPENING,
    *window.ZOOM,
    *tasks.QUEUEING,
    *places.DEMO,
    *window.MOVING,
    *terminals.CARET,
    *places.UPKEEP,
    *window.PINNED,
)


def key_name(event: events.Key) -> str:
    """As the table spells it."""
    if event.is_printable and event.character and event.key != "space":
        return event.character
    return "esc" if event.key == "escape" else event.key


def for_key(key: str, deck: "Deck") -> Action | None:
    keyed = [each for each in ACTIONS if key in keys_of(each) and each.works_in(deck.context)]
    if len(keyed) > 1 and keyed[0].gives_way and keyed[0].why_not(deck):
        return keyed[1]
    return keyed[0] if keyed else None


def for_footer(deck: "Deck", side: Side) -> Iterator[Action]:
    """Those that work here and now."""
    for action in ACTIONS:
        if isinstance(action.footer, str):
            offered = action.footer == ("pinned" if side == "right" else "everywhere")
        else:
            offered = side == "left" and deck.context in action.footer
        if offered and keys_of(action) and action.why_not(deck) is None:
            yield action
