"""A question before something that is hard to undo. Enter is no answer: it may be typed ahead."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from quarterdeck.tui.canvas import paragraphs
from quarterdeck.tui.dialogs.base import Dialog, Passage


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("y", "agree"), Binding("n", "close")]

    def __init__(self, question: str, effect: str, verb: str, agreed: Callable[[], None]) -> None:
        super().__init__(question)
        self._effect, self._agreed = effect, agreed
        self.offer(("y", verb), ("n", "go back"))

    def parts(self) -> Iterator[Widget]:
        passage = Passage()
        passage.lines = list(paragraphs(self._effect))
        yield passage

    def action_agree(self) -> None:
        self.action_close()
        self._agreed()
