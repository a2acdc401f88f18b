"""A plan in words, the same on the command line and in the screen."""

import shlex

from quarterdeck.model.env_files import is_env_file
from quarterdeck.model.money import dollars
from quarterdeck.model.plan import Check, PackagePlan, Plan, Route
from quarterdeck.model.routing_text import routing_sections
from quarterdeck.model.text import count, duration, one_line, visible

LISTED_FIRST = 5
LINE = 67  # beside its label, at 80 columns


def plan_rows(plan: Plan) -> list[tuple[str, str]]:
    """Label and value for each row. An empty label continues the row above."""
    request = plan.request
    checks = [_check_line(check) for check in plan.checks]
    if len(plan.packages) > 1:
        checks += [
            f"{shlex.join(check.argv)} (package {package.id})"
            for package in plan.packages
            for check in package.checks
            if check.argv not in [each.argv for each in plan.checks]
        ]
    if checks and _spares_parts(plan):
        checks.append("The merged whole must pass them; a part alone is held to less.")
    start = f"at {request.branch or plan.target or 'detached HEAD'} {plan.base[:8]}"
    unchecked = "none" if request.read_only else "none: the result will be unchecked"
    sections = {
        "Project": [f"{request.project} {'in place, as it is' if request.in_place else start}"],
        "After": [f"task {task}" for task in request.after],
        "Team": _team(plan),
        "Race": [_race(plan)] if plan.race else [],
        "Agent": _agents(plan),
        **routing_sections(plan),
        "Pays": list(dict.fromkeys(_payer(route) for route in _routes(plan) if route.can.usage)),
        "Attaches": [attachment.path for attachment in plan.attachments],
        "Set-up": [shlex.join(argv) for argv in plan.setup],
        "Copies": [one_line(", ".join(plan.copy), 300), *_env_files(plan)] if plan.copy else [],
        "Checks": checks or [unchecked],
        "Limits": [f"{count(plan.rounds, 'rework round')}, {duration(plan.timeout)} of work"],
        "Budget": _budget(plan),
        "Runs on": _launcher(plan),
        "Sandbox": [_sandbox(plan)],
        "Granted": _granted(plan),
        "Allowed": [plan.permissions],
        "Lands": [_landing(plan)],
        "Note": list(plan.notes),
    }
    if len(plan.packages) > LISTED_FIRST:  # or they would push what is allowed out of view
        sections["Team"] = sections.pop("Team")
    if plan.nowhere:
        sections = {
            label: sections[label]
            for label in ("After", "Agent", "Attaches", "Budget", "Allowed", "Note")
        }
    return [
        ("" if index else label, visible(value))
        for label, values in sections.items()
        for index, value in enumerate(values)
    ]


def _check_line(check: Check) -> str:
    kind = " (optional)" if check.optional else " (derived)" if check.derived else ""
    return shlex.join(check.argv) + kind


def _budget(plan: Plan) -> list[str]:
    if not (outlook := plan.outlook):
        return []
    left = (f"{dollars(max(each.left, 0))} left of {each.name}" for each in outlook.budgets)
    rows = [", ".join(left) + ("; this should cost no API money" if outlook.free else "")]
    if plan.request.over_budget:
        rows.append("it may go OVER BUDGET, until it ends")
    elif outlook.short:
        rows.append(f"OVER BUDGET. {outlook.short[0].excess} It needs --over-budget.")
    if outlook.economy is not None:
        how = "--preset economy" + ", naming no agent" * bool(
            plan.request.agent or plan.request.model
        )
        rows.append(f"the economy plan fits, at about {dollars(outlook.economy)}: {how}")
    if outlook.unwatched:
        counted = f"each turn counts as {dollars(outlook.assumed)}, and cannot be stopped midway"
        rows.append(f"{', '.join(outlook.unwatched)} reports no cost: {counted}")
    return rows


def _launcher(plan: Plan) -> list[str]:
    if not plan.launcher:
        return []
    return [
        f"a node, through {shlex.join(plan.launcher.argv)}",
        "No board there, nor this machine's ports, local files or keyring.",
    ]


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


def mode_of(package: PackagePlan) -> str:
    return "reviews" if package.reviews else "reads" if package.read_only else "edits"


def route_name(route: Route) -> str:
    return ", ".join(filter(None, (route.agent, route.model, route.effort)))


def _spares_parts(plan: Plan) -> bool:
    writers = [package for package in plan.packages if not package.read_only]
    return any(not set(plan.checks) <= set(package.checks) for package in writers)


def _team(plan: Plan) -> list[str]:
    request, packages = plan.request, plan.packages
    if request.architect:
        tries = count(plan.rounds + 1, "attempt")
        return [
            f"An architect reads the project and proposes the packages, in at most {tries}. That "
            "costs money or quota, and is booked. You then confirm its plan."
        ]
    if request.team and len(packages) == 1:
        return ["The task names no separate parts, so it is left whole."]
    if plan.race or (len(packages) == 1 and not packages[0].role):
        return []
    workflow = [f"the workflow {request.workflow}"] if request.workflow else []
    return workflow + [_package_line(package, plan) for package in packages]


def _package_line(package: PackagePlan, plan: Plan) -> str:
    facts = [f"{package.role or 'no role'}, {mode_of(package)}", route_name(package.route)]
    facts += [f"after {', '.join(package.after)}"] if package.after else []
    room = max(LINE - len(" · ".join((package.id, *facts))) - 2, 18)
    brief = one_line(package.brief.lstrip("#-* \n"), room)
    own = "" if package.brief == plan.request.text else f"{brief} · "
    return f"{package.id}: {own}{' · '.join(facts)}"


def _race(plan: Plan) -> str:
    rivals = ", ".join(package.id for package in plan.packages)
    if plan.race == "all":
        return f"{rivals}: all finish, and you compare and pick. Each is paid for."
    checked = any(not check.optional for check in plan.checks)
    wins = "the first to pass the checks" if checked else "with no checks, the first to finish"
    return f"{rivals}: {wins} wins, and the rest are cancelled. Each is paid for until then."


def _agents(plan: Plan) -> list[str]:
    lines = []
    for route in _routes(plan):
        where = route.executable or route.url or "you hand it over"
        about = "scripted; its cost is made up" if route.scripted else where
        lines.append(f"{route_name(route)} ({about})")
    return list(dict.fromkeys(lines))


def _routes(plan: Plan) -> list[Route]:
    return [route for package in plan.packages for route in package.routes]


def _payer(route: Route) -> str:
    if route.scripted:
        return f"{route.label}: nobody"
    later = f"; at its limit, {route.api_route.paid_by}" if route.api_route else ""
    return f"{route.label}: {route.paid_by}{later}"
