"""The engine as its callers see it: one method for each thing that an operator can do.

A `command` is the client's id for the request. It is stored with the effect, in one transaction.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.config.settings import Settings
from quarterdeck.engine import closing, progress
from quarterdeck.engine.inbox import Inbox, decided
from quarterdeck.engine.merging import merge_packages
from quarterdeck.engine.planner import Planner, check_text
from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.engine.scheduler import Scheduler
from quarterdeck.engine.state import State
from quarterdeck.model import abilities
from quarterdeck.model.approval import Approval
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.store.rows import Confirmed, Paused, Receipt, Storable
from quarterdeck.system.environment import Environment
from quarterdeck.system.files import remove_folder
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher


class Engine:
    def __init__(self, home: Home, launcher: Launcher, state: State) -> None:
        self.launcher, self.state = launcher, state
        self.inbox = Inbox(state)
        self.planner = Planner(home, launcher, state)
        self.occupied: Callable[[str], bool] = lambda folder: False  # by an operator's terminal
        self._last_good = Settings()
        self._scheduler = Scheduler(state, lambda: self._settings().concurrency)
        self._context = Context(
            home,
            launcher,
            state,
            self.inbox,
            lambda: self._settings().approval_timeout_minutes * 60,
        )
        self._without_caller: dict[int, Plan] = {}  # queued by an earlier daemon

    @classmethod
    async def start(cls, home: Home) -> "Engine":
        """Open the state and close out whatever the last daemon left running."""
        launcher = Launcher(Path(home.folder("children")), home.id)
        await launcher.reap_leftovers()
        await remove_folder(home.folder("temp"))
        engine = cls(home, launcher, await State.load(home))
        for task in list(engine.state.unfinished.values()):
            run = await engine.open(task.id, os.environ)
            if task.status.working or task.reason is Reason.APPROVAL:
                await closing.close_after_crash(run)
            else:
                engine._without_caller[task.id] = run.plan
        return engine

    @property
    def idle(self) -> bool:
        return not self._scheduler.crews

    async def close(self) -> None:
        await self._scheduler.close(closing.INTERRUPTED)
        self.state.logs.flush()
        await self.state.database.close()

    async def open(self, task_id: int, env: Environment) -> TaskRun:
        await self.state.find(task_id)
        plan = await self.state.plan(task_id)
        await self.state.find_with_predecessors(task_id)
        return TaskRun(self._context, task_id, plan, env)

    def operator_connected(self, env: Environment) -> None:
        """Lend this environment to the tasks whose own was lost with the last daemon."""
        for task_id, plan in list(self._without_caller.items()):
            task = self.state.tasks[task_id]
            names = {name for package in plan.packages for name in package.route.key_names}
            if not (missing := sorted(names - env.keys())):
                if task.reason is Reason.LOGIN_REQUIRED:
                    task = replace(task, status=Status.QUEUED, reason=None, message="")
                    self.state.save(task, *self.inbox.withdrawals(task_id))
                self._enlist(TaskRun(self._context, task_id, plan, env))
            elif task.reason is not Reason.LOGIN_REQUIRED:
                message = (
                    f"{', '.join(missing)} was lost when the daemon stopped. Run any qd command "
                    "where it is set, or retry to go on without it."
                )
                self.state.save(
                    replace(
                        task,
                        status=Status.NEEDS_USER,
                        reason=Reason.LOGIN_REQUIRED,
                        message=message,
                    ),
                    self.inbox.item(task_id, "login", message, message),
                )
        self._scheduler.wake()  # the settings may have changed

    async def submit(self, shown: Plan, env: Environment, command: str) -> Task:
        plan = await self.planner.confirm(shown, env)
        task = self._scheduler.hold_or_release(progress.new_task(self.state.last_task_id + 1, plan))
        run = TaskRun(self._context, task.id, plan, env)
        return await self._queue(run, task, Confirmed(task.id, plan), Receipt(command, task))

    async def cancel(self, task_id: int, env: Environment, command: str) -> Task:
        run = await self.open(task_id, env)
        _require(abilities.why_not_cancel, run.task)
        crew = self._scheduler.crews.get(task_id)
        if crew is None:
            self._without_caller.pop(task_id, None)
            crew = self._scheduler.enlist(run)
        started = run.task.started_at is not None
        message = "Stopped, with all its processes." if started else "Cancelled before it started."
        crew.halt(Halt(None, message, Status.CANCELLED))
        await crew.closed()
        return await self._acknowledge(run.task, command)

    async def retry(self, task_id: int, env: Environment, command: str) -> Task:
        run = await self.open(task_id, env)
        task = self._retried(run)
        self._require_vacant(task)
        return await self._queue(run, task, Receipt(command, task))

    async def rework(self, task_id: int, text: str, env: Environment, command: str) -> Task:
        """Feedback goes to the first package that failed, else to the last with all the work."""
        check_text(text, "feedback")
        run = await self.open(task_id, env)
        _require(abilities.why_not_rework, task := run.task)
        self._require_vacant(task)
        failed = [package for package in task.packages if package.status is not Status.SUCCEEDED]
        package = failed[0] if failed else task.packages[-1]
        if not failed and len(task.packages) > 1 and not package.holds_all:
            assert task.base
            merged = task.result or (await merge_packages(run, task.base, task.packages))[0]
            package = replace(package, holds_all=True, merge_in=merged)
        elif package.awaits_checks:  # drop what the interrupted checks wrote
            package = replace(package, merge_in=package.commit, awaits_checks=False)
        if run.task is not task:
            raise Refused("task_changed", f"Task {task_id} changed meanwhile. Look at it again.")
        package = replace(
            package,
            status=Status.QUEUED,
            feedback=f"{package.feedback}\n\n{text}".strip(),
            remarks=(*package.remarks, text),
        )
        task = progress.requeued(task.with_package(package), run.plan.rounds)
        task = replace(task, land_into=task.land_into if run.plan.request.land else None)
        return await self._queue(run, task, Receipt(command, task))

    async def recheck(self, task_id: int, env: Environment, command: str) -> Task:
        """What the operator changed by hand is judged like an agent's work, and not sent back."""
        run = await self.open(task_id, env)
        _require(abilities.why_not_recheck, task := run.task)
        edited = [package for package in task.packages if package.workspace]
        for package in edited:
            package = replace(package, status=Status.QUEUED, by_hand=True, awaits_checks=False)
            task = task.with_package(replace(package, holds_all=False, merge_in=None))
        task = replace(progress.requeued(task, run.plan.rounds), land_into=None)
        for package in edited:
            task = task.with_package(replace(task.package(package.id), rounds_left=0))
        return await self._queue(run, task, Receipt(command, task))

    async def land(self, task_id: int, into: str | None, env: Environment, command: str) -> Task:
        """Returns when it has landed, or cannot, or its agent needs the operator."""
        run = await self.open(task_id, env)
        _require(abilities.why_not_land, run.task)
        if not (into := into or run.task.target):
            raise Refused("no_target", "It started on a detached HEAD. Name a branch with --into.")
        if "\0" in into or not await (await run.repository()).tip(into):
            raise Refused("no_target", f"There is no branch {into} to land on.")
        await self._start_landing(run, into, run.plan.rounds)
        [task] = await self.wait((task_id,))
        return await self._acknowledge(task, command)

    async def wait(self, task_ids: tuple[int, ...]) -> list[Task]:
        with self.state.feed.watch() as watcher:
            while True:
                tasks = [await self.state.shown(task_id) for task_id in task_ids]
                if all(task.settled for task in tasks):
                    return tasks
                await watcher.woken()

    async def prioritise(self, task_id: int, priority: int, command: str) -> Task:
        task = replace(await self.state.find(task_id), priority=priority)
        await self.state.save(task, Receipt(command, task))
        return task

    async def set_paused(self, paused: bool, command: str) -> bool:
        saved = self.state.save(Paused(paused), Receipt(command, paused))
        self._scheduler.wake()
        await saved
        return paused

    async def answer(
        self, approval_id: int, allow: bool, text: str, env: Environment, command: str
    ) -> Approval:
        run = await self.open((await self.inbox.find_waiting(approval_id)).task, env)
        approval = await self.inbox.find_waiting(approval_id)
        if allow and approval.deny_only:
            raise Refused(
                "deny_only", "That request is too large to show, so it can only be denied."
            )
        if allow and approval.kind == "question":
            check_text(text, "answer to the question")
            approval = decided(approval, "answered", text)
        else:
            approval = decided(approval, "allowed" if allow else "denied", text)
        receipt = Receipt(command, approval)
        if allow and approval.kind == "login":
            await self._queue(run, self._retried(run), approval, receipt)
        elif allow and approval.kind == "landing":
            assert run.task.land_into
            await self._start_landing(run, run.task.land_into, 1, approval, receipt)
        else:
            await self.inbox.close(approval, receipt)
        return approval

    async def reply(self, task_id: int, text: str, command: str) -> Task:
        check_text(text, "answer")
        task = await self.state.find(task_id)
        waiting = self.inbox.of_task(task_id)
        if not (question := next((a for a in waiting if a.kind == "question"), None)):
            hint = (
                f"Allow or deny approval {waiting[0].id}." if waiting else "Rework gives feedback."
            )
            raise Refused("no_question", f"Task {task.id} has no open question. {hint}")
        await self.inbox.close(decided(question, "answered", text), command=command)
        return self.state.tasks[task_id]

    def _require_vacant(self, task: Task) -> None:
        if any(package.workspace and self.occupied(package.workspace) for package in task.packages):
            raise Refused("occupied", f"Close the terminal in task {task.id}'s worktree first.")

    def _retried(self, run: TaskRun) -> Task:
        _require(abilities.why_not_retry, run.task)
        task = replace(progress.requeued(run.task, run.plan.rounds), catch_ups_left=run.plan.rounds)
        return self._scheduler.hold_or_release(task)

    async def _start_landing(
        self, run: TaskRun, into: str, catch_ups: int, *also: Storable
    ) -> None:
        _require(abilities.why_not_land, run.task)
        withdrawn = self.inbox.withdrawals(run.id)
        saved = run.update(
            *withdrawn, *also, land_into=into, catch_ups_left=catch_ups, status=Status.VERIFYING
        )
        self._scheduler.enlist(run).start_delivery()  # at once: landing waits for no slot
        await saved

    async def _queue(self, run: TaskRun, task: Task, *also: Storable) -> Task:
        saved = self.state.save(task, *self.inbox.withdrawals(task.id), *also)
        self._enlist(run)
        await saved
        return task

    def _enlist(self, run: TaskRun) -> None:
        self._without_caller.pop(run.id, None)
        self._scheduler.enlist(run)

    async def _acknowledge(self, task: Task, command: str) -> Task:
        await self.state.save(Receipt(command, task))
        return task

    def _settings(self) -> Settings:
        """Work that is already queued goes on while the file is broken; new work is refused."""
        with suppress(Refused):
            self._last_good = self.planner.settings()
        return self._last_good


def _require(why_not: Callable[[Task], str | None], task: Task) -> None:
    if problem := why_not(task):
        raise Refused("not_now", f"{problem[0].upper()}{problem[1:]}.")
