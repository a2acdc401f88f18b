"""A plan in words, the same on the command line and in the screen."""

import shlex

from quarterdeck.model.env_files import is_env_file
from quarterdeck.model.plan import Check, PackagePlan, Plan, Route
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
        "Pays": list(dict.fromkeys(_payer(route) for route in _routes(plan) if route.can.usage)),
        "Attaches": [attachment.path for attachment in plan.attachments],
        "Set-up": [shlex.join(argv) for argv in plan.setup],
        "Copies": [one_line(", ".join(plan.copy), 300), *_env_files(plan)] if plan.copy else [],
        "Checks": checks or [unchecked],
        "Limits": [f"{count(plan.rounds, 'rework round')}, {duration(plan.timeout)} of work"],
        "Sandbox": [_sandbox(plan)],
        "Granted": _granted(plan),
        "Allowed": [plan.permissions],
        "Lands": [_landing(plan)],
        "Note": list(plan.notes),
    }
    if plan.nowhere:
        sections = {
            label: sections[label] for label in ("After", "Agent", "Attaches", "Allowed", "Note")
        }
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
    return f"{plan.sandbox}: writes {writes}; the network is on"


def _env_files(plan: Plan) -> list[str]:
    if not any(is_env_file(name.rpartition("/")[2]) for name in plan.copy):
        return []
    if plan.sandbox == "none" or plan.env_protect == "off":
        return [".env files are visible to set-up, checks and the agent"]
    return [".env files are visible to set-up and checks, and hidden from the agent"]


def _granted(plan: Plan) -> list[str]:
    lines = []
    for kind, verb in (("read", "read"), ("write", "write"), ("env", "see")):
        everyone = getattr(plan.grants, kind)
        alone = [each for each in getattr(plan.setup_grants, kind) if each not in everyone]
        for who, listed in (("all", everyone), ("set-up", alone)):
            lines += [f"{who} may {verb} {', '.join(listed)}"] if listed else []
    return lines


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


def _routes(plan: Plan) -> list[Route]:
    return [route for package in plan.packages for route in (package.route, *package.fallbacks)]


def _payer(route: Route) -> str:
    if route.scripted:
        return f"{route.label}: nobody"
    later = f"; at its limit, {route.api_route.paid_by}" if route.api_route else ""
    return f"{route.label}: {route.paid_by}{later}"
