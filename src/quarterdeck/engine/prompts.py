"""What agents are told."""

import shlex
from collections.abc import Mapping, Sequence

from quarterdeck.model.plan import Check, Plan, Request
from quarterdeck.model.task import CheckResult, Package

REPAIR_CHARACTERS = 24_000
REPORT_CHARACTERS = 2_000

NOTHING_CHANGED = "You changed no file. Make the change that the task asks for."
REINSTALLED = (
    "\n\nPackages were installed afresh for the checks, from the project's manifest alone. "
    "Declare there any that you need."
)
GO_ON = "Your last turn was stopped before it was done. Look at the files, then finish the task."


def opening(
    plan: Plan, package: Package, reports: Mapping[str, str], rules: str, with_brief: bool
) -> str:
    """All that an agent with no memory of this package needs. A follow-up's brief is a message."""
    brief = plan.package(package.id).brief
    parts = [brief] if with_brief else []
    if len(plan.packages) > 1:
        parts.append(f"That is your part of a larger task, which others share:\n{_goal(plan)}")
    parts += [
        f"The part `{name}` is done and in your files. Its report:\n{report[-REPORT_CHARACTERS:]}"
        for name, report in reports.items()
        if report
    ]
    parts += [each for each in package.remarks if each not in package.feedback and each != brief]
    return "\n\n".join(filter(None, (*parts, rules, package.feedback)))


def house_rules(request: Request, checks: Sequence[Check]) -> str:
    if request.read_only:
        return "Read what you need and answer. You cannot change any file."
    rules = "Edit the files in your working folder and do not commit"
    rules += "." if request.in_place else ": that is done for you."
    if not checks:
        return rules
    listed = "\n".join(f"- {shlex.join(check.argv)}" for check in checks)
    return f"{rules} Your work must pass these checks, which you may run as written:\n{listed}"


def repair(
    results: Sequence[CheckResult],
    lead: str = "Your change fails its checks.",
    ignored: Sequence[str] = (),
) -> str:
    failed = [result for result in results if result.blocks]
    share = REPAIR_CHARACTERS // len(failed)
    parts = [f"{lead} Fix the cause; do not weaken or skip a check."]
    parts += [
        f"Check `{result.name}` ({result.command}): {result.detail}\n{result.output[-share:]}"
        for result in failed
    ]
    if ignored:
        names = ", ".join(ignored[:20])[:1000]
        parts.append(f"Git ignores these files of yours, so the checks ran without them: {names}")
    return "\n\n".join(parts)


def resolve(conflicts: Sequence[str], source: str) -> str:
    listed = "\n".join(f"- {name}" for name in conflicts[:200])
    return (
        f"{source} was merged into your files, and it conflicts with your work. Resolve the "
        f"conflicts so that both changes keep their intent, and remove the markers. A file with "
        "no markers is binary, or was deleted on one side: see both sides with `git show`, in the "
        f"parents of HEAD.\n{listed}"
    )


def _goal(plan: Plan) -> str:
    return "\n".join(f"> {line}" for line in plan.request.text.splitlines())
