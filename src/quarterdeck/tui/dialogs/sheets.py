"""Dialogs with something to read first: a sheet takes one key, and a form some fields."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.tui.actions import key_name
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import WRITING, Prose, Toggle, Word
from quarterdeck.tui.keymap import keys
from quarterdeck.tui.look import text


def rows_for(key: str, height: int) -> int:
    """How far the key moves in a view of that height."""
    page = max(height - 1, 1)
    moves = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
    return next((rows for action, rows in moves.items() if key in keys(action)), 0)


class Sheet(Dialog):
    """With `agreed` it is a question that `y` answers. Enter does not: it may be typed ahead."""

    def __init__(
        self,
        title: str,
        lines: Sequence[Line],
        verb: str = "",
        agreed: Callable[[], Awaitable[None] | None] | None = None,
    ) -> None:
        super().__init__(title)
        self._passage, self._agreed = Passage(classes="about"), agreed
        self._passage.lines = lines
        self.set_class(agreed is not None, "question")
        self.offer(*([("y", verb), ("n", "go back")] if agreed else [("esc", "close")]))

    def parts(self) -> Iterator[Widget]:
        yield self._passage

    def write(self, lines: Sequence[Line]) -> None:
        resized = len(lines) != len(self._passage.lines)
        self._passage.update(lines)
        self._passage.refresh(layout=resized)

    async def take(self, event: events.Key | events.Paste) -> bool:
        key = key_name(event) if isinstance(event, events.Key) else ""
        if key == "y" and self._agreed:
            self.action_close()
            if done := self._agreed():
                await done
        elif key in ("n", "q"):
            self.action_close()
        elif rows := rows_for(key, self._passage.size.height):
            self._passage.move(rows)
        else:
            return False
        return True


class Field(NamedTuple):
    id: str
    label: str  # with none, the field is as wide as the form
    meaning: str
    widget: type[Prose | Word | Toggle] = Word
    value: str = ""


class Form(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("tab", "step(1)", priority=True),
        Binding("shift+tab", "step(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        about: Sequence[Line],
        fields: Sequence[Field],
        verb: str,
        submit: Callable[[Mapping[str, str]], Awaitable[None]],
        draft: MutableMapping[str, str] | None = None,
    ) -> None:
        """`submit` runs once the form has closed. `draft` keeps what was typed, however it ends."""
        super().__init__(title, draft)
        self._about = Passage(classes="about")
        self._about.lines = about
        self._verb, self._submit = verb, submit
        self._labels = [field.label for field in fields]
        self._fields = [
            field.widget(self.draft.get(field.id, field.value), field.meaning, field.id)
            for field in fields
        ]

    def parts(self) -> Iterator[Widget]:
        yield self._about
        for label, field in zip(self._labels, self._fields, strict=True):
            yield Horizontal(Static(text(label), classes="label"), field) if label else field

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, by: int) -> None:
        at = self._fields.index(self.focused) if self.focused in self._fields else 0
        self.set_focus(field := self._fields[(at + by) % len(self._fields)])
        keys = [("tab", "next")] if len(self._fields) > 1 else []
        keys += [("space", "switch")] * isinstance(field, Toggle)
        keys += WRITING * isinstance(field, Prose)
        self.offer(("enter", self._verb), *keys, ("esc", "close"))

    def action_page(self, by: int) -> None:
        self._about.move(by * max(self._about.size.height - 1, 1))

    def on_text_area_changed(self) -> None:
        self.keep({str(field.id): field.value.strip() for field in self._fields})

    def action_close(self) -> None:
        self.on_text_area_changed()
        super().action_close()

    async def action_submit(self) -> None:
        self.action_close()
        await self._submit(self.draft)


class PatientForm(Form):
    """It stays open until `submit` closes it, so that a refusal loses nothing typed."""

    async def action_submit(self) -> None:
        typed = {str(field.id): field.value for field in self._fields}
        self.attempt(lambda: self._submit(typed))
