"""What confirming a schedule agrees to, and how a later plan departs from it."""

from collections.abc import Callable

from quarterdeck.model.plan import Plan, Route


def _routes(plan: Plan, *fields: str) -> list[set[tuple[object, ...]]]:
    def with_api(route: Route) -> tuple[Route, ...]:
        return (route, route.api_route) if route.api_route else (route,)

    return [
        {tuple(getattr(r, name) for name in fields) for each in p.routes for r in with_api(each)}
        for p in plan.packages
    ]


def _first(plan: Plan, *fields: str) -> list[object]:
    return [getattr(package.route, name) for package in plan.packages for name in fields]


_AGENT = ("agent", "model", "effort", "executable", "argv", "url")
_PAYER = ("payer", "billing", "plan_key", "key_names")
_TERMS: dict[str, Callable[[Plan], object]] = {
    "commands": lambda p: (p.checks, p.setup, p.copy, p.declared, [e.checks for e in p.packages]),
    "sandbox": lambda p: (p.sandbox, p.grants, p.setup_grants, p.env_protect),
    "permissions": lambda p: (p.permissions, _routes(p, "variables", "state", "unasked")),
    "agent": lambda p: (_first(p, *_AGENT), _routes(p, *_AGENT)),
    "payer": lambda p: (_first(p, *_PAYER), _routes(p, *_PAYER)),
    "branch": lambda p: (p.root, p.target),
    "packages": lambda p: [(e.id, e.after, e.role, e.read_only) for e in p.packages],
    "briefs": lambda p: (p.parts, [each.instructions for each in p.packages]),
    "attachments": lambda p: p.attachments,
    "limits": lambda p: (p.rounds, p.timeout, p.require_changes),
}


def changed(confirmed: Plan, later: Plan) -> list[str]:
    """The commit that it starts from, prices and estimates are free to move."""
    return [name for name, term in _TERMS.items() if term(confirmed) != term(later)]
