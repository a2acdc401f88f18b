"""Writing comments on lines, and sending them all back as one request."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from quarterdeck.model.review import QUOTED_CHARACTERS, Spot, rework_request
from quarterdeck.model.text import count, one_line, visible
from quarterdeck.protocol.commands import Rework
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.look import MUTED, text

if TYPE_CHECKING:
    from quarterdeck.system.drafts import Draft
    from quarterdeck.tui.review.screen import ReviewScreen


class Comments:
    def __init__(self, view: "ReviewScreen") -> None:
        self._view = view
        self._kept = view.deck.draft("comments", view.subject.id)  # by their spots, as JSON
        self.written: dict[Spot, str] = {}
        for about, words in self._kept.items():
            self.written[_spot(about)] = words

    async def write(self) -> None:
        from quarterdeck.tui.dialogs.fields import Prose
        from quarterdeck.tui.dialogs.sheets import Field, Form

        code, scope = self._view.code, self._view.reader.scope
        assert scope
        spot = code.comment.spot if code.comment else replace(code.spot, round=scope.round)

        async def keep(values: Mapping[str, str]) -> None:
            self.written[spot] = values["text"]
            self._forget(*([] if values["text"] else [spot]))
            self._draft(spot).clear()

        field = Field("text", "", "What should be different?", Prose, self.written.get(spot, ""))
        form = Form("Comment", _quote(spot), [field], "keep", keep, self._draft(spot))
        await self._view.deck.open(form)

    def delete(self) -> None:
        """Its words stay as the line's draft, so a slip of the finger loses nothing."""
        comment = self._view.code.comment
        assert comment
        self._draft(comment.spot)["text"] = comment.words
        self._forget(comment.spot)

    async def delete_all(self) -> None:
        from quarterdeck.tui.dialogs.sheets import Sheet

        question = f"Delete {count(len(self.written), 'comment')}?"
        delete = partial(self._forget, *self.written)
        await self._view.deck.open(Sheet(question, self._listing(), "delete", delete))

    async def send(self) -> None:
        from quarterdeck.tui.dialogs.fields import Prose
        from quarterdeck.tui.dialogs.sheets import Field, Form

        view, comments = self._view, self._in_order()
        deck, task_id, number = view.deck, view.subject.id, count(len(comments), "comment")

        def sent(_: object) -> None:
            self._draft(None).clear()
            self._forget(*(spot for spot, _ in comments))
            view.close()
            deck.say(f"Task {task_id} went back with {number}.")

        async def submit(values: Mapping[str, str]) -> None:
            rework = Rework(task_id, rework_request(comments, values["text"]))
            deck.verbs.start(partial(deck.verbs.set_going, rework, sent))

        field = Field("text", "", "Anything about the change as a whole? (optional)", Prose)
        title = f"Rework task {task_id}: {number}"
        await deck.open(Form(title, self._listing(), [field], "send", submit, self._draft(None)))

    def _forget(self, *spots: Spot) -> None:
        for spot in spots:
            self.written.pop(spot, None)
        self._kept.become({msgspec.json.encode(s).decode(): w for s, w in self.written.items()})
        if self._kept.problem:
            self._view.deck.say(self._kept.problem, problem=True)
        self._view.reader.comments_changed()

    def _draft(self, spot: Spot | None) -> "Draft":
        """What is being typed about it; with none, about the change as a whole."""
        return self._view.deck.draft("comment", self._view.subject.id, spot)

    def _in_order(self) -> list[tuple[Spot, str]]:
        return sorted(self.written.items(), key=lambda each: (each[0].path, each[0].line))

    def _listing(self) -> list[Line]:
        lines: list[Line] = []
        for spot, words in self._in_order():
            lines += [*_quote(spot), *paragraphs(words, "$accent", text("» ", "$accent"))]
        return lines


def _spot(kept: str) -> Spot:
    try:
        return msgspec.json.decode(kept, type=Spot)
    except msgspec.DecodeError:  # taking a secret out of the quoted code can break it
        return Spot(kept)


def _quote(spot: Spot) -> list[Line]:
    code = one_line(visible(spot.code.removesuffix("\r")), QUOTED_CHARACTERS)
    quoted = [Line(text(code), text("│ ", MUTED))] if code else []
    return [Line(text(visible(str(spot)), "bold")), *quoted]
