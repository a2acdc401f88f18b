"""Talk to a package's agent, and see how far each message has got."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.widget import Widget

from quarterdeck.model.message import Message
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import Call
from quarterdeck.protocol.message_commands import EditMessage, Send, SendNow, WithdrawMessage
from quarterdeck.tui.canvas import Canvas, Line, window
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import WRITING, Prose
from quarterdeck.tui.look import MUTED, list_row, text
from quarterdeck.tui.panes.tabs.packages import message_row

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck


class _Sent(Canvas):
    messages: Sequence[Message] = ()
    chosen: int | None = None  # by id; None while the field has the keys
    _top = 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.messages)

    def draw(self) -> Sequence[Content]:
        ids = [message.id for message in self.messages]
        cursor = ids.index(self.chosen) if self.chosen in ids else len(ids) - 1
        shown = window(self._top, cursor, self.size.height, len(ids))
        self._top = shown.start
        rows = {ids[n]: message_row(self.messages[n]) for n in shown}
        return [
            list_row(row.truncate(self.size.width - 1, ellipsis=True, pad=True), n == self.chosen)
            for n, row in rows.items()
        ]


class Conversation(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "send", priority=True),
        Binding("ctrl+t", "send(True)", priority=True),
        Binding("ctrl+x", "withdraw", priority=True),
        Binding("up", "choose(-1)", priority=True),
        Binding("down", "choose(1)", priority=True),
    ]

    def __init__(self, deck: "Deck", task: Task, package: str) -> None:
        whom = task.package(package).agent + (f" on {package}" if task.packages[1:] else "")
        super().__init__(f"Message {whom}, task {task.id}", deck.draft("message", task.id, package))
        self._deck, self._task_id, self._package = deck, task.id, package
        self._editing: int | None = None
        self._about, self._sent = Passage(), _Sent(id="sent")
        prompt = "What should it know? @path attaches a file or an image"
        self._text = Prose(self.draft.get("text", ""), prompt, id="text")

    def parts(self) -> Iterator[Widget]:
        self._follow()
        yield from (self._about, self._sent, self._text)

    def on_mount(self) -> None:
        self.set_focus(self._text)
        self._deck.mirror.listen(self._follow)

    def on_unmount(self) -> None:
        self._deck.mirror.unlisten(self._follow)

    def on_text_area_changed(self) -> None:
        self.keep({"text": self._text.text})
        if self._text.text:
            self._sent.chosen = None
        self._follow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "choose":
            return not self._text.text
        return action != "withdraw" or self._chosen is not None

    def action_choose(self, by: int) -> None:
        places = [*(message.id for message in self._sent.messages), None]
        at = places.index(self._sent.chosen) if self._chosen else len(places) - 1
        self._sent.chosen, self._editing = places[max(min(at + by, len(places) - 1), 0)], None
        self._follow()

    def action_withdraw(self) -> None:
        assert self._chosen
        self._order(WithdrawMessage(self._task_id, self._chosen.id))

    def action_send(self, now: bool = False) -> None:
        chosen, words = self._chosen, self._text.text
        if chosen and (now or chosen.can_be_sent_again):
            self._order(SendNow(self._task_id, chosen.id), close=True)
        elif chosen and chosen.receipt == "queued":
            self._editing = chosen.id
            self._text.text = chosen.text
            self._text.move_cursor(self._text.document.end)
        elif self._editing and words.strip():
            self._order(EditMessage(self._task_id, self._editing, words))
        elif words.strip():
            self._order(Send(self._task_id, words, self._package, now), close=True)

    def action_close(self) -> None:
        self.keep({"text": self._text.text})
        super().action_close()

    @property
    def _chosen(self) -> Message | None:
        return next((m for m in self._sent.messages if m.id == self._sent.chosen), None)

    def _order(self, command: Call[Task], close: bool = False) -> None:
        def sent(task: Task) -> None:
            self._text.text = self.draft["text"] = ""
            if close:
                self.action_close()
                self._deck.mirror.learn([task])
                self._deck.queue.select(task.id)

        async def order() -> None:
            self._editing = None  # if it has gone meanwhile, the text can be sent as a new one
            await self._deck.verbs.set_going(command, sent)

        self.attempt(order)

    def _follow(self) -> None:
        task = self._deck.mirror.tasks.get(self._task_id)
        if task is None:
            return
        self._about.update([Line(text(_what_happens(task, self._package), MUTED))])
        self._sent.messages = [m for m in task.messages if m.package == self._package]
        self._sent.refit()
        self._sent.redraw()
        self.offer(*self._keys(task), ("esc", "close"))

    def _keys(self, task: Task) -> list[tuple[str, str]]:
        withdraw, now = ("ctrl+x", "withdraw"), ("ctrl+t", "send now")
        if (chosen := self._chosen) and chosen.receipt == "queued":
            return [("enter", "edit"), now, withdraw]
        if chosen and chosen.receipt == "sending":
            return [now]
        if chosen:
            return [("enter", "send again"), withdraw] if chosen.can_be_sent_again else []
        if self._editing:
            return [("enter", f"save message {self._editing}")]
        keys = [("enter", "send"), ("ctrl+j", "new line")]
        if self._sent.messages and not self._text.text:
            keys[1] = ("↑", "earlier ones")
        return [*keys, now if task.package(self._package).status.working else WRITING[1]]


def _what_happens(task: Task, name: str) -> str:
    package = task.package(name)
    if task.landed or task.continued_by:
        return "It has landed, so a message starts a new task in the same conversation."
    if package.status.ended or package in task.parked:
        return "A message sets the agent going again; its work is then checked."
    if package.status is Status.QUEUED and not package.attempts:
        return "It has not started: a message goes with its brief."
    if package.status in (Status.QUEUED, Status.VERIFYING):
        return "A message goes with the agent's next turn, and nothing lands before that."
    return "It joins the running turn if this agent can, or else follows it."
