"""Talking to a package's agent: while it works, while it waits, and after it has finished."""

import asyncio

from msgspec.structs import replace

from quarterdeck.engine import attachments, mail, progress, reopening
from quarterdeck.engine.budget_plans import task_budget
from quarterdeck.engine.intake import Intake
from quarterdeck.engine.planner import Planner
from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.engine.validation import check_text
from quarterdeck.model import abilities
from quarterdeck.model.errors import Refused
from quarterdeck.model.message import Attachment, Message
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.store.rows import Confirmed, Receipt
from quarterdeck.system.environment import Environment

MAX_MESSAGE = 100_000


class Conversations:
    def __init__(self, context: Context, intake: Intake, planner: Planner) -> None:
        self._context, self._state = context, context.state
        self._intake, self._planner = intake, planner

    async def send(
        self,
        task_id: int,
        package: str | None,
        text: str,
        now: bool,
        env: Environment,
        command: str,
    ) -> Task:
        """The task that has the message, as its last. After a landing that is a new one."""
        while later := (await self._state.find(task_id)).continued_by:
            task_id = later
        run = await self._intake.open(task_id, env)
        name = _addressee(run.task, package).id
        attached = await self._attach(run, name, text)
        if run.task.landed:
            if not run.task.status.ended:  # its folder, which the next needs, is being removed
                await self._intake.crew(run).closed()
            return await self._continue(run, name, text, attached, command)
        task = mail.posted(run.task, name, text, attached)
        return await self._deliver(run, task, name, now, command)

    async def edit(
        self, task_id: int, message_id: int, text: str, env: Environment, command: str
    ) -> Task:
        run = await self._intake.open(task_id, env)
        attached = await self._attach(run, _still_queued(run.task, message_id).package, text)
        message = _still_queued(run.task, message_id)
        message = replace(message, text=text, attachments=attached, secret_lost=False)
        return await self._save(mail.with_message(run.task, message), command)

    async def withdraw(self, task_id: int, message_id: int, env: Environment, command: str) -> Task:
        """Where that message alone had set finished work going again, no agent runs."""
        run = await self._intake.open(task_id, env)
        attempts = await self._state.database.attempts(task_id)
        if not (message := mail.find(run.task, message_id)).can_be_sent_again:
            _still_queued(run.task, message_id)
        task = mail.marked(run.task, [message_id], "withdrawn")
        package = task.package(message.package)
        if package.status.ended or package.feedback or mail.queued(task, package.id):
            return await self._save(task, command)
        last = [a for a in attempts if (a.package, a.number) == (package.id, package.attempts)]
        if last and last[0].status is Status.SUCCEEDED and not package.after:
            task = task.with_package(replace(package, by_hand=True))
        saved = self._state.save(task, Receipt(command, task))
        if task.continues and not package.attempts:
            self._intake.crew(run).halt(Halt(None, "Its message was withdrawn.", Status.CANCELLED))
        await saved
        return task

    async def send_now(self, task_id: int, message_id: int, env: Environment, command: str) -> Task:
        """One that waits cuts the running turn short; a rejected or unknown one is sent anew."""
        run = await self._intake.open(task_id, env)
        message = mail.find(run.task, message_id)
        if message.can_be_sent_again:
            task = mail.marked(run.task, [message_id], "queued")
            return await self._deliver(run, task, message.package, False, command)
        if message.receipt != "sending":
            _still_queued(run.task, message_id)
        return await self._deliver(run, run.task, message.package, True, command)

    async def interrupt(
        self, task_id: int, package: str | None, env: Environment, command: str
    ) -> Task:
        """Returns once the turn is over."""
        run = await self._intake.open(task_id, env)
        abilities.require(abilities.why_not_interrupt, run.task)
        name = _addressee(run.task, package).id
        if not (turn := self._intake.crew(run).run.turns.get(name)):
            raise Refused("not_now", f"The agent of task {task_id} is not in a turn just now.")
        await turn.interrupt()
        return await self._save(run.task, command)

    async def _deliver(self, run: TaskRun, task: Task, name: str, now: bool, command: str) -> Task:
        """`task` is the run's own with the message in it, and is not saved yet."""
        package = task.package(name)
        if task.status.ended:
            abilities.require(abilities.why_not_rework, task)
            self._planner.hold_new_work()
            self._intake.require_vacant(task)
            task = reopening.followed_up(run, task, package)
            return await self._intake.queue(run, task, Receipt(command, task))
        if all(each.status.ended for each in task.packages):
            when = "after you pick a result" if task.reason is Reason.PICK else "when that is over"
            raise Refused(
                "not_now", f"Task {task.id} is being concluded or landed. Send it {when}."
            )
        if package.status.ended:
            task = reopening.reopened_meanwhile(task, package, run.plan.rounds)
        task, closed = self._intake.release(run, task, [package.id])
        saved = self._state.save(task, *closed, Receipt(command, task))
        turn = self._intake.crew(run).run.turns.get(package.id)
        if turn and now:
            await turn.interrupt()
        elif turn:
            turn.nudge()
        await saved
        return task

    async def _continue(
        self, run: TaskRun, name: str, text: str, attached: tuple[Attachment, ...], command: str
    ) -> Task:
        """The same agent and conversation, starting from the checkout as it now is."""
        plan = await self._planner.follow_up(run.plan, run.route(name), text, run.env)
        if not (earlier := run.task).landed or earlier.continued_by:
            raise Refused("task_changed", f"Task {run.id} changed meanwhile. Look at it again.")
        task, was = progress.new_task(self._state.last_task_id + 1, plan), earlier.package(name)
        budget = task_budget(self._context.budgets, plan.request)
        going_on = replace(
            task.packages[0],
            session=was.session,
            session_nano=was.session_nano,
            folder=was.folder or run.folder("worktrees", name),
        )
        task = replace(task.with_package(going_on), continues=run.id, budget=budget)
        task = mail.posted(task, going_on.id, text, attached)
        return await self._intake.queue(
            TaskRun(self._context, task.id, plan, run.env),
            task,
            Confirmed(task.id, plan),
            replace(earlier, continued_by=task.id),
            Receipt(command, task),
        )

    async def _attach(self, run: TaskRun, package: str, text: str) -> tuple[Attachment, ...]:
        check_text(text, "message", MAX_MESSAGE)
        route = run.route(package)
        if route.protocol == "handoff" and not run.task.status.ended:
            problem = f"You work with {route.agent} yourself. `qd continue {run.id}` checks it."
            raise Refused("not_now", problem)
        folder = self._context.home.folder("attachments")

        def attach() -> tuple[Attachment, ...]:
            found = attachments.find(text, run.plan.request.project, run.env, [route])
            return attachments.keep(found, folder)

        return await asyncio.to_thread(attach)

    async def _save(self, task: Task, command: str) -> Task:
        await self._state.save(task, Receipt(command, task))
        return task


def _addressee(task: Task, name: str | None) -> Package:
    named = [package for package in task.counted if name in (None, package.id)]
    active = [p for p in named if p.at_work or p.status is Status.NEEDS_USER]
    if len(named) == 1 or len(active) == 1:
        return (active or named)[0]
    problem = f"has no package {name!r}" if name else "has several packages"
    names = ", ".join(package.id for package in active or task.counted)
    raise Refused("which_package", f"Task {task.id} {problem}. Give --package: {names}.")


def _still_queued(task: Task, message_id: int) -> Message:
    if (message := mail.find(task, message_id)).receipt != "queued":
        raise Refused("not_queued", f"Message {message_id} is {message.receipt}, not queued.")
    return message
