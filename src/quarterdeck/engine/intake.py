"""The way into the queue. A task can start only while we hold a caller's environment for it."""

from collections.abc import Awaitable, Collection, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from quarterdeck.engine import consent, cooldown, parking, progress, racing
from quarterdeck.engine.crew import Crew
from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.engine.scheduler import Scheduler
from quarterdeck.model import abilities
from quarterdeck.model.approval import Approval
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import one_line
from quarterdeck.store.rows import Receipt, Storable
from quarterdeck.system.environment import Environment


class Intake:
    def __init__(self, context: Context, scheduler: Scheduler) -> None:
        self._context, self._state, self._scheduler = context, context.state, scheduler
        self._tidying: set[int] = set()  # tasks whose worktrees are being removed
        self._needed: dict[int, Sequence[str]] = {}
        self.without_caller: dict[int, Plan] = {}  # queued by an earlier daemon

    async def open(self, task_id: int, env: Environment) -> TaskRun:
        await self._state.find(task_id)
        plan = await self._state.plan(task_id)
        await self._state.find_with_predecessors(task_id)
        return TaskRun(self._context, task_id, plan, env)

    def enlist(self, run: TaskRun) -> Crew:
        self.without_caller.pop(run.id, None)
        self._needed.pop(run.id, None)
        return self._scheduler.enlist(run)

    def crew(self, run: TaskRun) -> Crew:
        """The one that a task which has not ended has, or is now given."""
        return self._scheduler.crews.get(run.id) or self.enlist(run)

    async def queue(self, run: TaskRun, task: Task, *also: Storable) -> Task:
        """For a task that is new or has ended."""
        self.require_tidy(task.id)
        if task.unconfirmed:
            task, item = consent.held(run, task)
            also = (
                *(Receipt(r.command, task) if isinstance(r, Receipt) else r for r in also),
                item,
            )
        saved = self._state.save(task, *self._context.inbox.withdrawals(task.id), *also)
        self.enlist(run)
        await saved
        return task

    def release(
        self, run: TaskRun, task: Task, packages: Collection[str], by_hand: bool = False
    ) -> tuple[Task, list[Storable]]:
        """What to save at once, so that those that are parked go on as this caller's."""
        crew = self.crew(run)
        if crew.stopping:
            raise Refused("not_now", f"Task {run.id} is stopping. Try again in a moment.")
        stopped = [p for p in task.parked if p.id in packages and p.reason in parking.STOPPED]
        if not by_hand:
            self.require_vacant(task, stopped)
        task, closed = parking.released(run, task, packages)
        if closed:
            crew.run.env = run.env  # it may hold the key that was missing
        self._scheduler.wake()
        return task, closed

    def go_on(self, run: TaskRun, packages: Collection[str], *also: Storable) -> Awaitable[None]:
        task, closed = self.release(run, run.task, packages)
        return self._state.save(task, *closed, *also)

    async def recheck_parked(self, run: TaskRun, command: str) -> Task:
        """Their files are judged as they are, with no agent and no landing."""
        abilities.require(abilities.why_not_recheck, task := run.task)
        names = [package.id for package in task.parked if package.commit and not package.read_only]
        task, closed = self.release(run, task, names, by_hand=True)
        for name in names:
            task = task.with_package(replace(task.package(name), by_hand=True, rounds_left=0))
        task = replace(task, land_into=None)
        await self._state.save(task, *closed, Receipt(command, task))
        return task

    def settle(
        self, run: TaskRun, name: str, approval: Approval, receipt: Storable
    ) -> Awaitable[None]:
        """Act on the decided item of a parked package."""
        login = approval.kind == "login"
        if approval.outcome == "denied":
            package = run.task.package(name)
            given_up = Halt(None, "Given up. Its work is kept.", Status.CANCELLED)
            halt = (
                Halt(package.reason, package.message)
                if login or approval.kind == "budget"
                else given_up
            )
            task = progress.updated(run.task, progress.halted(package, halt))
            saved = self._state.save(task, approval, receipt)
            self.crew(run).advance()
            return saved
        task = cooldown.decided(run, name, approval.answer) if approval.options else run.task
        task, closed = self.release(run, task, [name])
        if task.budget is not None:
            own = sum(each.nano for each in approval.raises if not each.period)
            task = replace(task, budget=task.budget + own)
        shared = (each for each in approval.raises if each.period)
        saved = self._state.save(task, *closed, *shared, approval, receipt)
        if approval.raises:  # what was allowed for this package goes to no other first
            self._context.budgets.reserve(task, task.package(name), run.route(name), early=True)
        for other in list(self._state.approvals.values()) if login else ():
            crew = self._scheduler.crews.get(other.task)
            same = other.kind == "login" and other.agent == approval.agent
            if same and other.package and crew and not crew.stopping:  # one login mends them all
                self.go_on(crew.run, [other.package])
        return saved

    def confirm(self, run: TaskRun, item: Approval, receipt: Storable) -> Awaitable[None]:
        """Act on the decided item of a task that an orchestrator may not start by itself."""
        if item.outcome == "denied":
            saved = self._state.save(item, receipt)
            message = f"The operator denied it. {one_line(item.answer, 300)}".strip()
            self.crew(run).halt(Halt(None, message, Status.CANCELLED))
            return saved
        task = replace(run.task, unconfirmed=(), reason=None)
        self.crew(run)
        self._scheduler.wake()
        return self._state.save(progress.updated(task, task.packages[0]), item, receipt)

    def pick(self, run: TaskRun, question: Approval, *also: Storable) -> Awaitable[None]:
        """The answer names the winner of a race. Denying it gives the task up."""
        if question.outcome == "denied":
            saved = self._state.save(question, *also)
            self.crew(run).halt(Halt(None, "No result was picked.", Status.CANCELLED))
            return saved
        saved = self._state.save(racing.picked(run.task, question.answer), question, *also)
        self.crew(run).advance()
        return saved

    def lend(self, env: Environment, only_delegated: bool = False) -> None:
        """Give this environment to the tasks whose own was lost with the last daemon."""
        for task_id in list(self.without_caller):
            if not only_delegated or self._state.tasks[task_id].delegated:
                self.lend_to(task_id, env)
        self._scheduler.wake()  # the settings may have changed

    def lend_to(self, task_id: int, env: Environment, needed: Sequence[str] = ()) -> None:
        """It waits for a login if `env` lacks its agent's key, or what was once named as needed."""
        needed = self._needed.setdefault(task_id, needed)
        run, lacking = TaskRun(self._context, task_id, self.without_caller[task_id], env), False
        for package in run.task.packages:
            names = (*run.route(package.id).key_names, *needed)
            missing = ", ".join(name for name in names if name not in env)
            lacking |= bool(missing) and not package.status.ended
            if missing and package.status is Status.QUEUED:
                message = (
                    f"{missing} was lost when the daemon stopped. Run any qd command where it "
                    "is set, or retry to go on without it."
                )
                parking.park(run, package.id, parking.Parked(Reason.LOGIN_REQUIRED, message))
        if lacking:
            return
        self.enlist(run)
        if waiting := progress.awaiting_login(run.task):
            self.go_on(run, waiting)

    def require_vacant(self, task: Task, only: Sequence[Package] | None = None) -> None:
        packages = task.packages if only is None else only
        folders = [package.workspace for package in packages if package.workspace]
        if not task.in_place and any(map(self._context.occupied, folders)):
            raise Refused("occupied", f"Close the terminal in task {task.id}'s worktree first.")

    def require_tidy(self, task_id: int) -> None:
        if not self.is_tidy(task_id):
            raise Refused("not_now", f"Task {task_id}'s worktree is being removed. Try again.")

    def is_tidy(self, task_id: int) -> bool:
        return task_id not in self._tidying

    @contextmanager
    def tidying(self, task_id: int) -> Iterator[None]:
        self._tidying.add(task_id)
        try:
            yield
        finally:
            self._tidying.discard(task_id)
