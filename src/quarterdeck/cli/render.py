"""Records as plain text."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from quarterdeck.cli.common import table
from quarterdeck.model.describe import plan_rows
from quarterdeck.model.log import LogEntry
from quarterdeck.model.money import CostSummary, Spend
from quarterdeck.model.plan import Plan
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import CheckResult, Task
from quarterdeck.model.text import count, duration, one_line, visible
from quarterdeck.protocol.events import Report

_LOG_MARKS = {"prompt": ">", "tool": "*", "output": " ", "note": "-", "pass": "✓", "fail": "✗"}
_PAYERS = {
    "api": "API",
    "subscription": "Subscription, at API prices",
    "unknown": "Payer unknown",
    "scripted": "Scripted, made up",
}


def plan(plan: Plan) -> str:
    return table([("Task", plan.title), *plan_rows(plan)])


def task_list(tasks: Sequence[Task]) -> str:
    rows = [(str(t.id), f"{t.status.glyph} {t.word}", _agents(t), _cost(t), t.title) for t in tasks]
    return table([("ID", "STATUS", "AGENT", "COST", "TASK"), *rows])


def headline(task: Task) -> str:
    return f"{task.status.glyph} Task {task.id} {task.word}: {task.message or task.title}"


def task(task: Task) -> str:
    tokens, reason = task.spend.tokens, f" ({task.reason})" if task.reason else ""
    sections = {
        "Task": [f"{task.id}  {task.title}"],
        "Status": [f"{task.status.glyph} {task.word}{reason}", *task.message.splitlines()],
        "Project": [task.project],
        "Branch": [task.branch] if task.branch else [],
        "Packages": table(
            (p.id, p.agent, f"{p.status.glyph} {p.status}", count(p.attempts, "attempt"))
            for p in task.packages
        ).splitlines(),
        "Worktree": [p.workspace for p in task.packages if p.workspace],
        "Checks": [_check(check) for check in task.checks],
        "Changed": _some([visible(name) for name in task.changed_files], 20),
        "Cost": [_cost(task) + (f", {tokens.total:,} tokens" if tokens.total else "")],
        "Next": list(_next_steps(task)),
    }
    return table(
        ("" if index else label, line)
        for label, lines in sections.items()
        for index, line in enumerate(lines)
    )


def report(report: Report) -> str:
    """Markdown."""
    task = report.task
    parts = [f"# Task {task.id}: {task.title}", f"{task.word.capitalize()}. {task.message}".strip()]
    parts.append(f"Branch: {task.branch or 'none yet'}. Cost: {_cost(task)}.")
    if task.changed_files:
        parts += ["## Changed files", _quoted("\n".join(map(visible, task.changed_files)))]
    for attempt in report.attempts:
        parts.append(f"## {attempt.package}, attempt {attempt.number}: {attempt.status}")
        facts = [f"By {attempt.agent}." if attempt.agent else "Checks only."]
        if attempt.ended_at:
            facts.append(f"Took {duration(attempt.ended_at - attempt.started_at)}.")
        if attempt.commit and attempt.tree:
            facts.append(f"Commit {attempt.commit[:12]}, tree {attempt.tree[:12]}.")
        parts += [" ".join(facts), one_line(attempt.message, 300), _quoted(attempt.answer)]
        for check in attempt.checks:
            parts.append(f"### {_check(check)}")
            parts.append(
                _quoted(f"{check.command}\n{check.output if check.status == 'fail' else ''}")
            )
    return "\n\n".join(filter(None, parts))


def cost(cost: CostSummary) -> str:
    rows = [("Today", cost.today), ("This month", cost.month), ("In all", cost.total)]
    rows += [(f"  {_PAYERS[payer]}", spend) for payer, spend in cost.by_payer.items()]
    rows += [(f"  by {agent}", spend) for agent, spend in cost.by_agent.items()]
    return table((label, str(spend), _usage(spend)) for label, spend in rows)


def log(entries: Iterable[LogEntry], name_packages: bool) -> Iterator[str]:
    """Pieces to write out as they come."""
    package, mid_line = None, False
    for entry in entries:
        if mid_line and (entry.kind != "text" or entry.package != package):
            yield "\n"
        if name_packages and entry.package != package:
            yield f"[{entry.package}]\n"
        package, mid_line = entry.package, entry.kind == "text" and not entry.text.endswith("\n")
        if entry.kind == "text":
            yield entry.text
        else:
            yield f"{_LOG_MARKS[entry.kind]} " + entry.text.rstrip().replace("\n", "\n  ") + "\n"


def _next_steps(task: Task) -> Iterator[str]:
    if task.reason is Reason.APPROVAL:
        yield "qd approvals"
    elif task.status is Status.SUCCEEDED and not task.landed:
        yield f"qd diff {task.id}; qd land {task.id}"
    elif task.status.ended and not task.landed:
        yield f"qd log {task.id}; qd retry {task.id}; qd rework {task.id} TEXT"


def _check(check: CheckResult) -> str:
    optional = ", optional" if check.optional else ""
    return f"{check.name}: {check.status} ({check.detail}, {duration(check.seconds)}{optional})"


def _agents(task: Task) -> str:
    return ",".join(dict.fromkeys(package.agent for package in task.packages))


def _cost(task: Task) -> str:
    return f"{task.spend} made up" if task.scripted else str(task.spend)


def _usage(spend: Spend) -> str:
    unpriced = f", {count(spend.unpriced, 'run')} of unknown cost" if spend.unpriced else ""
    return f"{spend.tokens.total:,} tokens{unpriced}"


def _some(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]


def _quoted(text: str) -> str:
    """An indented block, in which nothing is Markdown."""
    return textwrap.indent(text.strip("\n"), "    ")
