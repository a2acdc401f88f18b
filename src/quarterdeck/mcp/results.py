"""Our records in the fields that a lead agent reads, cut to fit its context."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from quarterdeck.model.approval import Approval
from quarterdeck.model.findings import Findings
from quarterdeck.model.log import LogEntry
from quarterdeck.model.money import NANO, Split
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.model.text import one_line
from quarterdeck.protocol.events import Report
from quarterdeck.protocol.public import Json

MAX_TEXT = 16_000
MAX_NOTE = 4_000
MAX_LISTED = 100

_KINDS = {
    "question": "agent_question",
    "login": "login_required",
    "plan": "operator_confirmation",
    "budget": "over_budget",
}
# How a round can go wrong after its agent has finished.
_VERDICTS = (None, Reason.CHECKS_FAILED, Reason.NO_CHANGES, Reason.REVIEW_FAILED, Reason.CONFLICT)


def status(of: Status) -> str:
    return "verify_start" if of is Status.VERIFYING else of.value


def listed(task: Task) -> Json:
    return {
        "taskId": str(task.id),
        "status": status(task.status),
        "title": task.title,
        "agentId": task.packages[0].agent,
        "projectPath": task.project,
        "delegated": task.delegated,
    }


def rounds(report: Report) -> list[Attempt]:
    """In the order in which they ended, so that a team's rounds keep their numbers."""
    ended = (attempt for attempt in report.attempts if attempt.ended_at)
    return sorted(ended, key=lambda attempt: attempt.ended_at or 0)


def state(report: Report, inbox: Iterable[Approval]) -> Json:
    task, done = report.task, rounds(report)
    waiting = [item for item in inbox if item.task == task.id]
    item = next((each for each in waiting if each.kind == "question"), next(iter(waiting), None))
    kind = _KINDS.get(item.kind, item.kind) if item else None
    question = item if item and item.kind == "question" else None
    failed = task.status.ended and task.status is not Status.SUCCEEDED
    last = next((a for a in reversed(done) if task.winner in (None, a.package)), None)
    return {
        "ok": task.status is Status.SUCCEEDED,
        **listed(task),
        "message": clipped(task.message or task.word, MAX_NOTE),
        "errorType": (task.reason or task.status) if failed else None,
        "agentEndReason": _agent_end(done),
        "needsUserKind": kind or (task.reason if task.status is Status.NEEDS_USER else None),
        "pendingQuestion": question and clipped(question.detail or question.summary, MAX_NOTE),
        "options": question.options[:MAX_LISTED] if question else (),
        "waitsForOperator": item.summary if item and not question else None,
        "round": len(done) - 1 if done else None,
        **judged(
            task.checks or (last.checks if last else ()), last.findings if last else Findings()
        ),
        "reportFiles": None,
        "branch": task.branch,
        "landed": task.landed,
        "answer": clipped(task.answer or (last.answer if last else ""), MAX_NOTE),
        "packages": [
            {"id": each.id, "agentId": each.agent, "status": status(each.status)}
            for each in task.packages[:MAX_LISTED]
        ],
        "costUsd": task.spend.usd,
        "finishedAt": task.ended_at and datetime.fromtimestamp(task.ended_at, UTC).isoformat(),
    }


def judged(checks: Sequence[CheckResult], findings: Findings) -> Json:
    return {
        "changedFiles": [change.path for change in findings.changes[:MAX_LISTED]],
        "changedFilesLeftOut": len(findings.changes[MAX_LISTED:]),
        "diffstat": findings.diffstat,
        "checks": [
            {
                "name": one_line(check.name),
                "passed": check.status == "pass",
                "durationMs": round(check.seconds * 1000),
                "optional": check.optional,
                "detail": one_line(check.detail),
            }
            for check in checks
        ],
    }


def cost(spend: Split) -> Json:
    return {
        "usd": spend.money.nano / NANO,
        "subscriptionEquivalentUsd": spend.subscription.nano / NANO,
        "unpricedEntries": spend.all.unpriced,
    }


def log_lines(entries: Iterable[LogEntry]) -> list[str]:
    parts, speaker = list[str](), None
    for entry in entries:
        speaks = entry.kind == "text"
        parts.append("" if speaks and speaker == entry.package else "\n")
        parts.append(entry.text if speaks else f"[{entry.kind}] {entry.text}")
        speaker = entry.package if speaks else None
    return [line for line in "".join(parts).split("\n") if line.strip()]


def clipped(text: str, limit: int = MAX_TEXT) -> str:
    if len(text) <= limit:
        return text
    half = limit // 2 - 30
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _agent_end(done: Sequence[Attempt]) -> str | None:
    if not (last := next((attempt for attempt in reversed(done) if attempt.agent), None)):
        return None
    if last.status is Status.CANCELLED:
        return last.status
    return "completed" if last.reason in _VERDICTS else last.reason
