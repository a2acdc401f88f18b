"""Getting about the main screen, and leaving it."""

from typing import TYPE_CHECKING

from quarterdeck.tui.actions.base import (
    PANES,
    READING,
    SELECTION,
    TASKS,
    Action,
    live,
    selected,
    zoom_label,
)
from quarterdeck.tui.keymap import key

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


def _why_no_tabs(deck: "Deck") -> str | None:
    if deck.pane is deck.terminals:
        return None if len(deck.terminals.terminals) > 1 else "there is no other terminal"
    if deck.pane is deck.approvals:
        return None if len(deck.mirror.approvals) > 1 else "there is no other approval"
    return None if deck.ledger.whole else selected(deck)


def _why_no_way_back(deck: "Deck") -> str | None:
    away = deck.zoomed or deck.queue.search or deck.queue.searching or deck.pane is not deck.queue
    away = away or bool(deck.queue.marks or deck.progress.account) or deck.absence.shown
    return None if away else "there is nothing to back out of"


def _pane(number: int, name: str) -> Action:
    return Action(
        f"pane_{name.lower()}",
        (str(number),),
        name.lower(),
        f"Go to the {name} pane",
        lambda deck: deck.go_to(deck.panes[number - 1]),
    )


# Laid out by hand, to read as a table.
# fmt: off
TURNING = (
    Action("back", ("esc",), "back", "Back out of scrollback, a zoom, a pane, a search or marks",
           lambda d: d.back(), _why_no_way_back, footer="everywhere"),
    Action("period", ("]",), "period", "Show the zoomed ledger for another period",
           lambda d: d.ledger.step(1),
           lambda d: None if d.ledger.whole else f"{key('zoom')} zooms the ledger",
           ("ledger",), ("ledger",), gives_way=True),
    Action("prune", ("X",), "prune", "Forget old finished tasks; the ledger keeps their cost",
           lambda d: d.verbs.prune(), live, ("ledger",), ("ledger",), danger=True),
    Action("next_tab", ("]",), lambda d: "tabs" if d.pane.id in (*TASKS, "ledger") else "next",
           "Next tab, terminal or approval",
           lambda d: d.step_tab(1), _why_no_tabs, footer=(*TASKS, "terminals", "approvals")),
    Action("previous_tab", ("[",), "previous", "Previous tab, terminal or approval",
           lambda d: d.step_tab(-1), _why_no_tabs),
    Action("restart", ("S",), lambda d: "try now" if d.mirror.link_down else "start daemon",
           "Start the daemon when it has gone, or reconnect now",
           lambda d: d.verbs.start_daemon(),
           lambda d: None if d.mirror.lost else "the daemon is running", footer="everywhere"),
)

ZOOM = (
    Action("zoom", ("+",), zoom_label, "Give the pane the whole window, or give it back",
           lambda d: d.toggle_zoom(), panes=(*READING, *SELECTION), footer=READING),
)

MOVING = (
    _pane(1, "Queue"),
    _pane(2, "Run"),
    _pane(3, "Terminals"),
    _pane(4, "Approvals"),
    _pane(5, "Ledger"),
    Action("next_pane", ("tab",), "next pane", "Go to the next pane", lambda d: d.step_pane(1)),
    Action("previous_pane", ("shift+tab",), "previous pane", "Go to the previous pane",
           lambda d: d.step_pane(-1)),
    Action("down", ("j", "down"), "down", "Down a row", lambda d: d.move(1)),
    Action("up", ("k", "up"), "up", "Up a row", lambda d: d.move(-1)),
    Action("page_down", ("space", "pagedown"), "page down", "Down a page",
           lambda d: d.move(pages=1), panes=PANES),
    Action("page_up", ("b", "pageup"), "page up", "Up a page",
           lambda d: d.move(pages=-1), panes=PANES),
    Action("top", ("g", "home"), "top", "To the top", lambda d: d.jump(False)),
    Action("end", ("G", "end"), "end", "To the end; a log is followed from there",
           lambda d: d.jump(True)),
)

PINNED = (
    Action("palette", (":", "ctrl+p"), "palette", "Find an action or a task by name",
           lambda d: d.verbs.palette()),
    Action("help", ("?",), "help", "List the keys, and run one",
           lambda d: d.verbs.help(), footer="pinned"),
    Action("quit", ("q", "ctrl+c"), lambda d: "end demo" if d.place.demo else "detach",
           "Leave the screen; work goes on, except in the demo",
           lambda d: d.app.exit(), footer="pinned"),
)
# fmt: on
