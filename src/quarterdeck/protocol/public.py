"""The JSON that scripts rely on. Add to it freely; never rename or remove."""

from typing import Any

from msgspec.structs import asdict

from quarterdeck.model.approval import Approval
from quarterdeck.model.findings import Findings
from quarterdeck.model.message import Message
from quarterdeck.model.money import NANO, Spend
from quarterdeck.model.plan import Check, PackagePlan, Plan
from quarterdeck.model.routing import Option
from quarterdeck.model.task import Attempt, CheckResult, Package, Task, Verdict
from quarterdeck.protocol.events import Report

Json = dict[str, Any]


def task(task: Task) -> Json:
    return {
        **_pick(task, "id title project status reason message branch checked landed"),
        **_pick(task, "changed_files priority after scripted created_at started_at ended_at"),
        **_pick(task, "in_place read_only answer pull_request continues continued_by winner"),
        **_pick(task, "delegated unconfirmed schedule"),
        "messages": [message(each) for each in task.messages],
        "flags": [asdict(flag) for flag in task.flags],
        "landed_commit": task.landing.commit if task.landing and task.landed else None,
        "checks": [
            _pick(check, "name status optional seconds detail base") for check in task.checks
        ],
        "packages": [_package(package) for package in task.packages],
        **_spend(task.spend),
        "budget_usd": None if task.budget is None else task.budget / NANO,
    }


def plan(plan: Plan) -> Json:
    return {
        **_pick(plan, "title base target setup copy rounds timeout sandbox permissions notes"),
        **_pick(plan.request, "project after priority land unattended in_place read_only"),
        **_pick(plan.request, "workflow branch architect"),
        "race": plan.race,
        "checks": [_check(check) for check in plan.checks],
        "attachments": [attachment.path for attachment in plan.attachments],
        "over_budget": [budget.kind for budget in plan.outlook.short] if plan.outlook else [],
        "packages": [
            {
                **_pick(package, "id brief after role read_only reviews checklist files"),
                **_pick(package.route, "agent executable model effort payer billing scripted"),
                "checks": [_check(check) for check in package.checks],
                **_routing(package),
            }
            for package in plan.packages
        ],
    }


def _routing(package: PackagePlan) -> Json:
    def usd(nano: int | None) -> float | None:
        return None if nano is None else nano / NANO

    def option(each: Option) -> Json:
        return {**_pick(each, "routes chance assumed"), "estimate_usd": usd(each.estimate)}

    choice = package.choice
    return {
        **_pick(choice, "kind difficulty why"),
        "route": package.route.label,
        "recommended_model": package.route.recommended_model,
        "estimate_usd": usd(package.route.estimate),
        "fallbacks": [route.label for route in package.fallbacks],
        "otherwise": [route.label for route in package.otherwise],
        "check_strength": choice.strength,
        "chosen": choice.chosen and option(choice.chosen),
        "alternatives": [option(each) for each in choice.alternatives],
    }


def report(report: Report) -> Json:
    attempts = [_attempt(attempt) for attempt in report.attempts]
    return {**task(report.task), "plan": plan(report.plan), "attempts": attempts}


def verdict(verdict: Verdict) -> Json:
    return {
        **_pick(verdict, "passed message tree base"),
        **_judged(verdict.checks, verdict.findings),
    }


def message(message: Message) -> Json:
    attached = [attachment.name for attachment in message.attachments]
    return {**_pick(message, "id package text at receipt"), "attachments": attached}


def approval(approval: Approval) -> Json:
    return {**asdict(approval), "rule": approval.rule and asdict(approval.rule)}


def _package(package: Package) -> Json:
    names = "id status reason message agent attempts after workspace commit role open_items"
    models = {
        **_pick(package, "model reported_models"),
        "model_mismatch": bool(package.mismatch),
    }
    return {**_pick(package, names), **models, **_spend(package.spend)}


def _attempt(attempt: Attempt) -> Json:
    names = "package number agent status reason message answer commit tree started_at ended_at"
    copies = {"program": attempt.program, "earlier_program": attempt.earlier_program}
    programs = {name: copy and asdict(copy) for name, copy in copies.items()}
    return {**_pick(attempt, names), **programs, **_judged(attempt.checks, attempt.findings)}


def _judged(checks: tuple[CheckResult, ...], findings: Findings) -> Json:
    return {
        "checks": [{**asdict(check), "comparison": check.comparison or None} for check in checks],
        "changed_files": [change.path for change in findings.changes],
        "changes": [asdict(change) for change in findings.changes],
        "diffstat": findings.diffstat,
        "warnings": [asdict(warning) for warning in findings.warnings],
        "flags": [asdict(flag) for flag in findings.flags],
        "ignored": findings.ignored,
    }


def _check(check: Check) -> Json:
    return {**_pick(check, "name timeout optional derived"), "cmd": check.argv}


def _spend(spend: Spend) -> Json:
    return {"usage": asdict(spend.tokens), "cost_usd": spend.usd, "partial": spend.partial > 0}


def _pick(record: object, names: str) -> Json:
    return {name: getattr(record, name) for name in names.split()}
