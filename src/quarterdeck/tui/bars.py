"""The header row, the footer row, and the notice that stands in for a screen too small."""

from collections.abc import Callable, Sequence

from textual.content import Content

from quarterdeck.model.status import Status
from quarterdeck.tui.canvas import Canvas, Line
from quarterdeck.tui.cost.figures import today
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import ACTIVE, BAD, MUTED, WARN, short_path, spread, text
from quarterdeck.tui.mirror import Mirror, Place

MIN_WIDTH, MIN_HEIGHT = 60, 14
GAP = text("  ")  # never measure it: Content.join would then count it once too often


class Header(Canvas):
    def __init__(self, mirror: Mirror, place: Place) -> None:
        super().__init__(id="header")
        self._mirror, self._place = mirror, place
        mirror.listen(self.redraw)

    def draw(self) -> Sequence[Content]:
        host, project, demo = self._place
        name, state = text("Quarterdeck  ", "bold"), self._elsewhere() + self._state()
        if demo:
            where = text("Scripted agents, made-up cost", WARN)
            choices = [text("Quarterdeck demo  ", "bold") + where, where]
        else:
            at = text(f"{host} ", f"bold {ACTIVE}" if self._mirror.remote else MUTED)
            where = at + text(short_path(project))
            choices = [name + where, where, at + text("…/" + project.rpartition("/")[2])]
        room = self.size.width - state.cell_length - 2
        left = next((choice for choice in choices if choice.cell_length <= room), choices[-1])
        return [spread(left, state, self.size.width)]

    def _elsewhere(self) -> Content:
        waiting = self._mirror.lookout.waiting
        return text(f"{key('hosts')} {waiting} elsewhere  " if waiting else "", f"bold {WARN}")

    def _state(self) -> Content:
        mirror = self._mirror
        if mirror.lost:
            return text(f"✗ stale: {mirror.remedy}", f"bold {BAD}")
        if not mirror.live:
            return text("connecting…", MUTED)
        statuses = [task.status for task in mirror.unfinished.values()]
        queued, waiting = statuses.count(Status.QUEUED), len(mirror.approvals)
        running = len(statuses) - queued - statuses.count(Status.NEEDS_USER)
        parts = [text(f"{running} running", ACTIVE if running else MUTED)]
        if queued:
            parts.append(text(f"{queued} queued"))
        if mirror.paused:
            parts.append(text("‖ paused", f"bold {WARN}"))
        if waiting:
            parts.append(text(f"! {waiting} need{'s' * (waiting == 1)} you", f"bold {WARN}"))
        return GAP.join([*parts, today(mirror.cost, self.size.width >= 100)])


class Footer(Canvas):
    """Shows as many of the hints as fit, and always those that are pinned to its right."""

    def __init__(self, hints: Callable[[], tuple[list[Content], Content]]) -> None:
        super().__init__(id="footer")
        self._hints = hints

    def draw(self) -> Sequence[Content]:
        shown, pinned = self._hints()
        left = GAP.join(shown)
        while shown and left.cell_length > self.size.width - pinned.cell_length - 2:
            shown.pop()
            left = GAP.join([*shown, text("…", MUTED)])
        return [spread(left, pinned, self.size.width)]


class TooSmall(Canvas):
    def draw(self) -> Sequence[Content]:
        notice = f"Quarterdeck needs a window of at least {MIN_WIDTH}x{MIN_HEIGHT}."
        notice += f" {key('quit')} leaves."
        return Line(text(notice, WARN)).rows(self.size.width)
