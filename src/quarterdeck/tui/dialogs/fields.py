"""Inputs, with no blinking and no key that needs an extended keyboard protocol."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input, TextArea

from quarterdeck.tui.look import GOOD, MUTED, text

WRITING = (("ctrl+j", "new line"), ("ctrl+g", "editor"))


class Prose(TextArea):
    """Enter is the dialog's, so a new line has keys of its own."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+j,shift+enter", "new_line")]

    def __init__(self, value: str, placeholder: str, id: str) -> None:
        super().__init__(
            value, placeholder=text(placeholder), compact=True, highlight_cursor_line=False, id=id
        )
        self.cursor_blink = False
        self.match_cursor_bracket = False

    @property
    def value(self) -> str:
        return self.text

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def action_new_line(self) -> None:
        self.move_cursor(self.replace("\n", *self.selection).end_location)


class Word(Input):
    def __init__(self, value: str, placeholder: str, id: str) -> None:
        super().__init__(value, text(placeholder).plain, compact=True, id=id)
        self.cursor_blink = False


class Toggle(Widget, can_focus=True):
    """Its value is text, like the others': empty for off."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("space", "flip")]

    class Changed(Message):
        pass

    def __init__(self, value: str, placeholder: str, id: str) -> None:
        super().__init__(id=id)
        self.value, self._meaning = value, placeholder

    def render(self) -> Content:
        return (text("[x] ", GOOD) if self.value else text("[ ] ")) + text(self._meaning, MUTED)

    def on_click(self) -> None:
        self.action_flip()

    def action_flip(self) -> None:
        self.value = "" if self.value else "on"
        self.refresh()
        self.post_message(self.Changed())
