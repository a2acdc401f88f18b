"""The new-task form: the text, its options, and below them the plan that Enter confirms."""

import os
from collections.abc import Callable, Iterator, MutableMapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.containers import Grid
from textual.widget import Widget
from textual.widgets import Static

from quarterdeck.model.describe import plan_rows
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.schedule import When
from quarterdeck.model.task import Task
from quarterdeck.protocol.commands import MakePlan, Submit
from quarterdeck.protocol.schedule_commands import AddSchedules, EditSchedule, ExplainWhen
from quarterdeck.protocol.team_commands import AwaitProposal, GetChoices
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.cost.dialogs import OverBudget
from quarterdeck.tui.dialogs.base import Dialog, Passage
from quarterdeck.tui.dialogs.fields import WRITING, Prose, Toggle, Word
from quarterdeck.tui.dialogs.options import OPTIONS, WHEN, proposal_from, request_from
from quarterdeck.tui.dialogs.sheets import Sheet
from quarterdeck.tui.hosts import doubt
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, MUTED, WARN, text
from quarterdeck.tui.planning import kept
from quarterdeck.tui.planning.changes import Parts
from quarterdeck.tui.planning.editor import PlanEditor

if TYPE_CHECKING:
    from quarterdeck.tui.deck import Deck

UNCONFINED = (
    "Nothing will confine the agent or the checks. They can read, change and delete whatever "
    "you can, outside the project too."
)


_TIME_FIRST = (
    WHEN._replace(meaning="02:30, +2h, 22:00-06:00, off-peak or a cron line", wide=True),
    *(o._replace(wide=o.wide or o.id == "packages_file") for o in OPTIONS if o is not WHEN),
)


class _Offer(NamedTuple):
    plan: Plan
    values: dict[str, str]  # what it was made from
    command_id: str  # confirming it twice, after a lost reply, queues one task


