"""The board's entries, and the whole of the one under the cursor."""

from collections.abc import Callable, Sequence

from textual.content import Content

from quarterdeck.model.board import OPERATOR, BoardView, Entry, Letter, Lock
from quarterdeck.model.text import duration
from quarterdeck.tui.canvas import NOTHING, CursorList, Pager, paragraphs
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import ACTIVE, MUTED, WARN, list_row, short_path, text

_EMPTY = "Nothing is on the board. Agents write here as they work. Press {} to add an open item."


class EntryTable(CursorList):
    view: BoardView | None = None

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__(id="entries", classes="pane", moved=moved)

    @property
    def entries(self) -> Sequence[Entry]:
        return self.view.entries if self.view else ()

    @property
    def selected(self) -> Entry | None:
        return self.entries[self.cursor] if self.entries else None

    def update(self, view: BoardView) -> None:
        was, self.view = self.selected, view
        same = (at for at, entry in enumerate(view.entries) if was and entry.id == was.id)
        self.cursor = next(same, self.cursor)
        self.move(0)

    def length(self) -> int:
        return len(self.entries)

    def captions(self) -> tuple[Content, Content]:
        project = f" · {short_path(self.view.project)}" if self.view else ""
        place = f"{self.cursor + 1} of {len(self.entries)}" if self.entries else ""
        return text("Board") + text(project, MUTED), text(place)

    def draw(self) -> Sequence[Content]:
        if not self.view:
            return []
        peers = ", ".join(f"{peer.name} ({peer.agent})" for peer in self.view.peers)
        head = text(" Peers  ", MUTED) + (text(peers) if peers else text("none at work", MUTED))
        if not self.entries:
            return [
                head,
                NOTHING,
                *(row.pad_left(1) for row in self._wrapped(_EMPTY.format(key("board_add")))),
            ]
        shown = self.in_view(self.size.height - 1)
        cells = [(str(e.id), e.kind, e.author, e.standing) for e in self.entries]
        limits = (10, 10, self.size.width // 6, self.size.width // 3)
        widths = [min(max(len(row[n]) for row in cells), limit) for n, limit in enumerate(limits)]
        rows = (list_row(self._row(self.entries[at], widths), at == self.cursor) for at in shown)
        return [head, *rows]

    def _wrapped(self, words: str) -> list[Content]:
        return text(words, MUTED).wrap(max(self.size.width - 2, 2))

    def _row(self, entry: Entry, widths: Sequence[int]) -> Content:
        for_you = isinstance(entry, Letter) and entry.to == OPERATOR
        colour = WARN if for_you or isinstance(entry, Lock) else ACTIVE if entry.active else MUTED
        cells = (
            text(str(entry.id).rjust(widths[0]), MUTED),
            text(entry.kind),
            text(entry.author, "bold" if entry.author == OPERATOR else ""),
            text(entry.standing, colour),
        )
        fitted = (
            c.truncate(w, ellipsis=True, pad=True) for c, w in zip(cells, widths, strict=True)
        )
        row = text("  ").join([*fitted, text(entry.summary)])
        return row.truncate(self.size.width - 1, ellipsis=True, pad=True)


class EntryDetail(Pager):
    _entry: Entry | None = None

    def __init__(self, now: Callable[[], float]) -> None:
        super().__init__(id="entry", classes="pane")
        self._now = now

    def shows(self, entry: Entry) -> bool:
        return bool(self._entry and self._entry.id == entry.id)

    def describe(self, entry: Entry | None) -> None:
        same, self._entry = entry and self.shows(entry), entry
        lines = list(paragraphs(entry.body)) if entry else []
        if same:
            self.update(lines)
        else:
            self.show(lines)

    def captions(self) -> tuple[Content, Content]:
        if not (entry := self._entry):
            return NOTHING, NOTHING
        age = f"{duration(max(self._now() - entry.at, 0))} ago"
        about = "".join(f" · {part}" for part in (entry.standing, age) if part)
        title = text(f"{entry.kind.capitalize()} {entry.id} from {entry.author}")
        return title + text(about, MUTED), text(self.position and f"pgup pgdn {self.position}")
