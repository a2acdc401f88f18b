"""A fixed afternoon's work, served in place of a daemon: same clock, ids and paths every time."""

import asyncio
import tempfile
from datetime import date

from msgspec.structs import replace

from quarterdeck.model.approval import Approval
from quarterdeck.model.log import LogEntry, LogHit, LogPage
from quarterdeck.model.money import NANO, CostSummary, Spend, Split, Tokens
from quarterdeck.model.plan import AgentInfo, Check, PackagePlan, Plan, Request, Route
from quarterdeck.model.search import Found
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Attempt, CheckResult, Landing, Package, Task
from quarterdeck.model.terminal import PLAIN, Cursor, Frame, TerminalInfo
from quarterdeck.protocol import commands, terminal_commands
from quarterdeck.protocol.events import Report, Update
from quarterdeck.protocol.message_commands import SearchLog
from quarterdeck.protocol.queue_commands import FindTasks
from quarterdeck.protocol.review_commands import ReadDiff
from quarterdeck.system.paths import Home
from quarterdeck.tui.mirror import Mirror, Place
from quarterdeck.tui.typed import matches

NOW = 1_800_000_000.0
PLACE = Place("devbox", "/srv/shop")


def spend(dollars, unpriced=0):
    return Spend(Tokens(input=int(dollars * 90_000)), int(dollars * NANO), unpriced)


def package(name, agent, status, *after, attempts=1, took=0, ago=0, cost=None):
    if status is Status.QUEUED:
        return Package(name, agent, after)
    ended_at = NOW - ago if status.ended else None
    fields = {"started_at": NOW - ago - took, "ended_at": ended_at, "spend": cost or Spend()}
    return Package(name, agent, after, status=status, attempts=attempts, **fields)


def task(number, title, status, *packages, **fields):
    packages = packages or (package("main", "claude", status, took=95, cost=spend(0.34)),)
    started_at = None if status is Status.QUEUED else NOW - 300
    fields = {"started_at": started_at, "target": "main", **fields}
    return Task(number, title, PLACE.project, NOW - 400, packages, status, **fields)


PASSED = CheckResult("pytest", "pass", seconds=2.4, command="pytest -q", output="14 passed in 2.1s")
LINT = CheckResult("ruff", "pass", seconds=0.2, command="ruff check")
FAILED = replace(
    PASSED,
    status="fail",
    detail="exit 1",
    output="FAILED tests/test_export.py::test_quotes[comma]\n"
    "FAILED tests/test_export.py::test_empty - IndexError\n2 failed, 12 passed in 2.2s",
)
DONE = {"checked": True, "checks": (PASSED, LINT), "message": "2 checks passed"}
TASKS = (
    task(37, "Drop Python 3.9", Status.NEEDS_ATTENTION, reason=Reason.CHECKS_FAILED),
    task(
        38, "Rename Cart", Status.SUCCEEDED, landing=Landing("main", "9f1c2ab0", "1", True), **DONE
    ),
    task(39, "Cache the price list", Status.CANCELLED),
    task(
        40,
        "Round VAT per line",
        Status.SUCCEEDED,
        branch="qd/40-round-vat-per-line",
        changed_files=("src/vat.py", "tests/test_vat.py"),
        **DONE,
    ),
    task(
        41,
        "Add CSV export",
        Status.FIXING,
        package("schema", "codex", Status.SUCCEEDED, took=62, ago=230, cost=spend(0.21)),
        package("api", "claude", Status.FIXING, "schema", attempts=2, took=220, cost=spend(0.88)),
        package("docs", "codex", Status.SUCCEEDED, "schema", took=31, ago=189, cost=spend(0, 1)),
        package("tests", "claude", Status.QUEUED, "api"),
        message="pytest failed in api and was sent back",
    ),
    task(42, "Fix flaky login test", Status.NEEDS_USER, message="claude waits for permission"),
    task(43, "Bump httpx", Status.QUEUED),
)
PERMISSION = Approval(
    7,
    42,
    "permission",
    "claude wants to run npm install --save-dev @sinonjs/fake-timers",
    NOW,
    "npm install --save-dev @sinonjs/fake-timers",
    agent="claude",
)
QUESTION = Approval(
    8,
    41,
    "question",
    "Which separator should the export use?",
    NOW,
    options=("Comma", "Semicolon, for Excel in Europe"),
    agent="claude",
)
COST = CostSummary(
    today=Split(spend(4.12)),
    month=Split(spend(26.75), spend(34.65, 1)),
    ever=Split(spend(26.75), spend(61.40, 1)),
    days=tuple(Split(spend((day * 7 % 11) * (day % 7 < 5) / 2)) for day in range(30)),
    date=date.fromtimestamp(NOW),
)
AGENTS = [
    AgentInfo("claude", "Claude Code", "/usr/bin/claude", "npm i -g @anthropic-ai/claude-code"),
    AgentInfo("codex", "Codex", "/usr/bin/codex", "npm i -g @openai/codex"),
]
LOG = [
    ("schema", "pass", "pytest passed"),
    ("api", "prompt", "Serve GET /export.csv\nStream it: some shops have a million orders."),
    ("api", "tool", "Read src/orders.py"),
    ("docs", "tool", "Edit docs/export.md"),
    ("api", "tool", "Write src/export.py"),
    ("docs", "pass", "pytest passed"),
    ("api", "fail", "pytest failed (exit 1)"),
    ("api", "output", "2 failed, 12 passed in 2.2s"),
    ("api", "note", "Sent back for round 2"),
    ("api", "text", "Fields with a comma were not quoted. I will use csv.writer "),
    ("api", "text", "in place of joining them by hand."),
    ("api", "tool", "Edit src/export.py"),
]
DIFF = """\
diff --git a/src/export.py b/src/export.py
index 3b18e51..a1f0c2d 100644
--- a/src/export.py
+++ b/src/export.py
@@ -1,4 +1,6 @@
+import csv
+
 def export(orders, out):
-    for order in orders:
-        out.write(",".join(order.fields))
+    writer = csv.writer(out)
+    writer.writerows(order.fields for order in orders)
"""
SHELL = TerminalInfo(1, ("/bin/bash",), PLACE.project, 4242, "ghostty", 76, 11, NOW)
SHELL_ROWS = (
    "shop $ git log --oneline -2",
    "9f1c2ab Rename Cart",
    "51d07e4 Add the price list",
    "shop $",
)


