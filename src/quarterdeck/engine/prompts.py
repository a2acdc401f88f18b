"""What agents are told."""

import re
import shlex
from collections.abc import Sequence

from quarterdeck.model.plan import Check, PackagePlan, Plan
from quarterdeck.model.task import Attempt, CheckResult, Package

REPAIR_CHARACTERS = 24_000
REPORT_CHARACTERS = 16_000
PREVIEW_CHARACTERS = 2_000
GOAL_CHARACTERS = 8_000

NOTHING_CHANGED = "You changed no file. Make the change that the task asks for."
REINSTALLED = (
    "\n\nPackages were installed afresh for the checks, from the project's manifest alone. "
    "Declare there any that you need."
)
_VERDICT = (
    "End with the line `VERDICT: approve`, or with your findings and then `VERDICT: changes`."
)
NO_VERDICT = f"You gave no verdict. {_VERDICT}"
REVIEW_AGAIN = f"Review the change again, as it now stands in your files. {_VERDICT}"
GO_ON = "Your last turn was stopped before it was done. Look at the files, then finish the task."


def opening(
    plan: Plan, package: Package, reports: Sequence[str], rules: str, with_brief: bool
) -> str:
    """All that an agent with no memory of this package needs. A follow-up's brief is a message."""
    spec = plan.package(package.id)
    files = f"It is likely to concern: {', '.join(spec.files)}" if spec.files else ""
    parts = (spec.instructions, spec.brief * with_brief, files, reminder(plan, package), *reports)
    remarks = [remark for remark in package.remarks if remark not in package.feedback]
    return "\n\n".join(filter(None, (*parts, *remarks, rules, package.feedback)))


def reminder(plan: Plan, package: Package) -> str:
    """Given with every turn, since a long conversation loses sight of its start."""
    spec, parts = plan.package(package.id), []
    if spec.brief != plan.request.text:
        goal = plan.request.text[:GOAL_CHARACTERS].splitlines()
        quoted = "\n".join(f"> {line}" for line in goal)
        parts.append(f"Your part serves this larger task, which others share:\n{quoted}")
    if items := [(n, i) for n, i in enumerate(spec.checklist, 1) if i in package.open_items]:
        listed = "\n".join(f"[ ] {number}. {item}" for number, item in items)
        parts.append(
            f"Still open. End by repeating this list, with [x] for what is done:\n{listed}"
        )
    return "\n\n".join(parts)


def still_open(spec: PackagePlan, package: Package, answer: str) -> tuple[str, ...] | None:
    """What is left of the checklist, if the answer ticks any of it."""
    ticked = set(re.findall(r"\[[xX]\] *(\d+)", answer))
    done = {item for number, item in enumerate(spec.checklist, 1) if str(number) in ticked}
    return tuple(item for item in package.open_items if item not in done) if done else None


def report(attempt: Attempt, has_board: bool) -> str:
    """A dependency's closing words. The board holds all of them."""
    room, answer = PREVIEW_CHARACTERS if has_board else REPORT_CHARACTERS, attempt.answer
    lead = (
        f"The part `{attempt.package}` is done, and what it changed is in your files. Its report:"
    )
    handle = f"report/{attempt.task}/{attempt.package}"
    rest = f"; the board's `fetch` tool gives it whole as `{handle}`" if has_board else ""
    return f"{lead}\n{answer[:room]}" + (f"\n[It is cut here{rest}.]" if answer[room:] else "")


def ask_for_verdict(base: str | None) -> str:
    return f"The change to review is `git diff {base} HEAD`. {_VERDICT}"


def findings(reviewer: str, answer: str) -> str:
    lead = f"The reviewer `{reviewer}` asks for changes. Make them, or say why you will not."
    return f"{lead}\n\n{answer[-REPAIR_CHARACTERS:]}"


def house_rules(plan: Plan, package_id: str, checks: Sequence[Check]) -> str:
    if plan.reads_only(package_id):
        return "Read what you need and answer. You cannot change any file."
    rules = "Edit the files in your working folder and do not commit"
    rules += "." if plan.request.in_place else ": that is done for you."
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
