"""The diff view's top row: whose work this is, which part of it, and what is pinned to it."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from textual.content import Content

from quarterdeck.model.review import Scope
from quarterdeck.model.task import Task
from quarterdeck.model.text import count
from quarterdeck.tui.canvas import Canvas
from quarterdeck.tui.look import BAD, MUTED, STATUS_COLOURS, WARN, spread, text
from quarterdeck.tui.review.notes import LOOKS

if TYPE_CHECKING:
    from quarterdeck.tui.review.screen import ReviewScreen

TITLE_CELLS = 30


def scope_name(task: Task, scope: Scope) -> str:
    if scope.round is None:
        return f"all of {scope.package}" if scope.package else "whole change"
    return f"{scope.package}, " * (len(task.packages) > 1) + f"round {scope.round}"


class ReviewHeader(Canvas):
    def __init__(self, view: "ReviewScreen") -> None:
        super().__init__(id="header")
        self._view = view

    def draw(self) -> Sequence[Content]:
        view, task, width = self._view, self._view.subject, self.size.width
        if view.deck.mirror.lost:
            state = text("✗ stale: no daemon", f"bold {BAD}")
        elif view.outdated:
            state = text("changed since", f"bold {WARN}")
        else:
            state = text(task.word.replace("needs user", "needs you"), STATUS_COLOURS[task.status])
        scope = [text(scope_name(task, view.reader.scope), "bold")] if view.reader.scope else []
        right = text("  ").join([*self._marks(in_words=True), *scope, state])
        if right.cell_length + TITLE_CELLS > width:
            right = text("  ").join([*self._marks(in_words=False), *scope, state])
        title = text("Review ", "bold") + text(f"{task.id} ", MUTED) + text(task.title)
        return [spread(title, right, width)]

    def _marks(self, in_words: bool) -> list[Content]:
        kinds = Counter(note.kind for note in self._view.files.notes.all)
        return [
            text(f"{mark} {count(kinds[kind], kind) if in_words else kinds[kind]}", colour)
            for kind, (mark, colour) in LOOKS.items()
            if kinds[kind]
        ]
