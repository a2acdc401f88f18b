"""A task's rounds as Markdown. Foreign text goes into indented blocks, where nothing is markup."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from quarterdeck.model.agent_copy import ran
from quarterdeck.model.findings import FileChange, Findings
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.model.text import duration, one_line, visible

LISTED_FILES = 200


def as_markdown(task: Task, attempts: Sequence[Attempt], with_output: bool = True) -> str:
    """Newest round first. Without output, it has the verdicts and none of what was printed."""
    parts = [f"# Task {task.id}: {_inline(task.title)}"]
    word, message = task.word.capitalize(), _inline(one_line(task.message, 300))
    rest = message.removeprefix(word)
    parts.append(f"**{word}**{rest}" if rest != message else f"**{word}.** {message}".strip())
    newest = {attempt.package: attempt.number for attempt in attempts}
    for attempt in reversed(attempts):
        superseded = " (superseded)" if attempt.number < newest[attempt.package] else ""
        parts.append(
            f"## {attempt.package}, attempt {attempt.number}: {attempt.status}{superseded}"
        )
        facts = [f"By {_inline(attempt.agent)}." if attempt.agent else "Checks only."]
        if attempt.ended_at:
            facts.append(f"Took {duration(attempt.ended_at - attempt.started_at)}.")
        if attempt.program and with_output:
            facts.append(_inline(ran(attempt.program, attempt.earlier_program)))
        if attempt.commit and attempt.tree:
            facts.append(f"Commit {attempt.commit[:12]}, tree {attempt.tree[:12]}.")
        parts += [" ".join(facts), _inline(one_line(attempt.message, 300))]
        if with_output or not superseded:
            parts.append(_block(attempt.answer))
            parts += verdict_sections(attempt.checks, attempt.findings, with_output)
    return "\n\n".join(filter(None, parts))


def verdict_sections(
    checks: Sequence[CheckResult], findings: Findings, with_output: bool = True
) -> Iterator[str]:
    if checks:
        yield "### Checks"
        yield "\n".join(f"- {_inline(check_line(check))}" for check in checks)
    for check in checks:
        if with_output and check.status != "pass":
            yield f"Output of {_inline(check.name)}:"
            yield _block(f"{check.command}\n{check.output}")
    lists = {
        f"Changes: {findings.diffstat}": [change_line(change) for change in findings.changes],
        "Changes to what judges the work": [str(flag) for flag in findings.flags],
        "Warnings": [str(warning) for warning in findings.warnings],
        "Ignored files left behind": list(findings.ignored),
    }
    for title, lines in lists.items():
        if lines:
            more = [f"and {len(lines) - LISTED_FILES:,} more"] if lines[LISTED_FILES:] else []
            yield f"### {title}"
            yield _block("\n".join([*map(visible, lines[:LISTED_FILES]), *more]))


def check_line(check: CheckResult) -> str:
    warns = "only warns" if check.optional and check.status == "fail" else ""
    facts = (check.detail, duration(check.seconds), check.comparison, warns)
    return f"{check.name}: {check.status} ({', '.join(filter(None, facts))})"


def change_line(change: FileChange) -> str:
    name = f"{change.old_path} -> {change.path}" if change.old_path else change.path
    size = "binary" if change.binary else f"+{change.added} -{change.removed}"
    return f"{change.status:8}  {name}  {size}"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>@]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)


def _block(text: str) -> str:
    return textwrap.indent(text.strip("\n"), "    ")
