"""A task at a glance: its graph of packages, and where it stands."""

from collections.abc import Iterator

from textual.content import Content

from quarterdeck.model.message import Message
from quarterdeck.model.money import Spend
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import duration, one_line
from quarterdeck.tui import look
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.look import MUTED, STATUS_COLOURS, text
from quarterdeck.tui.panes.tabs.checks import verdict
from quarterdeck.tui.panes.tabs.findings import flag_lines, some_of
from quarterdeck.tui.panes.tabs.log import clipped

MAX_DEPTH = 4
MAX_NAME = 22
MESSAGES_SHOWN = 3
_RECEIPT_COLOURS = {
    "accepted": look.ACTIVE,
    "completed": look.GOOD,
    "rejected": look.BAD,
    "unknown": look.WARN,
}


def package_lines(task: Task, now: float, width: int) -> list[Line]:
    """A table in which each package hangs below the last one that it depends on."""
    tree = list(_tree(task))
    rows = [_cells(task, package, branch, now) for branch, package in tree]
    widths = [max(cell.cell_length for cell in column) for column in zip(*rows, strict=True)]

    def fits(gap: int) -> bool:
        return sum(each + gap for each in widths if each) - gap <= width

    # The time goes first when the pane is narrow, then the round, then the cost.
    for column in (4, 3, 5):
        if not fits(1):
            widths[column] = 0
    gap = text("  " if fits(2) else " ")
    lines = []
    for (_, package), cells in zip(tree, rows, strict=True):
        padded = [cell.truncate(w, pad=True) for cell, w in zip(cells, widths, strict=True) if w]
        waits = [p for p in package.after if task.package(p).status is not Status.SUCCEEDED]
        if waits and package.status is Status.QUEUED:
            padded[2:] = [text(f"waits for {', '.join(waits)}", MUTED)]
        lines.append(Line(gap.join(padded), wraps=False))
    return lines


def fact_lines(task: Task, project: str) -> list[Line]:
    colour = look.task_colour(task)
    word = task.word.replace("needs user", "needs you")
    first, _, rest = task.message.partition("\n")
    if first.lower().startswith(word):  # as "Landed on main" does
        first = first[len(word) :]
    elif first:
        word, first = f"{word}:", f" {first}"
    lines = [Line(text(word, f"bold {colour}") + text(first))]
    lines += paragraphs(rest) if rest else ()

    def fact(label: str, value: Content) -> None:
        lines.append(Line(value, text(f"{label:<9}", MUTED)))

    if task.project != project:
        fact("Project", text(look.short_path(task.project)))
    if task.after:
        fact("After", text(", ".join(f"task {each}" for each in task.after)))
    if task.priority:
        fact("Priority", text(f"{task.priority:+}"))
    for index, check in enumerate(task.checks):
        fact("" if index else "Checks", verdict(check))
    for index, flag in enumerate(flag_lines(task.flags)):
        fact("" if index else "Flags", flag.lead + flag.body)
    if task.changed_files:
        fact("Changed", text(some_of(task.changed_files)))
    if task.read_only:
        fact("Mode", text("read only: it answers, and changes nothing"))
    elif task.in_place:
        fact("Mode", text("in place: it changes the folder itself, and commits nothing"))
    if (landing := task.landing) and landing.undone_by:
        fact("Undone", text(f"on {landing.into} by {landing.undone_by[:8]}"))
    if landing and task.landed:
        fact("Landed", text(f"on {landing.into} as {landing.commit[:8]}"))
    elif task.branch:
        fact("Branch", text(task.branch))
    if task.pull_request:
        fact("PR", text(task.pull_request))
    for package in task.packages:
        if package.mismatch:
            fact("Mismatch", text(package.mismatch, look.WARN))
    if task.continues or task.continued_by:
        links = (("follows", task.continues), ("goes on as", task.continued_by))
        fact("Thread", text(", ".join(f"{how} task {other}" for how, other in links if other)))
    for index, sent in enumerate(task.messages[-MESSAGES_SHOWN:]):
        label = text(f"{'' if index else 'Messages':<9}", MUTED)
        lines.append(Line(message_row(sent), label, wraps=False))
    if (spend := task.spend).tokens.total:
        note = f"  {spend.tokens.total:,} tokens" + (", made up" if task.scripted else "")
        fact("Spent", text(str(spend)) + text(note, MUTED))
    if answer := task.answer.strip():
        lines += [Line(), Line(text("Answer", "bold"))]
        lines += (Line(text(clipped(line))) for line in answer.split("\n"))
    return lines


def message_row(message: Message) -> Content:
    receipt = text(f"{message.receipt:<10}", _RECEIPT_COLOURS.get(message.receipt, MUTED))
    return text(f"{message.id} ", MUTED) + receipt + text(one_line(message.text, 200))


def _tree(task: Task) -> Iterator[tuple[str, Package]]:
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
    colour = STATUS_COLOURS[package.status]
    name = text(branch, MUTED) + text(f"{package.status.glyph} ", colour) + text(package.id)
    took = ""
    if package.started_at:
        end = (package.ended_at or task.ended_at) if package.status.ended else now
        took = duration(max(end - package.started_at, 0)) if end else ""
    return [
        name.truncate(MAX_NAME, ellipsis=True),
        text(package.agent, MUTED),
        text(look.short_word(package.status), colour),
        text(f"round {package.attempts}" if package.attempts else ""),
        text(took, MUTED),
        text("" if package.spend == Spend() else str(package.spend)),
    ]
