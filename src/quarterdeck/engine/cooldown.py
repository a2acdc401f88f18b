"""What becomes of a package whose subscription fails it, or whose route is at its limit."""

import time

from msgspec.structs import replace

from quarterdeck.agents.contract import TurnEnd
from quarterdeck.engine import chain, mail, progress, reopening
from quarterdeck.engine.parking import Parked
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Route
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import plain

RETRY, USE_API = "retry", "use the API"
_MAY_BE_THE_SUBSCRIPTION = (Reason.AGENT_FAILED, Reason.MODEL_UNAVAILABLE, Reason.LOGIN_REQUIRED)


def halt_for(run: TaskRun, name: str, end: TurnEnd, subscribed: bool) -> Halt | None:
    """For a turn that failed, if this is the place to deal with it."""
    route, state, message = run.route(name), run.context.state, plain(end.message)
    if end.failure is Reason.USAGE_LIMIT:
        if resting := state.limits.reached(route, end.resets_at, guess=subscribed):
            state.save(resting, mail.tried_again(run.task))
            return Halt(Reason.USAGE_LIMIT, message, Status.QUEUED)
    elif not subscribed or end.failure not in _MAY_BE_THE_SUBSCRIPTION:
        return None
    assert end.failure
    api = route.api_route
    options, or_move = ((RETRY, USE_API), f"; `api` moves to {api.paid_by}") if api else ((), "")
    detail = f"{message}\n\nAllow retries{or_move}; deny gives up."
    return Parked(end.failure, message, detail, options)


def decided(run: TaskRun, name: str, answer: str) -> Task:
    """The task as the operator's answer to such an item has it."""
    if answer.strip().casefold() in ("", RETRY):
        return run.task
    api = run.route(name).api_route
    if not api or answer.strip().casefold() not in ("api", USE_API.casefold()):
        raise Refused("bad_answer", f"Answer {'`retry` or `api`' if api else '`retry`'}, or deny.")
    return reopening.rerouted(run.task, {name: api})


def wait_for(run: TaskRun, package: Package) -> float | None:
    """When a ready package may start, or None for now: on another route, if the plan has one."""
    limits, route = run.context.state.limits, run.route(package.id)
    if package.by_hand or package.awaits_checks or not (until := limits.cooling_until(route)):
        return None
    for other in _confirmed_after(run, package.id):
        if not limits.cooling_until(other):
            moved = f"{route.label} is at its limit: going on with {other.label}, {other.paid_by}."
            run.log(package.id, "note", moved)
            run.context.state.save(reopening.rerouted(run.task, {package.id: other}))
            return None
    when = time.strftime("%a %H:%M", time.localtime(until))
    message = f"{route.label} is at its limit until {when}, and then goes on. Retry tries now."
    if package.message != message:
        waiting = replace(package, reason=Reason.USAGE_LIMIT, message=message)
        run.context.state.save(progress.updated(run.task, waiting))
    return until


def _confirmed_after(run: TaskRun, name: str) -> list[Route]:
    left = chain.remaining(run, name)
    return [] if left is None else [*filter(None, [run.route(name).api_route]), *left]
