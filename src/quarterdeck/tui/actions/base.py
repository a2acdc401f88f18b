"""What an action is, the places where its keys can work, and the usual reasons against it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, NamedTuple

from quarterdeck.model.task import Task
from quarterdeck.tui.keymap import first_key, key

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

WhyNot = Callable[["Deck"], str | None]

TASKS = ("queue", "run")
READING = ("queue", "run", "approvals", "ledger")
TERMINALS, SELECTION = ("terminals",), ("selection",)
PANES = (*READING, *TERMINALS)
CHORD = "escape_key"  # stands for whichever key that setting names


class Action(NamedTuple):
    id: str
    keys: tuple[str, ...]
    label: str | Callable[["Deck"], str]
    help: str
    run: Callable[["Deck"], object]
    why_not: WhyNot = lambda deck: None
    panes: tuple[str, ...] = ()  # where its keys work; empty for everywhere
    footer: tuple[str, ...] | Literal["everywhere", "pinned"] = ()  # where the footer offers it
    danger: bool = False  # it stops something, and asks first
    gives_way: bool = False  # while it does not apply, its key is the next action's

    def label_for(self, deck: "Deck") -> str:
        return self.label if isinstance(self.label, str) else self.label(deck)

    def key_for(self, deck: "Deck") -> str:
        return deck.terminals.chord.label if CHORD in self.keys else first_key(self)

    def works_in(self, pane: str | None) -> bool:
        return not self.panes or pane in self.panes


def live(deck: "Deck") -> str | None:
    if deck.mirror.link_down:
        return f"the link to {deck.place.host} is down"
    return f"there is no daemon; {key('restart')} starts it" if deck.mirror.lost else None


def selected(deck: "Deck") -> str | None:
    return None if deck.queue.selected else "no task is selected"


def of_task(why_not: Callable[[Task], str | None]) -> WhyNot:
    def check(deck: "Deck") -> str | None:
        task = deck.queue.selected
        return live(deck) or (why_not(task) if task else selected(deck))

    return check


def zoom_label(deck: "Deck") -> str:
    return "unzoom" if deck.zoomed else "zoom"
