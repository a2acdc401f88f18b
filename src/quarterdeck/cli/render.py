"""Records as plain text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from quarterdeck.cli.common import table
from quarterdeck.cli.spelling import marks
from quarterdeck.model import abilities
from quarterdeck.model.describe import plan_rows
from quarterdeck.model.disk import DiskUse
from quarterdeck.model.load import Load
from quarterdeck.model.log import LogEntry
from quarterdeck.model.plan import Plan
from quarterdeck.model.report import check_line, verdict_sections
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task, Verdict
from quarterdeck.model.text import count, one_line, size, visible

_LOG_MARKS = {
    "prompt": ">",
    "tool": "*",
    "plan": "=",
    "output": " ",
    "note": "-",
    "pass": "✓",
    "fail": "✗",
}


def plan(plan: Plan) -> str:
    return table([("Task", plan.title), *plan_rows(plan)])


def task_list(tasks: Sequence[Task], excerpts: Mapping[int, str] = {}) -> str:
    rows = [("ID", "STATUS", "AGENT", "COST", "TASK")]
    for t in tasks:
        rows.append((str(t.id), f"{t.glyph} {t.word}", _agents(t), _cost(t), t.title))
        if excerpt := excerpts.get(t.id):
            rows.append(("", "", "", "", f"› {excerpt}"))
    return table(rows)


def queue(tasks: Sequence[Task]) -> str:
    from quarterdeck.model.order import waits_for

    unfinished = {t.id: t for t in tasks}
    rows = [
        (str(t.id), f"{t.glyph} {waits_for(t, unfinished) or t.word}", str(t.priority), t.title)
        for t in tasks
    ]
    return table([("ID", "STATUS", "PRIORITY", "TASK"), *rows])


def headline(task: Task) -> str:
    return f"{marks(task.glyph)} Task {task.id} {task.word}: {task.message or task.title}"


def task(task: Task, loads: Mapping[str, Load] = {}) -> str:
    tokens, reason = task.spend.tokens, f" ({task.reason})" if task.reason else ""
    sections = {
        "Task": [f"{task.id}  {task.title}"],
        "Status": [f"{task.glyph} {task.word}{reason}", *task.message.splitlines()],
        "Project": [task.project],
        "Branch": [task.branch] if task.branch and not task.landed else [],
        "Packages": table(
            (
                p.id,
                p.agent,
                f"{p.status.glyph} {p.status.replace('_', ' ')}",
                count(p.attempts, "attempt"),
                _remark(task, p),
            )
            for p in task.packages
        ).splitlines(),
        "Load": table(
            (n, str(each)) if task.packages[1:] else (str(each),) for n, each in loads.items()
        ).splitlines(),
        "Worktree": [p.workspace for p in task.packages if p.workspace],
        "Checks": [check_line(check) for check in task.checks],
        "Flags": [visible(str(flag)) for flag in task.flags],
        "Answer": task.answer.splitlines(),
        "Mismatch": [p.mismatch for p in task.packages if p.mismatch],
        "Messages": messages(task)[-5:],
        "Goes on": [f"as task {task.continued_by}"] if task.continued_by else [],
        "PR": [task.pull_request] if task.pull_request else [],
        "Changed": _some([visible(name) for name in task.changed_files], 20),
        "Cost": [_cost(task) + (f", {tokens.total:,} tokens" if tokens.total else "")],
        "Next": list(_next_steps(task)),
    }
    return table(
        ("" if index else label, line)
        for label, lines in sections.items()
        for index, line in enumerate(lines)
    )


def messages(task: Task) -> list[str]:
    to = len(task.packages) > 1
    rows = [
        (str(m.id), m.receipt, *([m.package] * to), one_line(m.text, 100)) for m in task.messages
    ]
    return table(rows).splitlines()


def verdict(verdict: Verdict) -> str:
    mark = marks("✓" if verdict.passed else "✗")
    head = f"{mark} {verdict.message} (tree {verdict.tree[:12]})"
    return "\n\n".join([head, *verdict_sections(verdict.checks, verdict.findings)])


def disk(use: DiskUse) -> str:
    rows = [
        (size(each.bytes), f"task {each.task}, {each.package}", f"{each.state}: {each.title}")
        for each in use.worktrees
    ]
    rows.append((size(use.spare_bytes), "spare worktrees", "for the next task to start from"))
    rows.append((size(use.cache_bytes), "package caches", ""))
    rows.append((size(use.free_bytes), "free", f"nothing starts below {size(use.floor_bytes)}"))
    done = [f"Freed {size(use.freed_bytes)}."] * bool(use.freed_bytes)
    if use.deleted_branches:
        done.append(f"Deleted the branch of {count(use.deleted_branches, 'landed task')}.")
    return "\n".join([table(rows), *done])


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
            mark = marks(_LOG_MARKS[entry.kind])
            yield f"{mark} " + entry.text.rstrip().replace("\n", "\n  ") + "\n"


def _next_steps(task: Task) -> Iterator[str]:
    asks = task.reason in (Reason.APPROVAL, Reason.UNCONFIRMED)
    if asks or (task.reason is Reason.OVER_BUDGET and task.parked):
        yield "qd approvals"
    elif task.reason is Reason.LOGIN_REQUIRED and task.parked:
        yield f"qd agents login {task.parked[0].agent}; qd retry {task.id}"
    elif task.reason is Reason.HAND_OFF and task.parked:
        yield f"qd approvals; qd continue {task.id}"
    elif task.reason is Reason.PICK:
        yield f"qd diff {task.id} --package NAME; qd continue {task.id} NAME"
    elif task.parked:
        yield f"qd send {task.id} TEXT; qd continue {task.id}"
    elif not abilities.why_not_land(task):
        yield f"qd diff {task.id}; qd land {task.id}"
    elif task.status.ended and task.status is not Status.SUCCEEDED:
        yield f"qd log {task.id}; qd retry {task.id}; qd rework {task.id} TEXT"


def _remark(task: Task, package: Package) -> str:
    still_open = f"{len(package.open_items)} open" if package.open_items else ""
    facts = (str(package.spend), package.role, still_open, "wins" * (task.winner == package.id))
    node = f"on {package.node}" if package.node else ""
    return ", ".join(filter(None, (*facts, node))) if task.packages[1:] else node


def _agents(task: Task) -> str:
    return ",".join(dict.fromkeys(package.agent for package in task.packages))


def _cost(task: Task) -> str:
    return f"{task.spend}{' partial' * bool(task.spend.partial)}{' made up' * task.scripted}"


def _some(lines: list[str], most: int) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"and {len(lines) - most:,} more"]
