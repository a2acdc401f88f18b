"""A plan in words, the same on the command line and in the screen."""

import shlex

from quarterdeck.model.plan import PackagePlan, Plan
from quarterdeck.model.text import count, duration, one_line, visible


def plan_rows(plan: Plan) -> list[tuple[str, str]]:
    """Label and value for each row. An empty label continues the row above."""
    request = plan.request
    checks = [shlex.join(c.argv) + (" (optional)" if c.optional else "") for c in plan.checks]
    if len(plan.packages) > 1:
        checks += [
            f"{shlex.join(check.argv)} (package {package.id})"
            for package in plan.packages
            for check in package.checks
            if check not in plan.checks
        ]
    landing = "as soon as it succeeds" if request.land else "when you say so"
    sections = {
        "Project": [f"{request.project} at {plan.target or 'detached HEAD'} {plan.base[:8]}"],
        "After": [f"task {task}" for task in request.after],
        "Agent": [_package_line(package, len(plan.packages) > 1) for package in plan.packages],
        "Set-up": [shlex.join(argv) for argv in plan.setup],
        "Copies": list(plan.copy),
        "Checks": checks or ["none: the result will be unchecked"],
        "Limits": [f"{count(plan.rounds, 'rework round')}, {duration(plan.timeout)} of work"],
        "Sandbox": [_SANDBOXES[plan.sandbox]],
        "Allowed": [plan.permissions],
        "Lands": [f"on {plan.target} {landing}" if plan.target else "on a branch that you name"],
        "Note": list(plan.notes),
    }
    return [
        ("" if index else label, visible(value))
        for label, values in sections.items()
        for index, value in enumerate(values)
    ]


_SANDBOXES = {
    "bubblewrap": "bubblewrap: writes only to its worktree; the network is on",
    "none": "NONE: nothing confines the agent or the checks",
}


def _package_line(package: PackagePlan, in_team: bool) -> str:
    route = package.route
    line = ", ".join(filter(None, (route.agent, route.model, route.effort)))
    line += " (scripted; its cost is made up)" if route.scripted else f" ({route.executable})"
    if not in_team:
        return line
    after = f", after {', '.join(package.after)}" if package.after else ""
    return f"{package.id}: {one_line(package.brief, 48)} · {line}{after}"
