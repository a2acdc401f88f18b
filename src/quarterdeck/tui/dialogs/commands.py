"""The action table as the `?` menu, and as the palette."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from quarterdeck.tui.actions import ACTIONS, Action
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.typed import matches

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

TASKS_OFFERED = 20


def help_menu(deck: "Deck") -> Menu:
    entries = [_entry(deck, action) for action in _here(deck)]
    return Menu(f"Keys in the {deck.pane.id} pane", lambda _: entries)


def palette(deck: "Deck", show_task: Callable[[int], None]) -> Menu:
    async def show(task_id: int) -> None:
        show_task(task_id)

    def find(query: str) -> list[Entry]:
        found = [a for a in _here(deck) if matches(query, f"{a.id} {a.label_for(deck)} {a.help}")]
        found.sort(key=lambda action: not matches(query, action.id))
        numbers = {int(word) for word in query.split() if word.isdecimal()}
        tasks = sorted(deck.mirror.tasks.values(), key=lambda t: (t.id not in numbers, -t.id))
        named = (task for task in tasks if matches(query, f"task {task.id} {task.title}"))
        return [_entry(deck, action) for action in found] + [
            Entry("", f"Task {task.id}: {task.title}", partial(show, task.id))
            for task in islice(named, TASKS_OFFERED)
        ]

    return Menu("Find", find, searches=True)


def _here(deck: "Deck") -> list[Action]:
    return [action for action in ACTIONS if action.works_in(deck.context)]


def _entry(deck: "Deck", action: Action) -> Entry:
    # What is under the cursor can change while a menu is open: an approval may be withdrawn.
    subject = _subject(deck)

    async def run() -> None:
        if action.panes and _subject(deck) != subject:
            deck.say("Nothing was done: the selection changed while the menu was open.")
        else:
            await deck.perform(action)

    return Entry(action.key_for(deck), action.help, run, action.why_not(deck), action.danger)


def _subject(deck: "Deck") -> int | None:
    selected = deck.approvals.selected if deck.pane is deck.approvals else deck.queue.selected
    return selected.id if selected else None
