"""What is pinned to files and lines: the task's flags and warnings, and the reviewer's comments."""

from collections import defaultdict
from typing import Literal, NamedTuple

from textual.content import Content

from quarterdeck.model.review import DiffLine, Scope, Spot
from quarterdeck.tui.look import BAD, WARN, text

NoteKind = Literal["flag", "warning", "comment"]
LOOKS: dict[NoteKind, tuple[str, str]] = {
    "flag": ("!", f"bold {BAD}"),
    "warning": ("▲", WARN),
    "comment": ("»", "$accent"),
}


class Note(NamedTuple):
    kind: NoteKind
    spot: Spot
    words: str

    def is_on(self, line: DiffLine) -> bool:
        spot = self.spot
        if line.kind in ("hunk", "note") or spot.removed != (line.kind == "removed"):
            return False
        same_code = self.kind != "comment" or spot.code == line.text
        return same_code and spot.line == (line.old if spot.removed else line.new)


class Notes:
    def __init__(self, scope: Scope | None, comments: dict[Spot, str]) -> None:
        found: dict[NoteKind, list[tuple[Spot, str]]] = {
            "flag": [(Spot(f.path, f.line or 0), f.message) for f in scope.flags] if scope else [],
            "warning": [(Spot(f.path, f.line or 0), f.message) for f in scope.warnings]
            if scope
            else [],
            "comment": list(comments.items()),
        }
        self.all = [Note(kind, *each) for kind, pairs in found.items() for each in pairs]
        self.all.sort(key=lambda note: (note.spot.path, note.spot.line))
        self._by_path: defaultdict[str, list[Note]] = defaultdict(list)
        for note in self.all:
            self._by_path[note.spot.path].append(note)

    def on(self, *paths: str | None) -> list[Note]:
        """Those on the empty path are about the change as a whole."""
        return [note for path in paths if path is not None for note in self._by_path.get(path, ())]

    def marks(self, *paths: str | None) -> Content:
        kinds = {note.kind for note in self.on(*paths)}
        return text("").join(text(*look) for kind, look in LOOKS.items() if kind in kinds)