class NewTask(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "go_on", priority=True),
        Binding("ctrl+t", "edit_packages", priority=True),
        Binding("ctrl+o", "templates", priority=True),
        Binding("tab", "step(1)", priority=True),
        Binding("shift+tab", "step(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
        Binding("pageup", "page(-1)", priority=True),
    ]

    def __init__(
        self,
        deck: "Deck",
        draft: MutableMapping[str, str],
        queued: Callable[[Task], None] | None,
        schedule: int | None = None,
    ) -> None:
        """`draft` outlives the form, so that closing it loses nothing.

        With no `queued` it makes a schedule, or changes the one that is given.
        """
        later = f"Edit schedule {schedule}" if schedule else "New schedule"
        super().__init__("New task" if queued else later, draft)
        self._schedule, self._starts = schedule, ""
        self._deck, self._queued = deck, queued
        self._text = Prose(
            draft.get("text", ""), "What should be done? ctrl+g opens $EDITOR", id="text"
        )
        self._fields: dict[str, Prose | Word | Toggle] = {"text": self._text}
        self._summary = Static(id="summary")
        self._options = Grid(id="options", classes="hidden")
        self._plan = Passage(id="plan", classes="hidden")
        self._plan.heading = "Plan"
        self._offered: _Offer | None = None
        self._awaited: int | None = None  # the architect's task

    def parts(self) -> Iterator[Widget]:
        yield from (self._text, self._summary, self._options, self._plan)

    async def on_mount(self) -> None:
        self.set_focus(self._text)
        if not self._queued:  # the time comes straight after the text
            await self.action_step(0)
        self._show()

    def on_text_area_changed(self) -> None:
        self.keep(self._values)
        self._drop_outdated_plan()

    on_input_changed = on_toggle_changed = on_text_area_changed

    def action_close(self) -> None:
        self.draft.update(self._values)
        super().action_close()

    async def action_step(self, by: int) -> None:
        if len(self._fields) == 1:
            await self._options.mount_all(self._option_widgets())
        fields = list(self._fields.values())
        at = fields.index(self.focused) if self.focused in fields else 0
        self._options.remove_class("hidden")
        self.set_focus(fields[(at + by) % len(fields)], scroll_visible=True)
        self._show()

    def action_templates(self) -> None:
        from quarterdeck.tui.schedules.saved import Saved

        async def reopen() -> None:
            await self._deck.open(NewTask(self._deck, self.draft, self._queued, self._schedule))

        self.action_close()
        self._deck.verbs.start(Saved(self._deck, self.draft, reopen).choose)

    def action_page(self, by: int) -> None:
        self._plan.move(by * max(self._plan.size.height - 1, 1))

    async def action_go_on(self) -> None:
        self._drop_outdated_plan()
        if self.busy:
            return
        if not (offer := self._offered):
            self.attempt(self._make_plan)
        elif (outlook := offer.plan.outlook) and outlook.short and not self._when:
            go_over = partial(self._confirm, offer._replace(plan=offer.plan.over_budget()))
            await self._deck.open(OverBudget(outlook, go_over, partial(self._economise, offer)))
        else:
            await self._confirm(offer)

    def _economise(self, offer: _Offer) -> None:
        async def replan() -> None:
            request = offer.plan.request.economical()
            self._offer(await self._deck.mirror.client.call(MakePlan(request)))

        self.attempt(replan)

    async def _confirm(self, offer: _Offer) -> None:
        if offer.plan.request.native:
            submit = partial(self.attempt, partial(self._submit, offer))
            about = list(paragraphs(UNCONFINED))
            await self._deck.open(Sheet("Run without a sandbox?", about, "run it", submit))
        else:
            self.attempt(partial(self._submit, offer))

    async def action_edit_packages(self) -> None:
        self._drop_outdated_plan()
        self.attempt(self._open_editor)

    async def _open_editor(self) -> None:
        if not self._offered:
            await self._make_plan()
        if not (offer := self._offered):
            return
        plan, client = offer.plan, self._deck.mirror.client
        if plan.race or plan.request.architect:
            why = "All in a race get one brief" if plan.race else "The architect has yet to answer"
            raise Refused("not_now", f"{why}, so there are no packages to edit.")

        async def replan(parts: Parts) -> Plan:
            edits = kept.Edits(kept.source(offer.values), parts, plan.request.branch)
            request = edits.applied_to(request_from(offer.values, self._deck.place.project))
            edited = await client.call(MakePlan(request))
            kept.keep(self.draft, edits)
            self._offer(edited)
            return edited

        choices = await client.call(GetChoices(plan.request.project))
        if self.app.screen is self:
            await self._deck.open(PlanEditor(self._deck, plan, choices, replan))

    @property
    def _values(self) -> dict[str, str]:
        values = {**self.draft, **{name: field.value for name, field in self._fields.items()}}
        return {"text": "", **{option.id: "" for option in OPTIONS}, **values}

    @property
    def _when(self) -> When | None:
        return When.typed(typed) if (typed := self._values["when"].strip()) else None

    def _option_widgets(self) -> Iterator[Widget]:
        installed = ", ".join(agent.id for agent in self._deck.mirror.agents or () if agent.path)
        for option in OPTIONS if self._queued else _TIME_FIRST:
            meaning = installed if option.id == "agent" and installed else option.meaning
            field = option.widget(self.draft.get(option.id, ""), meaning, option.id)
            self._fields[option.id] = field.set_class(option.wide, "wide")
            yield from (Static(text(option.label), classes="label"), field)

    def _drop_outdated_plan(self) -> None:
        if self._offered and self._offered.values != self._values:
            self._offered = None
            self.refuse("")
            self._show()

    async def _make_plan(self) -> None:
        values = self._values
        request = request_from(values, self._deck.place.project)
        if not (when := self._when) and not self._queued:
            raise Refused("bad_when", "When is empty. Give a time, a window or a cron line.")
        self._starts = await self._deck.mirror.client.call(ExplainWhen(when)) if when else ""
        if edits := kept.edits(values):
            request = edits.applied_to(request)
        elif task := proposal_from(values) or int(values.get(kept.asked(values), 0)):
            request = await self._proposed(request, task, kept.asked(values))
        with self._deck.progress.of("Planning"):
            plan = await self._deck.mirror.client.call(MakePlan(request))
        if self.is_attached and values == self._values:
            self._offer(plan)

    async def _proposed(self, request: Request, task: int, asked: str) -> Request:
        self._awaited, self._offered = task, None
        self._show()
        try:
            return (await self._deck.mirror.client.call(AwaitProposal(task))).applied_to(request)
        except QuarterdeckError as error:
            if error.exit_code in (1, 2):  # it came to nothing, so Enter offers to ask afresh
                self.draft.pop(asked, None)
            raise
        finally:
            self._awaited = None
            if self.is_attached:
                self._show()

    def _offer(self, plan: Plan) -> None:
        self._offered = _Offer(plan, self._values, os.urandom(16).hex())
        starts = paragraphs(self._starts, "bold", text(f"{'Starts':<9}", MUTED))
        self._plan.show([*(starts if self._starts else ()), *plan_lines(plan)])
        self._options.add_class("hidden")
        self.set_focus(self._text)
        self._show()

    async def _submit(self, offer: _Offer) -> None:
        try:
            with doubt.told_in(self, self._deck.mirror):
                task = await self._send(offer)
        except Refused as refusal:
            self._offered = None
            self._show()
            if refusal.code != "plan_changed":
                raise
            await self._make_plan()
            raise Refused(
                refusal.code, "The plan has changed. Read it and confirm again."
            ) from None
        if task and self._queued:
            self._queued(task)
        if task and offer.plan.request.architect:
            self.draft[kept.asked(offer.values)] = str(task.id)
            if self.is_attached:
                await self._make_plan()
            return
        self.action_close()
        self.draft.clear()
        self.draft.update({each.id: offer.values[each.id] for each in OPTIONS if each.sticks})

    async def _send(self, offer: _Offer) -> Task | None:
        """None for what was scheduled. An architect is always asked at once."""
        call, typed = self._deck.mirror.client.call, offer.values["when"].strip()
        if not typed or offer.plan.request.architect:
            return await call(Submit(offer.plan), offer.command_id)
        if self._schedule:
            change = EditSchedule(self._schedule, When.typed(typed), offer.plan)
            row = await call(change, offer.command_id)
        else:
            [row] = await call(AddSchedules((offer.plan,), When.typed(typed)), offer.command_id)
        listed = f" {key('schedules')} lists them."
        self._deck.say(f"Schedule {row.id}: {row.next}." + listed * bool(self._queued))
        return None

    def _show(self) -> None:
        values, editing = self._values, not self._options.has_class("hidden")
        chosen = [
            text(f"{option.label.lower()} ", MUTED) + text(value.strip().replace("\n", "; "))
            for option in OPTIONS
            if (value := values[option.id]).strip()
        ]
        if kept.KEY in values:
            state = "edited" if kept.edits(values) else "edits set aside, as the task has changed"
            chosen.insert(0, text("packages ", MUTED) + text(state, WARN))
        if self._awaited:
            waits = f"The architect is at work: task {self._awaited}."
            waits += f" esc leaves it; {key('new')} comes back."
            chosen = [text(waits, WARN)]
        self._summary.update(text("  ").join(chosen))
        self._summary.set_class(editing or not chosen, "hidden")
        self._plan.set_class(editing or not self._offered, "hidden")
        self._plan.refit()
        if editing:
            self._offered = None
        go_on = (
            "enter",
            ("schedule it" if self._when else "queue it") if self._offered else "plan",
        )
        request = self._offered and self._offered.plan.request
        if request and request.architect:
            go_on = ("enter", "ask the architect")
        if isinstance(self.focused, Toggle):
            edit = [("space", "switch")]
        else:
            edit = [WRITING[0]] if isinstance(self.focused, Prose) else []
        if not editing and not request:
            edit.append(("ctrl+o", "templates"))
        if request and not request.architect and not request.race:
            edit = [("ctrl+t", "edit packages")]
        self.offer(go_on, ("tab", "next" if editing else "options"), *edit, ("esc", "close"))


def plan_lines(plan: Plan, rows: list[tuple[str, str]] | None = None) -> list[Line]:
    colours = {
        "Note": WARN,
        "Budget": f"bold {WARN}" if plan.outlook and plan.outlook.short else "",
        "Sandbox": f"bold {BAD}" if plan.sandbox == "none" else "",
        "Checks": "" if plan.checks or any(each.checks for each in plan.packages) else WARN,
    }
    lines: list[Line] = []
    reasons: list[Line] = []  # last, or at 24 rows they push the sandbox and warnings out of view
    section = ""
    for label, value in plan_rows(plan) if rows is None else rows:
        section = label or section
        place = reasons if section in ("Assumes", "Or") else lines
        lead = text(f"{'Or route' if label == 'Or' else label:<9}", MUTED)
        place += paragraphs(value, colours.get(section, ""), lead)
    return lines + reasons
