"""The router's choice in words, the same on the command line and in the screen."""

from quarterdeck.model.money import dollars
from quarterdeck.model.plan import PackagePlan, Plan
from quarterdeck.model.routing import FIELDS, Option, RouteRow, Routes, Source, Strength

LISTED = 6
COLUMNS = ("Route", "Agent", "Model", "Quality", "A task", "State")

_SOURCES: dict[Source, str] = {
    "yours": "by your settings",
    "public": "by public results (the OpenHands Index, unless refreshed)",
    "learnt": "with what was learnt here",
}
_STRENGTHS: dict[Strength, str] = {
    "strong": "a strong check: one fails before the change",
    "weak": "weak checks: all pass before the change",
    "none": "no check",
}


def routing_sections(plan: Plan) -> dict[str, list[str]]:
    routed = [package for package in plan.packages if package.choice.chosen]
    if len(routed) == 1:
        [package] = routed
        lead = f"{package.id}: " * (len(plan.packages) > 1)
        return {
            "Route": [lead + _chosen(package), _why(package)],
            "Assumes": [] if package.read_only else _assumes(package, plan),
            "Or": [option_text(option) for option in package.choice.alternatives],
        }
    lines = []
    for package in routed[:LISTED]:
        lines += [f"{package.id}: {_chosen(package)}", f"  {_why(package)}"]
        if not package.read_only:
            lines.append(f"  assumes {'; '.join(_assumes(package, plan))}")
        lines += [f"  or {option_text(option)}" for option in package.choice.alternatives[:1]]
    if rest := routed[LISTED:]:
        names = dict.fromkeys(route.label for package in rest for route in package.routes)
        lines.append(f"and {len(rest)} more, on {', '.join(names)}")
    return {"Routes": lines}


def option_text(option: Option) -> str:
    cost = "cost unknown" if option.estimate is None else f"about {dollars(option.estimate)}"
    chance = "chance unknown" if option.assumed else f"{option.chance:.0%} chance"
    return f"{' > '.join(option.routes)} · {cost} · {chance}"


def _chosen(package: PackagePlan) -> str:
    assert package.choice.chosen
    return option_text(package.choice.chosen)


def _why(package: PackagePlan) -> str:
    choice = package.choice
    return f"{choice.difficulty} {choice.kind}, {choice.why}"


def _assumes(package: PackagePlan, plan: Plan) -> list[str]:
    strength = package.choice.strength
    lines = [_STRENGTHS[strength]]
    if package.otherwise:
        names = " > ".join(route.label for route in package.otherwise)
        lines.append(f"if {'none' if strength == 'strong' else 'one'} fails there: {names}")
    if strength == "weak" and len(plan.packages) == 1 and package.choice.alternatives:
        lines.append("--workflow test-first has a strong check written first")
    return lines


def row_cells(row: RouteRow) -> tuple[str, ...]:
    """Under `COLUMNS`."""
    quality = "?" if row.quality is None else f"{row.quality:.0f}"
    cost = "?" if row.estimate is None else dollars(row.estimate)
    return row.name, row.agent, row.model or "its own", quality, cost, row.problem or "ready"


def row_details(row: RouteRow) -> list[tuple[str, str]]:
    values, cells = row.values, row_cells(row)
    prices = ", ".join(
        f"{label.lower()} {f'${values[key]}' if key in values else '?'}"
        for key, label, _ in FIELDS
        if key.startswith("prices.")
    )
    priced = any(key.startswith("prices.") for key in values)
    rated = ", ".join(f"{kind} {shift * 100:+.1f}" for kind, shift in row.ratings.items())
    behind = f"; then {values['api_route']}" if "api_route" in values else ""
    details = {
        "Not now": row.problem,
        "Quality": _sourced(f"{cells[3]} of 100", row.quality_from),
        "A task": _sourced(f"about {cells[4]}", row.cost_from),
        "Prices": f"{prices} a million" if priced else "",
        "CLI model": values.get("cli_model", ""),
        "Best at": values.get("specialties", ""),
        "Billing": values.get("billing", "subscription-first") + behind,
        "Verdicts": f"{row.verdicts} on this machine" if row.verdicts else "",
        "Ratings": rated and f"{rated} points of chance",
    }
    return [(label, value) for label, value in details.items() if value]


def policy(routes: Routes) -> str:
    ratings = "on" if routes.ratings else "off"
    return f"{routes.preset} · review {routes.review} · ratings {ratings}"


def _sourced(value: str, source: Source) -> str:
    return "unknown" if source == "assumed" else f"{value}, {_SOURCES[source]}"
