"""Each attempt's findings, and its checks with their output, newest first."""

import shlex
from collections.abc import Iterator, Sequence

from textual.content import Content

from quarterdeck.model.findings import Findings
from quarterdeck.model.task import COMBINED, LANDING, Attempt, CheckResult
from quarterdeck.model.text import duration
from quarterdeck.protocol.events import Report
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.look import BAD, GOOD, MUTED, WARN, text
from quarterdeck.tui.panes.tabs.findings import finding_lines
from quarterdeck.tui.panes.tabs.log import clipped

_LOOKS = {
    "pass": ("✓", "passed", GOOD),
    "fail": ("✗", "failed", BAD),
    "skip": ("−", "skipped", MUTED),
}


def verdict(check: CheckResult, current: bool = True) -> Content:
    glyph, word, colour = _LOOKS[check.status]
    if check.status == "fail" and check.optional:
        glyph, colour = "▲", WARN
    colour = colour if current else MUTED
    only = "only a warning" if check.status == "fail" else "optional"
    same = check.comparison.startswith(word)  # such as "passed already"
    word = check.comparison if same else word
    notes = ", ".join(filter(None, (check.comparison * (not same), only * check.optional)))
    name = text(check.name, "" if current else MUTED)
    outcome = text(f"{glyph} ", colour) + name + text(f" {word}", colour)
    return outcome + text(f" ({notes})" if notes else "", MUTED)


def result_lines(check: CheckResult, current: bool = True) -> list[Line]:
    facts = "  ".join(filter(None, (check.detail, duration(check.seconds))))
    lines = [Line(verdict(check, current) + text(f"  {facts}", MUTED))]
    if check.command and check.command != check.name:
        lines.append(Line(text(check.command, MUTED), text("  $ ", MUTED)))
    if output := check.output.rstrip():
        bar, colour = text("  │ ", MUTED), "" if current else MUTED
        lines += (Line(text(clipped(line), colour), bar) for line in output.split("\n"))
    return lines


def check_lines(report: Report) -> list[Line]:
    """What stands now, and below it, greyed, what later attempts have overtaken."""
    now: list[Line] = []
    earlier: list[Line] = []
    for attempt, current in _newest_first(report.attempts):
        if not attempt.checks and attempt.findings == Findings():
            continue
        name = f"{attempt.package}, attempt {attempt.number}" if attempt.agent else attempt.package
        tree = f"  tree {attempt.tree[:8]}" if attempt.tree else ""
        heading = text(name, "bold") if current else text(f"{name} (earlier)", MUTED)
        found = finding_lines(attempt.findings)
        lines = now if current else earlier
        lines.append(Line(heading + text(tree, MUTED)))
        lines += found if current else map(_greyed, found)
        lines += [*(line for c in attempt.checks for line in result_lines(c, current)), Line()]
    if not any(attempt.checks for attempt in report.attempts):
        now = [*_none_yet(report), Line(), *now]
    elif not now:
        now = [Line(text("The latest attempt has no results.", MUTED)), Line()]
    return [*now, *earlier][:-1]


def _newest_first(attempts: Sequence[Attempt]) -> Iterator[tuple[Attempt, bool]]:
    """With whether it still stands. Any package's new work overtakes the checks of the whole."""
    seen: set[str] = set()
    for attempt in reversed(attempts):
        yield attempt, attempt.package not in seen
        seen |= {attempt.package, LANDING, *([COMBINED] if attempt.package != LANDING else [])}


def _greyed(line: Line) -> Line:
    return Line(text(line.body.plain, MUTED), text(line.lead.plain, MUTED))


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
