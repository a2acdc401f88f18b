"""What the keyboard does in the current view's scrollback: moving, searching and copying."""

from functools import partial
from typing import TYPE_CHECKING

from textual import events

from quarterdeck.model.text import count
from quarterdeck.tui.terminal.reader import Reader
from quarterdeck.tui.typed import edited

if TYPE_CHECKING:
    from quarterdeck.tui.terminal.pane import TerminalsPane


class Scrollback:
    def __init__(self, pane: "TerminalsPane") -> None:
        self._pane = pane

    def move(self, rows: int) -> None:
        view = self._pane.view
        if view.selecting:
            view.read(lambda reader: reader.move(rows))
        else:
            view.scroll_rows(rows)

    def start_selecting(self) -> None:
        view = self._pane.view
        x, y = view.frame.cursor.x, view.frame.cursor.y - view.first_row

        def place(reader: Reader) -> None:
            live = reader.top >= reader.home
            reader.point(*((reader.top + y, x) if live else (reader.rows[-1], 0)))

        view.selecting = True
        view.read(place)

    def start_search(self) -> None:
        view = self._pane.view
        view.selecting, view.query_typed = True, ""
        view.read(Reader.start_search)

    def edit_search(self, query: str, event: events.Key | events.Paste) -> None:
        view, key = self._pane.view, event.key if isinstance(event, events.Key) else ""
        if (typed := edited(query, event)) is not None:
            view.query_typed = typed
            view.read(partial(Reader.search, query=typed))
        elif key in ("up", "down"):
            view.read(partial(Reader.next_match, by=-1 if key == "up" else 1))
        elif key in ("enter", "escape", "ctrl+c"):
            view.selecting, view.query_typed = key == "enter", None
            view.read(_keep_match if key == "enter" else Reader.drop_caret)

    def copy(self) -> None:
        """By OSC 52, which reaches the operator's own clipboard through SSH."""
        view = self._pane.view

        def copy(reader: Reader) -> None:
            if selected := reader.selected:
                view.app.copy_to_clipboard(selected)
                view.notify(f"Copied {count(len(selected), 'character')}.", timeout=2)
            reader.drop_caret()

        view.selecting, view.query_typed = False, None
        view.read(copy)


def _keep_match(reader: Reader) -> None:
    if reader.caret is None:
        reader.point(reader.rows[-1], 0)
