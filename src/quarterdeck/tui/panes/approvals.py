"""Pane 4: what waits for the operator. Out of focus it is a list; in focus, one in full."""

from collections.abc import Callable, Sequence

from textual.content import Content
from textual.timer import Timer

from quarterdeck.model.approval import Approval
from quarterdeck.model.text import one_line, visible
from quarterdeck.tui.canvas import Line, Pager, paragraphs
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, KEY, MUTED, WARN, hint, text
from quarterdeck.tui.mirror import Mirror

SETTLE_SECONDS = 0.7  # longer than a keyboard waits before it repeats a held key
REPEAT_CHARACTERS = 40


class ApprovalsPane(Pager, can_focus=True):
    def __init__(self, mirror: Mirror, on_select: Callable[[], None]) -> None:
        super().__init__(id="approvals")
        self._mirror, self._on_select = mirror, on_select
        self.selected: Approval | None = None
        self._settling: Timer | None = None
        self._read = False  # the end of the selected one has been in view
        mirror.listen(self._follow)

    def why_not_answer(self) -> str | None:
        if not self.selected:
            return "nothing waits for you"
        return "this approval has only just appeared" if self._settling else None

    def why_not_allow(self) -> str | None:
        if reason := self.why_not_answer():
            return reason
        assert self.selected
        if self.selected.deny_only:
            return "this request cannot be shown whole, so it can only be denied"
        if self.selected.kind == "permission" and not (self._read or self._end_in_view):
            how = f"{key('page_down')} pages down, {key('end')} goes to its end"
            return f"there is more of this request to read: {how}"
        return None

    def why_not_allow_for_task(self) -> str | None:
        return self.why_not_allow() or (self.selected.why_not_for_task if self.selected else None)

    def why_no_rule(self) -> str | None:
        plain = self.selected and self.selected.rule
        return self.why_not_allow() or (None if plain else "no plain rule would allow just this")

    def hold_if_settling(self) -> None:
        """A key that came too early starts the wait again, so a held key never gets through."""
        if self._settling:
            self.settle()

    def step(self, by: int) -> None:
        if self.selected:
            waiting = self._waiting
            self._select(waiting[(waiting.index(self.selected) + by) % len(waiting)])

    def select_for(self, task_id: int) -> Approval | None:
        found = next((each for each in self._waiting if each.task == task_id), None)
        if found:
            self._select(found)
        return found

    def redraw(self) -> None:
        self._read = self._read or self._end_in_view
        super().redraw()
        self.call_later(self._on_select)

    def captions(self) -> tuple[Content, Content]:
        title, waiting = text(f"{key('pane_approvals')} Approvals"), self._waiting
        if not self.selected:
            return title + text("  none", f"not bold {MUTED}"), text("")
        if not self.has_class("current"):
            return title + text(f"  ! {len(waiting)} waiting"), hint(key("inbox"), "to answer")
        place = f"  {waiting.index(self.selected) + 1} of {len(waiting)}"
        return title + text(place), text("just appeared" if self._settling else self.position)

    def draw(self) -> Sequence[Content]:
        if not self.selected:
            return Line(text("Agents' requests and questions wait here.", MUTED)).rows(
                self.size.width
            )
        if self.has_class("current"):
            return super().draw()
        rows: list[Content] = []
        waiting, (width, height) = self._waiting, self.size
        for approval in waiting[:height]:
            summary = Line(text(one_line(approval.summary, 200)), text("  "), len(waiting) == 1)
            rows += [
                text(f"#{approval.task} ", MUTED) + _headline(approval),
                *summary.rows(width),
            ]
        return rows[:height]

    @property
    def _waiting(self) -> list[Approval]:
        return [approval for _, approval in sorted(self._mirror.approvals.items())]

    @property
    def _end_in_view(self) -> bool:
        return self.has_class("current") and self.size.height > 0 and self.at_end

    def _follow(self) -> None:
        same = self._mirror.approvals.get(self.selected.id) if self.selected else None
        if same and same == self.selected:
            self.redraw()
        elif self.selected or self._mirror.approvals:
            self.settle()
            self._select(same or next(iter(self._waiting), None))

    def _select(self, approval: Approval | None) -> None:
        self.selected, self._read = approval, False
        self.show(self._describe(approval) if approval else ())

    def settle(self) -> None:
        if self._settling:
            self._settling.stop()
        self._settling = self.set_timer(SETTLE_SECONDS, self._settled)

    def _settled(self) -> None:
        self._settling = None
        self.redraw()

    def _describe(self, approval: Approval) -> list[Line]:
        task = self._mirror.tasks.get(approval.task)
        about = f"Task {approval.task}: {task.title}" if task else f"Task {approval.task}"
        if task and len(task.packages) > 1 and approval.package:
            about += f" · {approval.package}"
        lines = [
            Line(text(f"Approval {approval.id}: ", MUTED) + _headline(approval)),
            Line(text(about, MUTED), wraps=False),
        ]
        lines += [Line(), *request_lines(approval)]
        if approval.options:
            lines += [Line(), *(Line(text(each), text("• ", MUTED)) for each in approval.options)]
        if approval.because:
            lines += [Line(), Line(text(f"It asks because {approval.because}.", WARN))]
        if approval.scope:
            lines += [Line(), _offer("allow_for_task", f"allows {approval.scope} for the task")]
        if approval.rule:
            lines.append(_offer("allow_always", "allows it always, by a rule"))
        if approval.deny_only:
            lines += [
                Line(),
                Line(text("Not all of it is here, so it can only be denied.", BAD)),
            ]
        return lines


def request_lines(approval: Approval) -> list[Line]:
    """The detail, after whatever the summary says that the detail does not."""
    summary, detail = visible(approval.summary), visible(approval.detail)
    if not detail.strip():
        return list(paragraphs(summary, "bold"))
    repeated = summary.rfind(one_line(detail, REPEAT_CHARACTERS).removesuffix("…"))
    lead_in = (summary[:repeated] if repeated >= 0 else summary).strip()
    # The mark tells a new line of a command from a wrapped one.
    mark = text("› " if approval.kind == "permission" else "", MUTED)
    body = (Line(text(line, "bold"), mark) for line in detail.split("\n"))
    return [*(paragraphs(lead_in) if lead_in else ()), *body]


def _offer(action: str, effect: str) -> Line:
    return Line(text(effect, MUTED), text(f"{key(action)} ", KEY))


def _headline(approval: Approval) -> Content:
    return text(approval.headline, WARN)
