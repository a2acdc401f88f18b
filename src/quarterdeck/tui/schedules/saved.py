"""Beside the new-task form: templates, and many tasks from one file."""

import os
from collections.abc import Awaitable, Callable, Mapping, MutableMapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from quarterdeck.model.describe_many import shared_and_own
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import Template, When
from quarterdeck.model.text import count, one_line
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.protocol.commands import Call
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.dialogs.fields import Toggle
from quarterdeck.tui.dialogs.menu import Entry, Menu
from quarterdeck.tui.dialogs.new_task import plan_lines
from quarterdeck.tui.dialogs.options import WHEN, request_from
from quarterdeck.tui.dialogs.sheets import Field, PatientForm
from quarterdeck.tui.hosts import tilde
from quarterdeck.tui.look import MUTED, text
from quarterdeck.tui.schedules.drafts import draft_of

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

Typed = Mapping[str, str]

_FILE = "One task a line, a Markdown list, or [[task]] tables in TOML. All are shown first."
_SAVE = "The text and the options are saved. Each {{word}} in the text is a parameter."


class Saved:
    """`draft` is the form's, and `reopen` shows the form again."""

    def __init__(
        self, deck: "Deck", draft: MutableMapping[str, str], reopen: Callable[[], Awaitable[None]]
    ) -> None:
        self._deck, self._draft, self._reopen = deck, draft, reopen
        self._call = deck.mirror.client.call
        self._form: PatientForm | None = None

    async def choose(self) -> None:
        templates = await self._call(commands.ListTemplates())
        no_text = None if self._draft.get("text", "").strip() else "the form has no text"
        none = None if templates else "there are no templates"
        entries = [
            *_entries(templates, self._use),
            Entry("s", "Save the form as a template", self._save, no_text),
            Entry("x", "Remove a template", partial(self._remove, templates), none),
            Entry("f", "Many tasks from a file", self.from_file),
        ]
        await self._deck.open(Menu("Templates", lambda _: entries))

    async def from_file(self) -> None:
        fields = [
            Field("file", "File", "its path, from the project"),
            Field("when", WHEN.label, f"now; or {WHEN.meaning}", value=self._draft.get("when", "")),
        ]
        await self._ask("Many tasks from a file", _FILE, fields, "plan them", self._plan_file)

    async def _use(self, template: Template) -> None:
        async def fill(typed: Typed) -> None:
            values = dict(zip(template.parameters, typed.values(), strict=True))
            request = await self._call(
                commands.FillTemplate(template.name, values, Request("", ""))
            )
            stays = {name: self._draft.get(name, "") for name in ("project", "when")}
            self._draft.update(draft_of(request) | stays)
            self._close()
            await self._reopen()

        fields = [Field(f"p{at}", name, name) for at, name in enumerate(template.parameters)]
        if fields:
            await self._ask(template.name, template.request.text, fields, "fill the form", fill)
        else:
            self._deck.verbs.start(partial(fill, {}))

    async def _save(self) -> None:
        async def save(typed: Typed) -> None:
            name, request = typed["name"].strip(), self._request()
            await self._call(commands.SaveTemplate(name, request, bool(typed["overwrite"])))
            self._close()
            self._deck.say(f"Saved the template {name}.")

        fields = [
            Field("name", "Name", "letters, digits and dashes"),
            Field("overwrite", "Overwrite", "one of the same name", Toggle),
        ]
        await self._ask("Save as a template", _SAVE, fields, "save", save)

    async def _remove(self, templates: Sequence[Template]) -> None:
        async def ask(template: Template) -> None:
            work = partial(self._call, commands.RemoveTemplate(template.name))
            question = f"Remove {template.name}?"
            await self._deck.verbs.confirm(question, template.request.text, "remove it", work)

        await self._deck.open(Menu("Remove which template?", lambda _: _entries(templates, ask)))

    async def _plan_file(self, typed: Typed) -> None:
        when = When.typed(typed["when"]) if typed["when"].strip() else None
        lines: list[Line] = []
        if when:
            lines += paragraphs(f"Each starts {await self._call(commands.ExplainWhen(when))}\n")
        file = os.path.join(self._deck.place.project, tilde.expand(typed["file"].strip()))
        planned = await self._call(commands.PlanFile(file, self._request()))
        shared, own = shared_and_own(planned)
        lines += [*plan_lines(planned[0].plan, shared), Line()]
        for each, rows in zip(planned, own, strict=True):
            lines += paragraphs(each.plan.title, "bold", text(f"{f'Line {each.line} ':<9}", MUTED))
            lines += plan_lines(each.plan, rows)
        plans = tuple(each.plan for each in planned)
        tasks, verb = count(len(plans), "task"), "schedule" if when else "queue"

        async def send() -> None:
            command: Call[Any] = (
                commands.AddSchedules(plans, when) if when else commands.SubmitAll(plans)
            )
            await self._call(command)
            self._deck.say(f"{verb.title()}d {tasks}.")

        self._close()
        bare = " without a sandbox" * any(plan.request.native for plan in plans)
        await self._deck.verbs.confirm(f"{verb.title()} {tasks}{bare}?", lines, f"{verb} all", send)

    def _request(self) -> Request:
        return request_from(self._draft, self._deck.place.project)

    async def _ask(
        self,
        title: str,
        about: str,
        fields: Sequence[Field],
        verb: str,
        send: Callable[[Typed], Awaitable[None]],
    ) -> None:
        self._form = PatientForm(title, list(paragraphs(about)), fields, verb, send)
        await self._deck.open(self._form)

    def _close(self) -> None:
        if self._form:
            self._form.action_close()


def _entries(
    templates: Sequence[Template], pick: Callable[[Template], Awaitable[None]]
) -> list[Entry]:
    return [
        Entry(str(at) * (at < 10), f"{t.name}: {one_line(t.request.text)}", partial(pick, t))
        for at, t in enumerate(templates, 1)
    ]