def plan(request):
    route = Route("claude", "claude", "/usr/bin/claude")
    checks = (Check("pytest", ("pytest", "-q")), Check("ruff", ("ruff", "check")))
    return Plan(
        request=request,
        title=request.text,
        root=PLACE.project,
        git_dir="/srv/shop/.git",
        subfolder="",
        base="9f1c2ab0" * 5,
        target="main",
        packages=(PackagePlan("main", request.text, route, checks=checks),),
        checks=checks,
        setup=(("uv", "sync"),),
        copy=(),
        rounds=2,
        timeout=7200,
        idle_timeout=1200,
        sandbox="none" if request.native else "bubblewrap",
        permissions="edits in its worktree; other commands ask first",
        notes=("2 uncommitted files are left out.",),
    )


class Scene:
    """Stands where the client does. `tell` sends a further update; `calls` is what was asked."""

    def __init__(self, tasks=TASKS, approvals=(PERMISSION,), cost=COST, agents=AGENTS, log=LOG):
        self.tasks, self.agents, self.log, self.diff = tasks, agents, log, [DIFF]
        self.calls = []
        self._updates = asyncio.Queue()
        self.tell(snapshot=True, tasks=tasks, approvals=approvals, cost=cost, paused=False)
        self.mirror = Mirror(Home("/nonexistent"))
        self.home = self.mirror.home
        self.mirror.client, self.mirror.now = self, lambda: NOW
        self.files = tempfile.TemporaryDirectory()
        self.mirror.folder = lambda name: tempfile.mkdtemp(name, dir=self.files.name)

    def tell(self, **changes):
        self._updates.put_nowait(Update(0, **changes))

    def fail(self, error):
        self._updates.put_nowait(error)

    async def call(self, command, command_id=None):
        self.calls.append(command)
        match command:
            case commands.ListAgents():
                return self.agents
            case commands.ListTasks(limit=limit, before=before):
                older = [each for each in self.tasks[::-1] if not before or each.id < before]
                return older[:limit]
            case FindTasks(wanted=wanted, limit=limit, before=before):
                older = [each for each in self.tasks[::-1] if not before or each.id < before]
                return [Found(t) for t in older if matches(wanted.text, t.title)][:limit]
            case SearchLog():
                return [LogHit(0, 0, "api", "Fields with a comma were not quoted. I will use csv")]
            case commands.Cancel():
                return TASKS[2]
            case commands.MakePlan(request=request):
                return plan(request)
            case commands.GetReport():
                rounds = (("schema", (PASSED, LINT)), ("api", (FAILED, LINT)))
                attempts = [Attempt(41, p, 1, "claude", NOW, checks=c) for p, c in rounds]
                return Report(TASKS[4], plan(Request("", "")), tuple(attempts))
        return None

    async def stream(self, command):
        match command:
            case commands.Subscribe():
                while isinstance(update := await self._updates.get(), Update):
                    yield update
                raise update
            case terminal_commands.WatchTerminals():
                yield [SHELL] if self.tasks else []
            case terminal_commands.WatchScreen():
                rows = {y: ((row, len(row), PLAIN),) for y, row in enumerate(SHELL_ROWS)}
                yield Frame(SHELL.columns, SHELL.rows, rows, Cursor(7, 3), 0, 0)
            case ReadDiff():
                for piece in self.diff:
                    yield piece
                return
            case commands.ReadLog(task=41):
                yield LogPage(tuple(LogEntry(NOW, *entry) for entry in self.log), 0, 1)
        await asyncio.Event().wait()

    def send(self, command):
        pass

    def close(self):
        pass
