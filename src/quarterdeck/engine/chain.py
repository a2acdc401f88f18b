"""Moving a package along the chain of routes that was confirmed for it."""

from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.engine import reopening, test_first
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.plan import Check, Route
from quarterdeck.model.routing import Strength
from quarterdeck.model.task import CheckResult

TAKING_OVER = (
    "Another agent tried this and did not succeed. What it changed is in your files: keep what is "
    "right, and throw away the rest."
)


def in_force(run: TaskRun, name: str) -> tuple[Route, ...]:
    spec, found = run.plan.package(name), run.task.package(name).leg.strength
    as_assumed = found in (None, spec.choice.strength) or not spec.otherwise
    return (spec.route, *spec.fallbacks) if as_assumed else spec.otherwise


def remaining(run: TaskRun, name: str) -> tuple[Route, ...] | None:
    """None on a route that the operator chose in a retry, which showed no plan."""
    route, chain = run.route(name), in_force(run, name)
    places = (at for at, each in enumerate(chain, 1) if route in (each, each.api_route))
    return next((chain[at:] for at in places), None)


def settle(run: TaskRun, name: str, checks: Sequence[Check], base: Sequence[CheckResult]) -> bool:
    """Once it is known how the checks go on the base. True if another route is now first."""
    package, before = run.task.package(name), run.route(name)
    if package.leg.strength or not base:
        return False
    planned, chain = remaining(run, name) is not None, in_force(run, name)
    strength = _strength(run, name, checks, base)
    run.update_package(name, leg=replace(package.leg, strength=strength))
    if not planned or (settled := in_force(run, name)) == chain:
        return False
    found = "A check fails" if strength == "strong" else "No check fails"
    names = " > ".join(route.label for route in settled)
    run.log(name, "note", f"{found} before the change, so it goes to {names}.")
    if moves := settled[0] != before:
        run.context.state.save(reopening.rerouted(run.task, {name: settled[0]}))
    return moves


def learn(run: TaskRun, name: str, passed: bool) -> None:
    """Once for each route of a package, whatever is retried or reworked later."""
    package, state = run.task.package(name), run.context.state
    if not package.leg.judged:
        experience = state.learning.judged(package, run.plan.package(name).choice, passed)
        run.update_package(name, experience, leg=replace(package.leg, judged=True))


def take_over(run: TaskRun, name: str, why: str) -> bool:
    """Give a package whose route has failed to the next, if there is one. The caller queues it."""
    learn(run, name, passed=False)
    if not (left := remaining(run, name)):
        return False
    failed, limits = run.route(name), run.context.state.limits
    route = next((each for each in left if not limits.cooling_until(each)), left[0])
    task = reopening.rerouted(run.task, {name: route})
    package = task.package(name)
    package = replace(
        package,
        leg=replace(package.leg, failed=(*package.leg.failed, failed.label)),
        feedback=f"{TAKING_OVER}\n\n{package.feedback}".strip(),
        rounds_left=run.plan.rounds,
        message=f"{route.label} takes over from {failed.label}",
    )
    run.log(name, "note", f"{why.rstrip('.')}. {package.message}.")
    run.context.state.save(task.with_package(package))
    return True


def _strength(
    run: TaskRun, name: str, checks: Sequence[Check], base: Sequence[CheckResult]
) -> Strength:
    binding = [(c, result) for c, result in zip(checks, base, strict=True) if not c.optional]
    if not binding:
        return "none"
    # A derived check's old failures are excused, unless they are those of acceptance tests.
    held = name in test_first.held_packages(run.plan)
    fails = any(r.status == "fail" and (held or not check.derived) for check, r in binding)
    return "strong" if fails and not run.plan.package(name).must_fail else "weak"
