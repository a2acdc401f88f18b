"""Each attempt's checks with their output, newest first."""

import shlex

from textual.content import Content

from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import duration
from quarterdeck.protocol.events import Report
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, text
from quarterdeck.tui.panes.tabs.log import clipped

_LOOKS = {
    "pass": ("✓", "passed", GOOD),
    "fail": ("✗", "failed", BAD),
    "skip": ("−", "skipped", MUTED),
}


def verdict(check: CheckResult) -> Content:
    glyph, word, colour = _LOOKS[check.status]
    optional = text(" (optional)" if check.optional else "", MUTED)
    return text(f"{glyph} ", colour) + text(check.name) + text(f" {word}", colour) + optional


def check_lines(report: Report) -> list[Line]:
    lines: list[Line] = []
    for attempt in reversed(report.attempts):
        if not attempt.checks:
            continue
        name = f"{attempt.package}, attempt {attempt.number}" if attempt.agent else attempt.package
        tree = f"  tree {attempt.tree[:8]}" if attempt.tree else ""
        lines.append(Line(text(name, "bold") + text(tree, MUTED)))
        for check in attempt.checks:
            facts = "  ".join(filter(None, (check.detail, duration(check.seconds))))
            lines.append(Line(verdict(check) + text(f"  {facts}", MUTED)))
            if check.command and check.command != check.name:
                lines.append(Line(text(check.command, MUTED), text("  $ ", MUTED)))
            if output := check.output.rstrip():
                bar = text("  │ ", MUTED)
                lines += (Line(text(clipped(line)), bar) for line in output.split("\n"))
        lines.append(Line())
    return lines[:-1] or _none_yet(report)


def _none_yet(report: Report) -> list[Line]:
    plan = report.plan
    planned = dict.fromkeys([*plan.checks, *(c for each in plan.packages for c in each.checks)])
    if not planned:
        return [
            Line(text("This task has no checks, so its result is unchecked.", WARN)),
            Line(text("Name some in quarterdeck.toml, or in a new task's options.", MUTED)),
        ]
    waiting = (Line(text(shlex.join(check.argv)), text("· ", MUTED)) for check in planned)
    return [Line(text("No check has run yet. These are planned:", MUTED)), *waiting]
