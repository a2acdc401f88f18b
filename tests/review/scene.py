"""The fixed scene, with a finished task to review."""

from msgspec.structs import replace

from quarterdeck.model.disk import DiskUse, WorktreeUse
from quarterdeck.model.findings import FileChange, Finding, Findings
from quarterdeck.model.review import ChangedFile, FilePage, Scope, Span
from quarterdeck.model.status import Status
from quarterdeck.model.task import Attempt, CheckResult, Verdict
from quarterdeck.protocol import commands, review_commands
from quarterdeck.protocol.events import Report
from quarterdeck.workspace.diffs import _Reader
from tests.tui.scene import FAILED, LINT, NOW, PASSED, TASKS, Request, Scene, plan

FLAGS = (Finding("skipped_test", "a test is now skipped", "tests/test_vat.py", 14),)
WARNINGS = (Finding("todo", "a TODO was added", "src/shop/vat.py", 9),)
FILES = (
    ChangedFile("src/shop/vat.py", "modified", added=6, removed=3),
    ChangedFile("static/receipt.png", "added", binary=True),
    ChangedFile("tests/test_vat.py", "renamed", "tests/test_tax.py", added=1, removed=0),
    ChangedFile("tools/release.sh", "modified", None, "100644", "100755", 0, 0),
)
FINDINGS = Findings(
    tuple(FileChange(f.path, f.status, f.added or 0, f.removed or 0) for f in FILES),
    WARNINGS,
    FLAGS,
    ("coverage.xml", "build/"),
)
CHECKS = (
    replace(PASSED, base="fail"),
    replace(LINT, base="pass"),
    CheckResult("mypy", "fail", True, 3.1, "mypy", "exit 1", "Found 2 errors", base="fail"),
)
TASK = replace(TASKS[3], flags=FLAGS, checks=CHECKS)
PATCH = '''\
@@ -1,9 +1,12 @@
-from decimal import Decimal
+from decimal import ROUND_HALF_UP, Decimal
\x20
 RATE = Decimal("0.20")  # 消费税
+CENT = Decimal("0.01")
\x20
\x20
 def vat(order: Order) -> Decimal:
-    """The tax on the order's total."""
-    return round(order.total * RATE, 2)
+    """The tax on each line, rounded, then added up."""
+    # TODO: reduced rates\u200b
+    taxes = [(line.price * line.quantity * RATE).quantize(CENT, ROUND_HALF_UP) for line in order]
+    return sum(taxes, Decimal(0))
'''
DISK = DiskUse(
    (
        WorktreeUse(38, "main", "Rename Cart", "landed", 412_000_000, True),
        WorktreeUse(40, "main", "Round VAT per line", "succeeded", 398_500_000, False),
        WorktreeUse(41, "api", "Add CSV export", "fixing", 1_250_000_000, False),
    ),
    *(390_000_000, 1_100_000_000, 41_300_000_000, 2_000_000_000),
)


class Reviewed(Scene):
    def __init__(self):
        super().__init__(tasks=(*TASKS[:3], TASK), approvals=())

    async def call(self, command, command_id=None):
        match command:
            case review_commands.ListScopes():
                whole = Scope(Span("a" * 40, "b" * 40), flags=FLAGS, warnings=WARNINGS)
                return [whole, *(replace(whole, round=n, package="main") for n in (1, 2))]
            case review_commands.ListChanges():
                return FilePage(FILES, 0, len(FILES), 7, 3)
            case review_commands.ReadFileDiff(file=file):
                reader = _Reader(0, 100)
                reader.feed("Header\nBinary files differ\n" if file.binary else PATCH)
                return reader.page()
            case commands.GetDisk():
                return DISK
            case commands.Verify():
                return Verdict(True, "2 checks passed", "51d07e4c", "9f1c2ab0", CHECKS, FINDINGS)
            case commands.GetReport():
                first = Attempt(40, "main", 1, "claude", NOW, checks=(FAILED,))
                second = replace(first, number=2, checks=CHECKS, findings=FINDINGS)
                attempts = (first, replace(second, status=Status.SUCCEEDED))
                return Report(TASK, plan(Request("", "")), attempts)
        return await super().call(command, command_id)
