"""Ask for some text, or for one of a few suggested answers."""

from collections.abc import Awaitable, Callable, Iterator, MutableMapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget

from quarterdeck.tui.canvas import Line
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import WRITING, Prose
from quarterdeck.tui.look import list_row, text

OPTIONS_IN_VIEW = 6


class Ask(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", priority=True),
        Binding("down", "choose(1)", priority=True),
        Binding("up", "choose(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(
        self,
        title: str,
        about: Sequence[Line],
        prompt: str,
        options: Sequence[str],
        send: Callable[[str], Awaitable[None]],
        draft: MutableMapping[str, str],
    ) -> None:
        super().__init__(title, draft)
        self._options, self._send = options, send
        self._about, self._list = Passage(classes="about"), Passage(id="options")
        self._about.lines = about
        self._chosen = 0
        prompt = "Or type an answer of your own" if options else prompt
        self._text = Prose(draft.get("text", ""), prompt, id="text")

    def parts(self) -> Iterator[Widget]:
        self._show_choice()
        yield self._about
        if self._options:
            yield self._list
        yield self._text

    def on_mount(self) -> None:
        self.set_focus(self._text)

    def on_text_area_changed(self) -> None:
        self.keep({"text": self._text.text})
        self._show_choice()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or self._choosing

    def action_choose(self, by: int) -> None:
        self._chosen = (self._chosen + by) % len(self._options)
        self._show_choice()

    def action_page(self, by: int) -> None:
        self._about.move(by * max(self._about.size.height - 1, 1))

    def action_close(self) -> None:
        self.keep({"text": self._text.text})
        super().action_close()

    def action_send(self) -> None:
        answer = self._options[self._chosen] if self._choosing else self._text.text

        async def send() -> None:
            await self._send(answer)
            if self not in self.app.screen_stack[:-1]:  # else a question about it is still open
                self.sent()

        if answer.strip():
            self.attempt(send)

    def sent(self) -> None:
        self.action_close()
        self.draft.clear()

    @property
    def _choosing(self) -> bool:
        return bool(self._options) and not self._text.text

    def _show_choice(self) -> None:
        chosen = self._chosen if self._choosing else None
        lines = [
            Line(
                text(option, "bold" if index == chosen else ""),
                list_row(text(" "), index == chosen),
            )
            for index, option in enumerate(self._options)
        ]
        first = max(self._chosen - OPTIONS_IN_VIEW + 1, 0)
        self._list.update(lines[first : first + OPTIONS_IN_VIEW])
        keys = [("↑↓", "choose")] if self._choosing else WRITING
        self.offer(("enter", "send"), *keys, ("esc", "close"))
