"""One brief given to several agents: deciding whose work counts."""

from msgspec.structs import replace

from quarterdeck.engine import progress
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task


def passed(task: Task) -> list[Package]:
    done = (package for package in task.packages if package.status is Status.SUCCEEDED)
    return sorted(done, key=lambda package: package.ended_at or 0)


def clear_winner(task: Task) -> str | None:
    """The first to pass; or, where all were to finish, the only one that did."""
    if not task.race or task.winner or not (leaders := passed(task)):
        return None
    unopposed = len(leaders) == 1 and all(package.status.ended for package in task.packages)
    return leaders[0].id if task.race == "first" or unopposed else None


def loss(task: Task, name: str) -> Halt | None:
    """How a package ends, once another has won."""
    return _lost_to(task.winner) if task.winner and task.winner != name else None


def _lost_to(winner: str) -> Halt:
    return Halt(Reason.LOST_RACE, f"{winner} passed first.", Status.CANCELLED)


def declare(run: TaskRun, winner: str) -> None:
    """Those at work are left to whoever holds their jobs."""
    task = replace(run.task, winner=winner)
    queued = (each for each in task.packages if each.status is Status.QUEUED and not each.at_work)
    idle = [*task.parked, *queued]
    for package in idle:
        task = progress.updated(task, progress.halted(package, _lost_to(winner)))
    names = {package.id for package in idle}
    closed = [item for item in run.context.inbox.withdrawals(run.id) if item.package in names]
    run.log(winner, "pass", "It wins the race.")
    run.context.state.save(task, *closed)


def ask_for_pick(run: TaskRun) -> None:
    task, leaders = run.task, passed(run.task)
    names = tuple(package.id for package in leaders)
    message = f"Which result should count: {', '.join(names)}?"
    lines = [f"{p.id}: {p.spend}, round {p.attempts}, {p.message}" for p in leaders]
    detail = "\n".join((message, *lines, f"Compare with `qd diff {task.id} --package NAME`, or r."))
    item = run.context.inbox.item(task.id, "question", message, detail, names)
    run.update(item, status=Status.NEEDS_USER, reason=Reason.PICK, message=message)


def picked(task: Task, name: str) -> Task:
    names = [package.id for package in passed(task)]
    if (name := name.strip()) not in names:
        raise Refused("bad_pick", f"Answer with one of those that passed: {', '.join(names)}.")
    return replace(task, winner=name, status=Status.QUEUED, reason=None, message="")
