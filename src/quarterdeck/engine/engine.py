"""The engine as its callers see it: one method for each thing that an operator can do.

A `command` is the client's id for the request. It is stored with the effect, in one transaction.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.config.settings import Settings
from quarterdeck.engine import (
    attachments,
    budget_plans,
    closing,
    consent,
    landed_branches,
    parking,
    progress,
    reclaim,
    reopening,
)
from quarterdeck.engine.board.boards import Boards
from quarterdeck.engine.budgets import Budgets
from quarterdeck.engine.conversation import Conversations
from quarterdeck.engine.inbox import Inbox, answered, decided
from quarterdeck.engine.intake import Intake
from quarterdeck.engine.notify import notify_forever
from quarterdeck.engine.planner import Planner
from quarterdeck.engine.pricing import Pricing
from quarterdeck.engine.pruning import Pruner
from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.engine.scheduler import Scheduler
from quarterdeck.engine.schedules.timetable import Timetable
from quarterdeck.engine.state import State
from quarterdeck.engine.toolbox.roster import Roster
from quarterdeck.engine.validation import check_text
from quarterdeck.model import abilities
from quarterdeck.model.approval import Approval
from quarterdeck.model.disk import RECLAIMING, DiskUse
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.plan import Elsewhere, Plan
from quarterdeck.model.rules import Decider
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import one_line
from quarterdeck.store.rows import Confirmed, Paused, Receipt, Storable
from quarterdeck.system import slurm
from quarterdeck.system.environment import Environment
from quarterdeck.system.files import remove_folder
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.git import end_leftover_git
from quarterdeck.workspace.spares import Spares
from quarterdeck.workspace.worktree import remove_abandoned

STOP_SECONDS = 10  # by then the processes have been stopped


class Engine:
    def __init__(self, home: Home, launcher: Launcher, state: State) -> None:
        self.launcher, self.state = launcher, state
        self.inbox = Inbox(state)
        self.roster = Roster(home, launcher)
        self.planner = Planner(home, launcher, state, self.roster)
        self.occupied: Callable[[str], bool] = lambda folder: False  # by an operator's terminal
        self.planner.keeper.write_template()
        self._last_good = Settings()
        self.budgets = Budgets(state, self._settings)
        self._scheduler = Scheduler(state, home.state, self._settings, self.budgets)
        self.boards = Boards(home, launcher, state)
        self.context = Context(
            home,
            launcher,
            state,
            self.inbox,
            Spares(home.folder("spares")),
            self.roster,
            self.boards,
            settings=self._settings,
            occupied=lambda folder: self.occupied(folder),
            budgets=self.budgets,
            pricing=Pricing(home),
        )
        self.intake = Intake(self.context, self._scheduler)
        self.conversations = Conversations(self.context, self.intake, self.planner)
        self.open = self.intake.open
        self.timetable = Timetable(self, self._scheduler.wake)
        self._scheduler.holds = self.timetable.holds
        self.pruner = Pruner(self.context)
        self._pruning = asyncio.create_task(self.pruner.forever())
        self._notifying = asyncio.create_task(
            notify_forever(state.feed, launcher, lambda: self._settings().notify)
        )

    @classmethod
    async def start(cls, home: Home) -> "Engine":
        """Open the state and close out whatever the last daemon left running."""
        launcher = Launcher(Path(home.folder("children")), home.id)
        await launcher.reap_leftovers()
        await end_leftover_git(launcher)
        await slurm.cancel_leftovers(launcher, Path(home.folder("jobs")))
        await remove_folder(home.folder("temp"))
        await remove_abandoned(home.folder("worktrees"))
        engine = cls(home, launcher, await State.load(home))
        for task in list(engine.state.unfinished.values()):
            run = await engine.open(task.id, os.environ)
            if progress.had_processes(task):
                closed = closing.close_after_crash(run)
                await engine.state.database.unless_stuck(closed, 2, "Mend that, and try again.")
            else:
                engine.intake.without_caller[task.id] = run.plan
        await engine.timetable.start()
        return engine

    @property
    def idle(self) -> bool:
        return not self._scheduler.crews

    async def close(self) -> None:
        """What cannot be saved is left to the next daemon, as after a crash."""
        await self.timetable.close()
        self._pruning.cancel()
        self._notifying.cancel()
        await asyncio.wait([self._notifying])
        with suppress(QuarterdeckError):
            stopped = self._scheduler.close(closing.INTERRUPTED)
            await self.state.database.unless_stuck(stopped, STOP_SECONDS, "")
        await self.roster.close()
        self.state.logs.flush()
        await self.state.database.close()

    async def submit(
        self, shown: Plan, env: Environment, command: str, by_operator: bool = False
    ) -> Task:
        plan = await self.planner.confirm(replace(shown, outlook=None), env)
        if by_operator:
            self.adopt(plan)
        attached = plan.attachments and await asyncio.to_thread(
            attachments.keep, plan.attachments, self.context.home.folder("attachments")
        )
        task = replace(progress.new_task(self.state.last_task_id + 1, plan), attachments=attached)
        if not by_operator:
            asked = TaskRun(self.context, task.id, plan, env)
            plan, task = consent.delegated(asked, task, self.planner.trust)
        task = budget_plans.admitted(self.budgets, task, plan)
        task = self._scheduler.hold_or_release(task)
        run = TaskRun(self.context, task.id, plan, env)
        return await self.intake.queue(run, task, Confirmed(task.id, plan), Receipt(command, task))

    async def cancel(self, task_id: int, env: Environment, command: str, why: str = "") -> Task:
        run = await self.open(task_id, env)
        abilities.require(abilities.why_not_cancel, run.task)
        crew = self.intake.crew(run)
        message = "Stopped, with all its processes." if crew.jobs else "Taken out of the queue."
        crew.halt(Halt(None, f"{message} {one_line(why, 300)}".strip(), Status.CANCELLED))
        await crew.closed()
        return await self._acknowledge(run.task, command)

    async def retry(
        self,
        task_id: int,
        elsewhere: Elsewhere | None,
        env: Environment,
        command: str,
        by_operator: bool = True,
    ) -> Task:
        run = await self.open(task_id, env)
        if not by_operator and (elsewhere or run.task.parked or run.task.resting):
            raise consent.for_the_operator(run.task)
        routes = await self.planner.other_routes(run, elsewhere) if elsewhere else {}
        abilities.require(abilities.why_not_retry, run.task)
        self.planner.hold_new_work()
        task, limits = run.task, self.state.limits
        parked = [package.id for package in (*task.parked, *task.resting)]
        if task.resting and not elsewhere:
            self.state.save(*(limits.lifted(run.route(package.id)) for package in task.resting))
        task = reopening.rerouted(task, routes)
        if parked:
            task, closed = self.intake.release(run, task, parked)
            await self.state.save(task, *closed, Receipt(command, task))
            return task
        self.intake.require_vacant(task)
        task = self._scheduler.hold_or_release(reopening.retried(task, run.plan.rounds))
        task = task if by_operator else consent.reopened(run, task)
        return await self.intake.queue(run, task, Receipt(command, task))

    async def rework(
        self, task_id: int, text: str, env: Environment, command: str, by_operator: bool = True
    ) -> Task:
        check_text(text, "feedback")
        self.planner.hold_new_work()
        run = await self.open(task_id, env)
        self.intake.require_vacant(run.task)
        task = await reopening.reworked(run, text)
        task = task if by_operator else consent.reopened(run, task)
        return await self.intake.queue(run, task, Receipt(command, task))

    async def recheck(self, task_id: int, env: Environment, command: str) -> Task:
        run = await self.open(task_id, env)
        if run.task.parked:
            return await self.intake.recheck_parked(run, command)
        task = await reopening.rechecked(run)
        return await self.intake.queue(run, task, Receipt(command, task))

    async def land(
        self, task_id: int, into: str | None, keep_commits: bool, env: Environment, command: str
    ) -> Task:
        """Returns when it has landed, or cannot, or has gone back to its agent."""
        run = await self.open(task_id, env)
        abilities.require(abilities.why_not_land, run.task)
        if not (into := into or run.task.land_into or run.task.target):
            raise Refused("no_target", "It started on a detached HEAD. Name a branch with --into.")
        if into == run.task.branch:
            raise Refused("no_target", f"{into} is the task's own branch. Name another.")
        if "\0" in into or not await (await run.repository()).tip(into):
            raise Refused("no_target", f"There is no branch {into} to land on.")
        keep_commits = keep_commits or run.task.keep_commits
        with self.state.feed.watch() as watcher:
            await self._start_landing(run, into, run.plan.rounds, keep_commits)
            while (task := await self.state.shown(task_id)).result and not task.settled:
                await watcher.woken()
        return await self._acknowledge(task, command)

    async def disk_use(self) -> DiskUse:
        with self.state.steps.step(RECLAIMING, "Measuring the worktrees"):
            return await reclaim.disk_use(self.context, self._settings().min_free_mb << 20)

    async def reclaim(self, task_ids: tuple[int, ...], env: Environment) -> DiskUse:
        before = await self.disk_use()
        landed = dict.fromkeys(use.task for use in before.worktrees if use.reclaimable)
        step, chosen = self.state.steps.step, task_ids or landed
        for number, task_id in enumerate(chosen, 1):
            run = await self.open(task_id, env)
            if task_ids:
                abilities.require(abilities.why_not_discard, run.task)
                self.intake.require_vacant(run.task)
            if run.task.status.ended and self.intake.is_tidy(task_id):
                words = f"Removing the worktree of task {task_id} ({number} of {len(chosen)})"
                with self.intake.tidying(task_id), step(RECLAIMING, words):
                    await reclaim.release_worktrees(run)
        with step(RECLAIMING, "Removing spare worktrees and caches"):
            await self.context.spares.clear()
            if not task_ids and not any(crew.jobs for crew in self._scheduler.crews.values()):
                await remove_folder(self.context.home.folder("cache"))
        with step(RECLAIMING, "Deleting landed branches"):
            deleted = 0 if task_ids else await landed_branches.delete_all(self.context, env)
        self._scheduler.wake()
        after = await self.disk_use()
        freed = max(0, before.bytes - after.bytes)
        return replace(after, freed_bytes=freed, deleted_branches=deleted)

    async def wait(self, task_ids: tuple[int, ...]) -> list[Task]:
        with self.state.feed.watch() as watcher:
            while True:
                tasks = [await self.state.shown(task_id) for task_id in task_ids]
                if all(task.settled for task in tasks):
                    return tasks
                waited_for = next(task.id for task in reversed(tasks) if not task.settled)
                while not (await self.state.shown(waited_for)).settled:
                    await watcher.woken()

    async def prioritise(self, task_id: int, priority: int, command: str) -> Task:
        task = replace(await self.state.find(task_id), priority=priority)
        await self.state.save(task, Receipt(command, task))
        return task

    def settings_changed(self) -> None:
        self._scheduler.wake()  # there may be more slots

    async def set_paused(self, paused: bool, command: str) -> bool:
        saved = self.state.save(Paused(paused), Receipt(command, paused))
        self._scheduler.wake()
        await saved
        return paused

    async def answer(
        self,
        approval_id: int,
        allow: bool,
        text: str,
        env: Environment,
        command: str,
        for_task: bool = False,
    ) -> Approval:
        run = await self.open((await self.inbox.find_waiting(approval_id)).task, env)
        approval = await self.inbox.find_waiting(approval_id)
        if allow and approval.kind == "question":
            check_text(text, "answer to the question")
        approval = answered(approval, allow, text, for_task)
        receipt = Receipt(command, approval)
        if approval.package and approval.kind in (*parking.KINDS.values(), "billing"):
            await self.intake.settle(run, approval.package, approval, receipt)
        elif approval.kind == "plan":
            if allow:
                self.adopt(run.plan)
                self.timetable.allowed(run)
            await self.intake.confirm(run, approval, receipt)
        elif allow and approval.kind == "schedule":
            await self.timetable.run_now(run.task.schedule or 0, "", approval, receipt)
        elif run.task.reason is Reason.PICK:
            await self.intake.pick(run, approval, receipt)
        elif allow and approval.kind == "landing":
            assert run.task.land_into
            await self._start_landing(
                run, run.task.land_into, 1, run.task.keep_commits, approval, receipt
            )
        else:
            await self.inbox.close(approval, receipt)
        return approval

    async def reply(
        self, task_id: int, text: str, env: Environment, command: str, by: Decider = "operator"
    ) -> Task:
        """Answer the oldest open question, or go on with a package that waits."""
        run = await self.open(task_id, env)
        waiting = self.inbox.of_task(task_id)
        if question := next((a for a in waiting if a.kind == "question"), None):
            check_text(text, "answer")
            answered = decided(question, "answered", text, by)
            if run.task.reason is Reason.PICK:
                if by != "operator" and run.task.land_into:
                    raise consent.for_the_operator(run.task)
                self.intake.pick(run, answered)
                return await self._acknowledge(run.task, command)
            await self.inbox.close(answered, command=command)
            return run.task
        if not (parked := run.task.parked):
            hint = f"Allow or deny approval {waiting[0].id}." if waiting else "Send it a message."
            raise Refused("no_question", f"Task {task_id} has no open question. {hint}")
        if by != "operator":
            consent.require_may_continue(run, text)
        if text.strip() and parked[0].reason is not Reason.HAND_OFF:
            return await self.conversations.send(task_id, parked[0].id, text, False, env, command)
        run.log(parked[0].id, "note", text)
        self.intake.go_on(run, [parked[0].id])
        return await self._acknowledge(run.task, command)

    async def _start_landing(
        self, run: TaskRun, into: str, catch_ups: int, keep_commits: bool, *also: Storable
    ) -> None:
        """Asking for a landing says that the operator has looked at the flags."""
        abilities.require(abilities.why_not_land, run.task)
        self.intake.require_tidy(run.id)
        saved = run.update(
            *self.inbox.withdrawals(run.id),
            *also,
            status=Status.VERIFYING,
            land_into=into,
            catch_ups_left=catch_ups,
            keep_commits=keep_commits,
            seen_flags=run.task.flags,
        )
        self.intake.enlist(run).start_delivery()  # at once: landing waits for no slot
        await saved

    def adopt(self, plan: Plan) -> None:
        """What follows from the operator's confirming it."""
        self.planner.trust.grant(plan.declared)
        self.roster.pin(plan, self.planner.settings)

    async def _acknowledge(self, task: Task, command: str) -> Task:
        await self.state.save(Receipt(command, task))
        return task

    def _settings(self) -> Settings:
        """Queued work goes on even while the record of the agents' copies cannot be read."""
        with suppress(Refused):
            self._last_good = self.planner.settings()
        return self._last_good
