"""Moving a package along the chain of routes that was confirmed for it."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from quarterdeck.engine import reopening
from quarterdeck.model.plan import Plan, Route
from quarterdeck.model.task import Package, Task


def remaining(plan: Plan, package: Package) -> list[Route]:
    spec = plan.package(package.id)
    if package.leg.left is None:
        return list(spec.fallbacks)
    confirmed = {route.name: route for route in (spec.route, *spec.fallbacks)}
    return [confirmed[name] for name in package.leg.left]


def advanced(
    task: Task, plan: Plan, package_id: str, usable: Callable[[Route], bool] = lambda route: True
) -> Task | None:
    """The task with that package on the next usable route of its chain. None if there is none.

    The package keeps its status, files and feedback. The caller saves the task and queues it.
    """
    left = remaining(plan, task.package(package_id))
    if not (route := next(filter(usable, left), None)):
        return None
    return _moved(task, package_id, [route, *(each for each in left if each is not route)])


def _moved(task: Task, package_id: str, chain: Sequence[Route]) -> Task:
    task = reopening.rerouted(task, {package_id: chain[0]})
    package = task.package(package_id)
    leg = replace(package.leg, left=tuple(route.name for route in chain[1:]))
    return task.with_package(replace(package, leg=leg))
