"""The main screen: five panes, which of them is current, and how much room each gets."""

import inspect
from functools import cached_property, partial
from typing import TYPE_CHECKING

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widget import Widget

from quarterdeck.model.terminal import SCROLLBACK_ROWS, UNCONFINED
from quarterdeck.model.text import plain
from quarterdeck.tui import actions
from quarterdeck.tui.absence import Absence
from quarterdeck.tui.bars import MIN_HEIGHT, MIN_WIDTH, Footer, Header, TooSmall
from quarterdeck.tui.canvas import Canvas
from quarterdeck.tui.inbox.alerts import Alerts
from quarterdeck.tui.look import hint, hints, stylesheet, text
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.panes.approvals import ApprovalsPane
from quarterdeck.tui.panes.ledger import LedgerPane
from quarterdeck.tui.panes.notices import Notices
from quarterdeck.tui.panes.queue import QueuePane
from quarterdeck.tui.panes.run import RunPane
from quarterdeck.tui.preferences import Preferences
from quarterdeck.tui.progress import Progress
from quarterdeck.tui.talk import TalkVerbs
from quarterdeck.tui.terminal.keyboard import key_of
from quarterdeck.tui.terminal.pane import TerminalsPane
from quarterdeck.tui.terminal.verbs import TerminalVerbs
from quarterdeck.tui.verbs import Verbs

if TYPE_CHECKING:
    from quarterdeck.system.drafts import Draft, Drafts
    from quarterdeck.tui.dialogs.base import Dialog

FOLD_BELOW_HEIGHT = 30
NARROW_BELOW_WIDTH = 110
RESULT_SECONDS, PROBLEM_SECONDS = 3, 15


