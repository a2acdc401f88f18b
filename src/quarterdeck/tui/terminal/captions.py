"""What the terminals pane says on its borders."""

from collections.abc import Sequence

from textual.content import Content

from quarterdeck.model.terminal import TerminalInfo
from quarterdeck.model.text import count, one_line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, MUTED, WARN, short_path, text
from quarterdeck.tui.terminal.reader import Reader
from quarterdeck.tui.terminal.view import TerminalView

_CORNERS = 6
_SIDES = ("◧", "◨")


def name() -> str:
    return f"{key('pane_terminals')} Terminals"


def title(
    terminals: Sequence[TerminalInfo],
    current: TerminalInfo | None,
    shown: Sequence[int | None],
    typing: bool,
    width: int,
) -> Content:
    """Every tab where they fit; else the current one, its place, and whether another rang."""
    if not current:
        return text(name())

    def tab(terminal: TerminalInfo, room: int) -> Content:
        side = _SIDES[shown.index(terminal.id)] + " " if shown[1:] and terminal.id in shown else ""
        here = terminal.id == current.id
        label = text(f"{side}{terminal.id}:{one_line(terminal.name, room)}")
        if not terminal.running:
            label += text(f" ({terminal.state})", BAD if terminal.exit_code else "")
        if terminal.bell and not (here and typing):
            label += text("!", f"bold {WARN}")
        return text("[") + label + text("]") if here else label.stylize_before(f"not bold {MUTED}")

    heading = text(f"{name()}  ")
    for room in (32, 16, 8):
        every = heading + text(" ").join(tab(each, room) for each in terminals)
        if every.cell_length + _CORNERS <= width:
            return every
    rang = any(each.bell for each in terminals if each.id != current.id)
    place = f" {terminals.index(current) + 1}/{len(terminals)}"
    return heading + tab(current, 16) + text(place) + text("!" * rang, f"bold {WARN}")


def subtitle(
    terminal: TerminalInfo | None, view: TerminalView, leave: str | None, width: int
) -> Content:
    """The command and its folder, in the room that the state leaves. `leave` ends the typing."""
    parts = _position(view.reader, view.query_typed)
    if leave:
        parts.append(f"{leave} leaves")
    elif view.selecting:
        parts += ["selecting"] if view.query_typed is None else []
    elif terminal:
        parts.append(f"{key('type')} types" if terminal.running else terminal.state)
    state = text(" · ".join(parts))
    if not terminal:
        return state
    room = width - _CORNERS - state.cell_length - 3
    program, *arguments = terminal.argv
    command = " ".join([program.rpartition("/")[2], *arguments])
    folder = short_path(terminal.cwd)
    command = one_line(command, max(room - len(folder) - 4, room // 3, 2))
    if (left := room - len(command) - 4) < 6:
        return state
    return text(f"{command} in {_tail(folder, left)} · ", f"not bold {MUTED}") + state


def _position(reader: Reader | None, query: str | None) -> list[str]:
    parts = [] if query is None else [f"/{query}▏"]
    if reader and reader.query:
        parts += [reader.found] if parts else [f"/{reader.query}", reader.found]
    if reader and reader.top < reader.home:
        parts.append(f"{count(reader.home - reader.top, 'row')} back")
    return parts


def _tail(folder: str, room: int) -> str:
    """Whole names, where one fits."""
    if len(folder) <= room:
        return folder
    tail = folder[1 - room :]
    return "…" + tail[max(tail.find("/"), 0) :]
