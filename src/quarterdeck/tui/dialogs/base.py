"""What dialogs share: a titled box, its hints, a place for refusals, and a text field."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, MutableMapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar, cast

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import plain
from quarterdeck.system.drafts import SECRET_LOST, Draft
from quarterdeck.system.scrub import MARK
from quarterdeck.tui.canvas import Pager
from quarterdeck.tui.dialogs.fields import Prose
from quarterdeck.tui.look import hints, text
from quarterdeck.tui.work import in_background

if TYPE_CHECKING:
    from quarterdeck.tui.app import QuarterdeckApp


class Passage(Pager):
    """As tall as its text, up to the limit that the stylesheet sets."""

    heading = ""

    def captions(self) -> tuple[Content, Content]:
        more = f"pgup pgdn {self.position}" if self.position else ""
        return text(f"{self.heading}  {more}".strip()).pad(1, 1), text(more)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        lines = range(min(len(self.lines), viewport.height))
        return sum(len(self.lines[index].rows(width)) for index in lines)


class Dialog(ModalScreen[None], inherit_bindings=False):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "close", priority=True),
        Binding("ctrl+g", "edit", priority=True),
    ]

    def __init__(self, title: str, draft: MutableMapping[str, str] | None = None) -> None:
        """`draft` holds its fields by their ids, and outlives it."""
        super().__init__()
        self.draft = {} if draft is None else draft
        self.box = Vertical(classes="box")
        self.box.border_title = text(title)
        self.busy = False
        self._problem = Static(classes="problem hidden")
        if any(MARK in value for value in self.draft.values()):
            self.refuse(SECRET_LOST)

    def parts(self) -> Iterator[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.parts()
            yield self._problem

    async def take(self, event: events.Key | events.Paste) -> bool:
        """Deal with a key or a paste before any binding or widget does."""
        return False

    def action_close(self) -> None:
        if self.app.screen is self:
            self.dismiss()

    def action_edit(self) -> None:
        """The text with the cursor in it goes to the user's editor."""
        from quarterdeck.tui.editor import hand_over

        if not isinstance(field := self.focused, Prose) or self.busy:
            return
        own = self.draft if isinstance(self.draft, Draft) else None
        draft = cast("QuarterdeckApp", self.app).deck.draft("editor") if own is None else own
        draft[name := str(field.id)] = field.text
        self.refuse("")
        try:
            draft.edit(name, partial(hand_over, self.app))
        except QuarterdeckError as error:
            self.refuse(error.message)
        if (edited := plain(draft[name])) != field.text:
            field.move_cursor(field.replace(edited, (0, 0), field.document.end).end_location)
        if own is None:
            draft.clear()

    def keep(self, fields: Mapping[str, str]) -> None:
        self.draft.update(fields)
        if isinstance(self.draft, Draft) and self.draft.problem:
            self.refuse(self.draft.problem)

    def offer(self, *keys: tuple[str, str]) -> None:
        self.box.border_subtitle = hints(*keys)

    def refuse(self, message: str) -> None:
        """An empty message clears the last."""
        self._problem.update(Content(plain(message)))
        self._problem.set_class(not message, "hidden")

    def attempt(self, work: Callable[[], Awaitable[None]]) -> None:
        """One at a time. It belongs to the app, so closing the dialog cannot cut it short."""
        if not self.busy:
            self.busy = True
            self.refuse("")
            in_background(self.app, partial(self._attempt, work))

    async def _attempt(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except QuarterdeckError as error:
            if self.is_attached:
                self.refuse(error.message)
            else:
                self.app.notify(plain(error.message), severity="error", markup=False)
        finally:
            self.busy = False
