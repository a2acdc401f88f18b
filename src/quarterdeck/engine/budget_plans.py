"""Budgets at planning: what a plan is told of them, and what confirming it needs."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from quarterdeck.config.budget import Dollars
from quarterdeck.engine.budgets import Budgets
from quarterdeck.engine.planner import Planner
from quarterdeck.engine.routing import Purse
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import Budget, Outlook, dollars, nanos
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.task import Task
from quarterdeck.system.environment import Environment


async def make_plan(planner: Planner, budgets: Budgets, request: Request, env: Environment) -> Plan:
    amounts = [task_budget(budgets, request), *(budget.left for budget in budgets.shared())]
    left = min((amount for amount in amounts if amount is not None), default=None)
    purse = Purse(None if request.over_budget else left, budgets.is_free)
    plan = await planner.plan(request, env, purse)
    seen = outlook(budgets, plan)
    if seen and seen.short and request != request.economical() and not request.over_budget:
        with suppress(Refused):
            cheaper = outlook(budgets, await planner.plan(request.economical(), env, purse))
            if cheaper and not cheaper.short:
                seen = replace(seen, economy=cheaper.estimate)
    return replace(plan, outlook=seen)


def outlook(budgets: Budgets, plan: Plan) -> Outlook | None:
    own = task_budget(budgets, plan.request)
    binding = (*([] if own is None else [Budget("task", "", own, 0)]), *budgets.shared())
    if not binding:
        return None
    paid = [package.route for package in plan.packages if not budgets.is_free(package.route)]
    estimate = sum(route.estimate or 0 for route in paid)
    blind = dict.fromkeys(route.label for route in paid if not route.can.usage)
    return Outlook(
        binding,
        estimate,
        short=tuple(budget for budget in binding if paid and budget.left < max(estimate, 1)),
        unwatched=tuple(blind),
        assumed=max((budgets.estimate(r) for r in paid if r.label in blind), default=0),
        free=not paid,
    )


def task_budget(budgets: Budgets, request: Request) -> int | None:
    try:
        msgspec.convert(request.budget, Dollars | None)
    except msgspec.ValidationError:
        problem = f"Bad --budget {request.budget}: it takes 0 to 1,000,000 dollars."
        raise Refused("bad_option", problem) from None
    usd = budgets.settings.budget.task_usd if request.budget is None else request.budget
    return None if usd is None else nanos(usd)


def goes_over(budgets: Budgets, request: Request) -> bool:
    usual, own = budgets.settings.budget.task_usd, task_budget(budgets, request)
    return request.over_budget or (usual is not None and own is not None and own > nanos(usual))


def admitted(budgets: Budgets, task: Task, plan: Plan) -> Task:
    """A new task with its budget. Refused if it does not fit, and going over was not confirmed."""
    request = plan.request
    own, seen = task_budget(budgets, request), outlook(budgets, plan)
    if request.over_budget:
        kinds = ("day", "month", *(budget.kind for budget in (seen.short if seen else ())))
        return replace(task, budget=own, waived=tuple(dict.fromkeys(kinds)))
    if seen and seen.short:
        about = f" The plan is estimated at {dollars(seen.estimate)}." if seen.estimate else ""
        advice = "Give --over-budget to run it anyway, or raise the budget."
        raise Refused("over_budget", f"{seen.short[0].excess}{about} {advice}")
    return replace(task, budget=own)
