"""Where a task stands."""

from textual.content import Content

from quarterdeck.model.message import Message
from quarterdeck.model.money import dollars
from quarterdeck.model.task import Task
from quarterdeck.model.text import one_line
from quarterdeck.tui import look
from quarterdeck.tui.canvas import Line, paragraphs
from quarterdeck.tui.look import MUTED, text
from quarterdeck.tui.panes.tabs.checks import verdict
from quarterdeck.tui.panes.tabs.findings import flag_lines, some_of
from quarterdeck.tui.panes.tabs.log import clipped

MESSAGES_SHOWN = 3
_RECEIPT_COLOURS = {
    "accepted": look.ACTIVE,
    "completed": look.GOOD,
    "rejected": look.BAD,
    "unknown": look.WARN,
}


def fact_lines(task: Task, project: str, excerpt: str, now: list[Line]) -> list[Line]:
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

    if excerpt:
        fact("Found", text(excerpt, look.WARN))
    lines += now
    if task.project != project:
        fact("Project", text(look.short_path(task.project)))
    if task.delegated:
        fact("From", text("a lead agent, which delegated it"))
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
    if placed := [package for package in task.packages if package.node]:
        nodes = (f"{p.id} on {p.node}" if task.packages[1:] else f"{p.node}" for p in placed)
        fact("Node", text(", ".join(nodes)))
    if task.winner:
        fact("Winner", text(task.winner))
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
        note += ", partial" * bool(spend.partial)
        note += f"; budget {dollars(task.budget)}" if task.budget is not None else ""
        fact("Spent", text(str(spend)) + text(note, MUTED))
    if answer := task.answer.strip():
        lines += [Line(), Line(text("Answer", "bold"))]
        lines += (Line(text(clipped(line))) for line in answer.split("\n"))
    return lines


def message_row(message: Message) -> Content:
    receipt = text(f"{message.receipt:<10}", _RECEIPT_COLOURS.get(message.receipt, MUTED))
    return text(f"{message.id} ", MUTED) + receipt + text(one_line(message.text, 200))
