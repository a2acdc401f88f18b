"""Opening terminals, and working in them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from quarterdeck.model import abilities
from quarterdeck.model.task import Task
from quarterdeck.tui.actions.base import (
    CHORD,
    PANES,
    SELECTION,
    TASKS,
    TERMINALS,
    Action,
    live,
    of_task,
    zoom_label,
)
from quarterdeck.tui.keymap import key
from quarterdeck.tui.terminal.reader import Reader

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


def _why_no_worktree(task: Task) -> str | None:
    has_one = any(package.workspace for package in task.packages)
    return None if has_one else f"task {task.id} has no worktree now"


def _why_no_terminal(deck: "Deck") -> str | None:
    none = f"no terminal is open; {key('shell')} opens one"
    return live(deck) or (None if deck.terminals.current else none)


def _why_no_typing(deck: "Deck") -> str | None:
    current = deck.terminals.current
    ended = None if current and current.running else "the terminal's program has ended"
    return _why_no_terminal(deck) or ended


def _why_no_other_side(deck: "Deck") -> str | None:
    return None if deck.terminals.split else f"one terminal is on show; {key('split')} shows two"


def _why_no_match(deck: "Deck") -> str | None:
    reader = deck.terminals.view.reader
    return "nothing has been searched for" if reader and not reader.query else None


def _why_no_recheck(deck: "Deck") -> str | None:
    task = deck.terminal_verbs.task_in_hand
    return live(deck) or (abilities.why_not_recheck(task) if task else "there is no task here")


def _reading(step: Callable[..., object], *arguments: object) -> Callable[["Deck"], None]:
    return lambda deck: deck.terminals.view.read(lambda reader: step(reader, *arguments))


# Laid out by hand, to read as a table.
# fmt: off
USING = (
    Action("type", ("enter",), "type", "Type in the terminal, until the escape key",
           lambda d: d.terminals.start_typing(), _why_no_typing, TERMINALS, TERMINALS),
    Action("widen", ("+",), zoom_label, "Give the terminals the whole window, or give it back",
           lambda d: d.toggle_zoom(), panes=TERMINALS, footer=TERMINALS),
    Action("close", ("x",), "close", "Close the terminal",
           lambda d: d.terminal_verbs.close(), _why_no_terminal, TERMINALS, TERMINALS, danger=True),
    Action("recheck", ("C",), "check", "Commit what is in the task's worktree and run its checks",
           lambda d: d.terminal_verbs.recheck(), _why_no_recheck, PANES, TERMINALS),
    Action("split", ("|",), lambda d: "unsplit" if d.terminals.split else "split",
           "Show two terminals side by side, or one again",
           lambda d: d.terminal_verbs.toggle_split(), _why_no_terminal, TERMINALS, TERMINALS),
    Action("side", ("h", "l", "left", "right"), "other side", "Go to the terminal beside it",
           lambda d: d.terminal_verbs.other_side(), _why_no_other_side, TERMINALS, TERMINALS),
    Action("copy", ("y", "enter"), "copy", "Copy the selection, or the line, to your clipboard",
           lambda d: d.terminals.scrollback.copy(), panes=SELECTION, footer=SELECTION),
    Action("mark", ("v", "space"), "mark", "Start or drop a selection at the caret",
           _reading(Reader.select), panes=SELECTION, footer=SELECTION),
    Action("mark_lines", ("V",), "mark lines", "Start or drop a selection of whole lines",
           _reading(Reader.select, True), panes=SELECTION, footer=SELECTION),
    Action("search", ("/",), "search", "Search the terminal's scrollback, upwards",
           lambda d: d.terminals.scrollback.start_search(), _why_no_terminal,
           (*TERMINALS, *SELECTION), (*TERMINALS, *SELECTION)),
    Action("older", ("n",), "older", "Go to the match above",
           _reading(Reader.next_match, -1), _why_no_match, SELECTION, SELECTION),
    Action("newer", ("N",), "newer", "Go to the match below",
           _reading(Reader.next_match, 1), _why_no_match, SELECTION, SELECTION),
    Action("select", ("v",), "select", "Move a caret through the terminal's text, to copy some",
           lambda d: d.terminals.scrollback.start_selecting(), _why_no_terminal,
           TERMINALS, TERMINALS),
)

OPENING = (
    Action("shell", ("t",), "shell", "Open a shell in the project",
           lambda d: d.terminal_verbs.open_shell(), live, footer=(*TASKS, "terminals")),
    Action("terminal", ("O",), "open other", "Open an agent, its login or any command, anywhere",
           lambda d: d.terminal_verbs.open_any(), live, footer=TERMINALS),
    Action("worktree", ("T",), "worktree shell", "Open a shell in a worktree of the task",
           lambda d: d.terminal_verbs.open_worktree(), of_task(_why_no_worktree), footer=TERMINALS),
    Action("rename", ("r",), "rename", "Rename the terminal",
           lambda d: d.terminal_verbs.rename(), _why_no_terminal, TERMINALS, TERMINALS),
    Action("send_chord", (CHORD,), "send it", "Send the escape key itself, and go on typing",
           lambda d: d.terminals.send_chord(), _why_no_typing, TERMINALS),
)

CARET = (
    Action("caret_page_down", ("pagedown", "ctrl+f"), "page down", "Move the caret down a page",
           lambda d: d.move(pages=1), panes=SELECTION),
    Action("caret_page_up", ("pageup", "ctrl+b"), "page up", "Move the caret up a page",
           lambda d: d.move(pages=-1), panes=SELECTION),
    Action("left", ("h", "left"), "left", "Left a character", _reading(Reader.step, -1),
           panes=SELECTION),
    Action("right", ("l", "right"), "right", "Right a character", _reading(Reader.step, 1),
           panes=SELECTION),
    Action("word", ("w",), "word", "To the next word", _reading(Reader.word, 1), panes=SELECTION),
    Action("word_back", ("b",), "word back", "Back a word", _reading(Reader.word, -1),
           panes=SELECTION),
    Action("line_start", ("0",), "line start", "To the start of the line",
           _reading(Reader.edge, False), panes=SELECTION),
    Action("line_end", ("$",), "line end", "To the end of the line",
           _reading(Reader.edge, True), panes=SELECTION),
)
# fmt: on
