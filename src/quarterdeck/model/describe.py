"""A plan in words, the same on the command line and in the screen."""

import shlex

from quarterdeck.model.plan import Check, PackagePlan, Plan
from quarterdeck.model.text import count, duration, one_line, visible


def plan_rows(plan: Plan) -> list[tuple[str, str]]:
    """Label and value for each row. An empty label continues the row above."""
    request = plan.request
    checks = [_check_line(check) for check in plan.checks]
    if len(plan.packages) > 1:
        checks += [
            f"{shlex.join(check.argv)} (package {package.id})"
            for package in plan.packages
            for check in package.checks
            if check not in plan.checks
        ]
    start = f"at {plan.target or 'detached HEAD'} {plan.base[:8]}"
    unchecked = "none" if request.read_only else "none: the result will be unchecked"
    sections = {
        "Project": [f"{request.project} {'in place, as it is' if request.in_place else start}"],
        "After": [f"task {task}" for task in request.after],
        "Agent": [_package_line(package, len(plan.packages) > 1) for package in plan.packages],
        "Attaches": [attachment.path for attachment in plan.attachments],
        "Set-up": [shlex.join(argv) for argv in plan.setup],
        "Copies": [one_line(", ".join(plan.copy), 300)] if plan.copy else [],
        "Checks": checks or [unchecked],
        "Limits": [f"{count(plan.rounds, 'rework round')}, {duration(plan.timeout)} of work"],
        "Sandbox": [_sandbox(plan)],
        "Allowed": [plan.permissions],
        "Lands": [_landing(plan)],
        "Note": list(plan.notes),
    }
    if plan.nowhere:
        sections = {label: sections[label] for label in ("After", "Agent", "Attaches", "Allowed")}
    return [
        ("" if index else label, visible(value))
        for label, values in sections.items()
        for index, value in enumerate(values)
    ]


def _check_line(check: Check) -> str:
    kind = " (optional)" if check.optional else " (derived)" if check.derived else ""
    return shlex.join(check.argv) + kind


def _sandbox(plan: Plan) -> str:
    if plan.sandbox == "none":
        return "NONE: nothing confines the agent or the checks"
    place = f"only to {plan.root}" if plan.request.in_place else "only to its worktree"
    writes = "to none of your files" if plan.request.read_only else place
    return f"bubblewrap: writes {writes}; the network is on"


def _landing(plan: Plan) -> str:
    request = plan.request
    if request.read_only:
        return "nothing: it gives an answer"
    if request.in_place:
        return "nothing: your files change as it works, and none is committed"
    when = "as soon as it succeeds" if request.land else "when you say so"
    return f"on {plan.target} {when}" if plan.target else "on a branch that you name"


def _package_line(package: PackagePlan, in_team: bool) -> str:
    route = package.route
    line = ", ".join(filter(None, (route.agent, route.model, route.effort)))
    where = route.executable or route.url or "you hand it over"
    line += " (scripted; its cost is made up)" if route.scripted else f" ({where})"
    if not in_team:
        return line
    after = f", after {', '.join(package.after)}" if package.after else ""
    return f"{package.id}: {one_line(package.brief, 48)} · {line}{after}"
