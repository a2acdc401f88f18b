"""What a change consists of and what in it deserves a look, as lines."""

from collections.abc import Sequence

from quarterdeck.model.findings import Finding, Findings
from quarterdeck.model.text import count, visible
from quarterdeck.tui.canvas import Line
from quarterdeck.tui.keymap import key
from quarterdeck.tui.look import BAD, MUTED, WARN, text

WARNINGS_LISTED = 20
NAMED = 4


def some_of(names: Sequence[str]) -> str:
    more = len(names) - NAMED
    return ", ".join(names[:NAMED]) + (f" and {count(more, 'other')}" if more > 0 else "")


def flag_lines(flags: Sequence[Finding]) -> list[Line]:
    return [Line(text(visible(str(flag)), BAD), text("! ", f"bold {BAD}")) for flag in flags]


def finding_lines(findings: Findings) -> list[Line]:
    lines = [Line(text(findings.diffstat), text("± ", MUTED))] if findings.changes else []
    lines += flag_lines(findings.flags)
    warnings = findings.warnings
    lines += (Line(text(str(each), WARN), text("▲ ", WARN)) for each in warnings[:WARNINGS_LISTED])
    if (more := len(warnings) - WARNINGS_LISTED) > 0:
        rest = f"  and {count(more, 'other warning')}; {key('review')} shows all"
        lines.append(Line(text(rest, MUTED)))
    if findings.ignored:
        left = f"Left behind, and ignored by git: {some_of(findings.ignored)}"
        lines.append(Line(text(left, MUTED), text("· ", MUTED)))
    return lines
