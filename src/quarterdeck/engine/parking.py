"""Packages that wait for the operator with no process and no slot, also across a restart."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.engine import mail, progress
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.approval import Approval, Kind
from quarterdeck.model.money import round_dollars
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Storable

STOPPED = (Reason.TURN_INTERRUPTED, Reason.SEND_UNKNOWN)
KINDS: dict[Reason | None, Kind] = {
    Reason.LOGIN_REQUIRED: "login",
    Reason.HAND_OFF: "handoff",
    Reason.OVER_BUDGET: "budget",
    **dict.fromkeys(STOPPED, "stopped"),
}


class Parked(Halt):
    def __init__(
        self, reason: Reason, message: str, detail: str = "", options: tuple[str, ...] = ()
    ) -> None:
        super().__init__(reason, message, Status.NEEDS_USER)
        self.detail, self.options = detail or message, options


def park(run: TaskRun, package_id: str, halt: Parked) -> None:
    package, context = progress.halted(run.task.package(package_id), halt), run.context
    if halt.reason is Reason.TURN_INTERRUPTED and mail.queued(run.task, package_id):
        run.update_package(package_id, status=Status.QUEUED)  # it came as the turn wound down
        return
    kind = KINDS.get(halt.reason, "billing")
    item = context.inbox.item(run.id, kind, halt.message, halt.detail, halt.options, package)
    if halt.reason is Reason.OVER_BUDGET:
        item = _with_raises(run, package_id, item)
    run.log(package_id, "note", halt.message)
    context.state.save(progress.updated(run.task, package), item)


def hand_off(run: TaskRun, package_id: str, folder: str, brief: str) -> Parked:
    file = Path(run.context.home.folder("briefs"), f"{run.id}-{package_id}.md")
    file.write_text(f"{brief}\n", encoding="utf-8")
    agent = run.task.package(package_id).agent
    message = f"Hand this to {agent}; `qd continue {run.id}` then runs the checks."
    return Parked(Reason.HAND_OFF, message, f"Folder  {folder}\nBrief   {file}\n\n{brief}")


def released(run: TaskRun, task: Task, packages: Collection[str]) -> tuple[Task, list[Storable]]:
    """The task with those of them that are parked in the queue again, and their closed items."""
    parked = [package for package in task.parked if package.id in packages]
    for package in parked:
        going_on = replace(progress.queued(package), by_hand=package.reason is Reason.HAND_OFF)
        task = progress.updated(task, going_on)
    task = mail.tried_again(task) if parked else task
    names = {package.id for package in parked}
    return task, [item for item in run.context.inbox.withdrawals(task.id) if item.package in names]


def _with_raises(run: TaskRun, package_id: str, item: Approval) -> Approval:
    budgets, asking = run.context.budgets, (run.task, run.task.package(package_id))
    short = budgets.short(*asking, run.route(package_id))
    raises = tuple(budgets.raises(*asking, run.route(package_id)))
    pairs = zip(short, raises, strict=True)
    more = [f"{budget.name} budget by {round_dollars(by.nano)}" for budget, by in pairs]
    offer = f"Allow raises {' and '.join(more)}." if more else "Allow goes on."
    detail = f"{item.detail}\n\n{offer} Deny gives up; the work so far is kept."
    if short and all(budget.period for budget in short):
        detail += (
            f" Left alone, it goes on when the {short[-1].kind} turns or the budget is raised."
        )
    return replace(item, summary=f"{item.summary} {offer}", detail=detail, raises=raises)