class Deck(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#queue"

    def __init__(self, mirror: Mirror, place: Place, preferences: Preferences) -> None:
        super().__init__(id="deck")
        self.preferences: Preferences = preferences
        self.mirror: Mirror = mirror
        self.place: Place = place
        self.queue: QueuePane = QueuePane(mirror, self._task_selected)
        self.run = RunPane(mirror, place)
        self.terminals: TerminalsPane = TerminalsPane(
            mirror.client, mirror.home.config_file, id="terminals"
        )
        self.approvals: ApprovalsPane = ApprovalsPane(mirror, self._approval_selected)
        self.ledger: LedgerPane = LedgerPane(mirror)
        self.panes: list[Widget] = [
            self.queue,
            self.run,
            self.terminals,
            self.approvals,
            self.ledger,
        ]
        self.pane: Widget = self.queue
        self.zoomed: bool = False
        self.verbs: Verbs = Verbs(self)
        self.talk: TalkVerbs = TalkVerbs(self)
        self.terminal_verbs: TerminalVerbs = TerminalVerbs(self)
        self._left = Vertical(self.queue, self.approvals, self.ledger, id="left")
        self._right = Vertical(self.run, self.terminals, id="right")
        self._footer = Footer(self._hints)
        self._alerts = Alerts(self)
        self._notices = Notices(lambda: [*self.absence.lines(), *self.progress.lines()])
        self.progress: Progress = Progress(mirror, self._notices_changed)
        self.absence: Absence = Absence(self, self._notices_changed)
        self._approval_id: int | None = None
        mirror.listen(self._mirror_changed)

    @property
    def context(self) -> str | None:
        """Whose keys are in force: the pane's, or those of a selection in a terminal."""
        selecting = self.pane is self.terminals and self.terminals.view.selecting
        return "selection" if selecting else self.pane.id

    def compose(self) -> ComposeResult:
        for pane in self.panes:
            pane.add_class("pane")
        self._share_room()
        yield Header(self.mirror, self.place)
        yield Horizontal(self._left, self._right, id="panes")
        yield TooSmall(id="too-small")
        yield self._notices
        yield self._footer

    def on_mount(self) -> None:
        self.mirror.tell_listeners(True)

    def on_unmount(self) -> None:
        self.mirror.tell_listeners(False)
        self.mirror.client.close()
        self._alerts.close()

    def on_resize(self) -> None:
        self._share_room()
        self._notices_changed()

    def on_screen_suspend(self) -> None:
        self.run.watch_pulse()

    def on_screen_resume(self) -> None:
        self.run.watch_pulse()
        if self.pane is self.approvals:
            self.approvals.settle()  # another may have come under the cursor behind the dialog
            self.approvals.redraw()

    def on_descendant_focus(self) -> None:
        if self.focused in self.panes and self.focused is not self.pane:
            self.go_to(self.focused)

    def on_terminals_pane_changed(self) -> None:
        self._footer.redraw()

    async def on_terminals_pane_handed_back(self, message: TerminalsPane.HandedBack) -> None:
        await self.terminal_verbs.offer_checks(message.task)

    async def take(self, event: events.Key | events.Paste) -> bool:
        """Deal with a key or a paste, if it means anything here."""
        if self.queue.take(event):
            self._footer.redraw()
            return True
        if isinstance(event, events.Paste):
            return False
        key = actions.key_name(event)
        if self.context == "terminals" and key_of(event) == self.terminals.chord.key:
            key = actions.CHORD
        if key == "esc" and self.queue.searching:  # whatever `back` is bound to
            self.back()
            self._footer.redraw()
            return True
        action = actions.for_key(key, self)
        if action and (not self.has_class("tiny") or action.id == "quit"):
            await self.perform(action)
        return action is not None

    async def perform(self, action: actions.Action) -> None:
        self.absence.note_presence()
        self.app.clear_notifications()
        if reason := action.why_not(self):
            self.approvals.hold_if_settling()
            if action.id != "back":  # people press Esc once more to be sure
                self.say(f"Not now: {reason}.")
        elif inspect.isawaitable(done := action.run(self)):
            await done
        self._footer.redraw()

    def go_to(self, pane: Widget) -> None:
        self.pane = pane
        self.queue.searching = False
        self._share_room()
        self.set_focus(pane, scroll_visible=False)
        for each in self.panes:
            if isinstance(each, Canvas):
                each.redraw()
        self._footer.redraw()

    def step_pane(self, by: int) -> None:
        self.go_to(self.panes[(self.panes.index(self.pane) + by) % len(self.panes)])

    def move(self, rows: int = 0, pages: int = 0) -> None:
        if isinstance(self.pane, Canvas | TerminalsPane):
            self.pane.move(rows + pages * max(self.pane.size.height - 1, 1))

    def jump(self, to_end: bool) -> None:
        if isinstance(self.pane, Canvas):
            self.pane.jump(to_end)
        else:
            self.move(pages=2 * SCROLLBACK_ROWS * (1 if to_end else -1))

    def step_tab(self, by: int) -> None:
        if self.pane is self.terminals:
            self.terminals.next_terminal(by)
        elif self.pane is self.approvals:
            self.approvals.step(by)
        elif self.ledger.whole:
            self.ledger.step(by)
        else:
            self.run.step(by)

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self._share_room()

    def back(self) -> None:
        if self.pane is self.terminals and self.terminals.view.reading:
            self.terminals.view.go_live()
        elif self.zoomed and not self.queue.searching:
            self.toggle_zoom()
        elif self.pane is not self.queue:
            self.go_to(self.queue)
        elif self.queue.search or self.queue.searching:
            self.queue.end_search()
        elif self.progress.account:
            self.progress.give_account([])
        elif self.queue.marks:
            self.queue.mark(())
        else:
            self.absence.dismiss()

    def draft(self, *name: object) -> "Draft":
        return self._drafts.open(self.place.host if self.mirror.remote else "", *name)

    @cached_property
    def _drafts(self) -> "Drafts":
        from quarterdeck.system.drafts import Drafts

        return Drafts(partial(self.mirror.folder, "drafts"))

    async def open(self, dialog: "Dialog") -> None:
        self.terminals.stop_typing()
        dialog.css_path = [stylesheet("dialogs")]
        await self.app.push_screen(dialog)

    def say(self, message: str, problem: bool = False) -> None:
        """A result or a refusal. It goes with the next key, or by itself."""
        self.app.clear_notifications()
        self.notify(
            plain(message),
            severity="error" if problem else "information",
            timeout=PROBLEM_SECONDS if problem else RESULT_SECONDS,
            markup=False,
        )

    def _share_room(self) -> None:
        width, height = self.app.size
        short, current = height < FOLD_BELOW_HEIGHT, self.pane
        self.set_class(width < MIN_WIDTH or height < MIN_HEIGHT, "tiny")
        self.set_class(short, "short")
        self.set_class(width < NARROW_BELOW_WIDTH and current is self.approvals, "deciding")
        self.set_class(self.zoomed, "zoomed")
        spare: list[Widget] = [
            self.ledger,
            self.run if current is self.terminals else self.terminals,
        ]
        if not self.mirror.approvals:
            spare.append(self.approvals)
        if current in (self.approvals, self.ledger):
            spare += [self.queue, self.approvals]
        for pane in self.panes:
            pane.set_class(pane is current, "current")
            pane.set_class(short and pane in spare and pane is not current, "folded")
            pane.set_class(self.zoomed and pane is not current, "hidden")
        on_right = current in (self.run, self.terminals)
        self._left.set_class(self.zoomed and on_right, "hidden")
        self._right.set_class(self.zoomed and not on_right, "hidden")
        self.approvals.set_class(bool(self.mirror.approvals), "waiting")
        self.run.watch_pulse()

    def _notices_changed(self) -> None:
        if self._notices.is_attached:
            self._notices.changed()
            self._footer.redraw()

    def _mirror_changed(self) -> None:
        if self.has_class("stale") and self.mirror.live:
            self.terminals.reconnect()
        self.set_class(self.mirror.lost is not None, "stale")
        self.absence.follow()
        self._notices_changed()
        self._share_room()
        self._footer.redraw()

    def _task_selected(self) -> None:
        self.run.follow(self.queue.selected, self.queue.excerpt)
        self._footer.redraw()

    def _approval_selected(self) -> None:
        """Beside an approval that is being read, the Run pane shows its task."""
        approval = self.approvals.selected if self.pane is self.approvals else None
        if approval and approval.id != self._approval_id:
            self.queue.select(approval.task)
        self._approval_id = approval.id if approval else None
        self._footer.redraw()

    def _hints(self) -> tuple[list[Content], Content]:
        if self.terminals.typing:
            leave = hint(self.terminals.chord.label, "leaves")
            notice = f"Keys go to the terminal, {UNCONFINED}"
            fits = len(notice) + leave.cell_length + 4 <= self.app.size.width
            return [text(notice if fits else UNCONFINED.capitalize())], leave
        if self.terminals.view.query_typed is not None:
            keys = hints(("↑↓", "other matches"), ("enter", "keep"), ("esc", "cancel"))
            return [text("Type to search.")], keys
        if self.queue.searching:
            return [text("Type to search all tasks.")], hints(("enter", "keep"), ("esc", "clear"))
        return self._offers("left"), text("  ").join(self._offers("right"))

    def _offers(self, side: actions.Side) -> list[Content]:
        return [
            hint(each.key_for(self), each.label_for(self))
            for each in actions.for_footer(self, side)
        ]
