"""A task's packages as a tree, each with its stretch of the task's time."""

from collections import Counter
from collections.abc import Iterator, Sequence

from textual.content import Content

from quarterdeck.model.money import Spend
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import duration
from quarterdeck.tui import look
from quarterdeck.tui.canvas import NOTHING, Line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import MUTED, STATUS_COLOURS, text

MAX_DEPTH = 4
MAX_NAME = 22
MIN_TIMELINE, MAX_TIMELINE = 8, 40
SUMMED_UP_FROM = 9
_AGENT, _ROUND, _TIME, _COST = 1, 3, 4, 5

Row = tuple[str, Package]  # the branch that leads to it


def graph_lines(task: Task, now: float, width: int, most: int | None) -> list[Line]:
    """Each package hangs below the last that it depends on. In `most` rows, the busy ones show."""
    tree, lines = list(_tree(task)), list[Line]()
    if len(tree) >= SUMMED_UP_FROM:
        lines = _summary(task)
    room = (most or 0) - sum(len(line.rows(width)) for line in lines)
    if most is None or len(tree) <= max(room, SUMMED_UP_FROM - 1):
        return lines + _table(task, tree, now, width)
    urgent = {package.id for package in sorted(task.packages, key=_urgency)[: max(room - 1, 1)]}
    shown = [("", package) for package in task.packages if package.id in urgent]
    rest = look.hint(key("pane_run"), f"shows the other {len(tree) - len(shown)}")
    return [*lines, *_table(task, shown, now, width), Line(rest)]


def _summary(task: Task) -> list[Line]:
    counts = Counter(package.status for package in task.packages)
    glyphs = NOTHING.join(text(p.status.glyph, STATUS_COLOURS[p.status]) for p in task.packages)
    words = (
        text(f"{counts[status]} {look.short_word(status)}", STATUS_COLOURS[status])
        for status in Status
        if counts[status]
    )
    return [Line(text(", ", MUTED).join(words)), Line(glyphs)]


def _urgency(package: Package) -> tuple[int, float]:
    status = package.status
    if status is Status.SUCCEEDED:
        return 3, -(package.ended_at or 0)
    started = package.started_at is not None
    return (2 if not started else 1 if status.working else 0), 0


def _table(task: Task, tree: Sequence[Row], now: float, width: int) -> list[Line]:
    rows = [_cells(task, package, branch, now) for branch, package in tree]
    widths = [max(cell.cell_length for cell in column) for column in zip(*rows, strict=True)]
    timed = len(task.packages) > 1 and task.started_at is not None

    def spare(gap: int) -> int:
        return width - sum(each + gap for each in widths if each) + gap

    for column in (_TIME, _ROUND, _COST, _AGENT):  # in this order they go, when it is narrow
        if spare(1) < (MIN_TIMELINE + 1) * timed:
            widths[column] = 0
    gap = 2 if spare(2) >= (2 * MIN_TIMELINE + 2) * timed else 1
    timeline = min(spare(gap) - gap, MAX_TIMELINE) if timed else 0
    done = {package.id for package in task.packages if package.status is Status.SUCCEEDED}
    last = max((_end(task, p, now) for p in task.packages if p.started_at), default=now)
    lines = []
    for (_, package), cells in zip(tree, rows, strict=True):
        padded = [cell.truncate(w, pad=True) for cell, w in zip(cells, widths, strict=True) if w]
        waits = [name for name in package.after if name not in done]
        if waits and package.status is Status.QUEUED:
            padded[1 + bool(widths[_AGENT]) :] = [text(f"waits for {', '.join(waits)}", MUTED)]
        elif timeline > 0 and task.started_at and package.started_at:
            cell = max(last - task.started_at, 1e-6) / timeline
            edges = (package.started_at, _end(task, package, now))
            start, end = (round((edge - task.started_at) / cell) for edge in edges)
            padded.append(_bar(start, end, timeline, STATUS_COLOURS[package.status]))
        lines.append(Line(text(" " * gap).join(padded), wraps=False))
    return lines


def _bar(start: int, end: int, width: int, colour: str) -> Content:
    start = max(min(start, width - 1), 0)
    end = min(max(end, start + 1), width)
    before, after = (text("┈" * cells, "$panel") for cells in (start, width - end))
    return before + text("━" * (end - start), colour) + after


def _end(task: Task, package: Package, now: float) -> float:
    return (package.ended_at or task.ended_at or now) if package.status.ended else now


def _tree(task: Task) -> Iterator[Row]:
    order = {package.id: index for index, package in enumerate(task.packages)}
    children: dict[str | None, list[Package]] = {}
    for package in task.packages:
        parent = max(package.after, key=order.__getitem__, default=None)
        children.setdefault(parent, []).append(package)
    pending = [("", "", root) for root in reversed(children.get(None, []))]
    while pending:
        branch, trunk, package = pending.pop()
        yield branch[-2 * MAX_DEPTH :], package
        for index, child in enumerate(reversed(children.get(package.id, []))):
            fork, onward = ("├─", "│ ") if index else ("└─", "  ")
            pending.append((trunk + fork, trunk + onward, child))


def _cells(task: Task, package: Package, branch: str, now: float) -> list[Content]:
    colour, started = STATUS_COLOURS[package.status], package.started_at
    if package.reason is Reason.NODE_WAIT:  # its clock is stopped
        started = None
    name = text(branch, MUTED) + text(f"{package.status.glyph} ", colour) + text(package.id)
    return [
        name.truncate(MAX_NAME, ellipsis=True),
        text(package.agent, MUTED),
        text(look.short_word(package.status), colour),
        text(f"round {package.attempts}" if package.attempts else ""),
        text(duration(max(_end(task, package, now) - started, 0)) if started else "", MUTED),
        text("" if package.spend == Spend() else str(package.spend)),
    ]
