"""Everything that waits for the operator. The first answer wins; a late one does nothing."""

import asyncio
import time
from collections.abc import Awaitable

from msgspec.structs import replace

from quarterdeck.engine import progress
from quarterdeck.engine.state import State
from quarterdeck.model.approval import Approval, Kind, Outcome
from quarterdeck.model.errors import Refused
from quarterdeck.model.rules import Decider
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import one_line, visible
from quarterdeck.store.rows import Receipt, Storable

MAX_DETAIL = 200_000


class Inbox:
    def __init__(self, state: State) -> None:
        self._state = state
        self._waiters: dict[int, asyncio.Future[Approval]] = {}

    def item(
        self,
        task: int,
        kind: Kind,
        summary: str,
        detail: str,
        options: tuple[str, ...] = (),
        package: Package | None = None,
    ) -> Approval:
        """A new item. It is in the inbox once it is saved."""
        return Approval(
            id=next(self._state.approval_ids),
            task=task,
            kind=kind,
            summary=one_line(visible(summary[:400].strip()).replace("\n", " ⏎ "), 200),
            created_at=time.time(),
            detail=visible(detail[:MAX_DETAIL]),
            options=tuple(one_line(option, 200) for option in options),
            package=package.id if package else None,
            agent=package.agent if package else None,
            attempt=package.attempts if package else None,
            deny_only=kind == "permission" and len(detail) > MAX_DETAIL,
        )

    async def ask(self, approval: Approval, timeout: float | None) -> Approval:
        """Hold a package until there is an outcome. Cancelling this withdraws the item."""
        waiter = self._waiters[approval.id] = asyncio.Future[Approval]()
        self._state.save(approval, *self._task_with(approval))
        try:
            await asyncio.wait([waiter], timeout=timeout)
            if approval.id in self._state.approvals:
                self.close(decided(approval, "expired", "Nobody answered in time.", "time-out"))
            return await waiter
        finally:
            del self._waiters[approval.id]
            if approval.id in self._state.approvals:
                self.close(decided(approval, "withdrawn"))

    async def find_waiting(self, approval_id: int) -> Approval:
        if approval := self._state.approvals.get(approval_id):
            return approval
        if closed := await self._state.database.approval(approval_id):
            raise Refused("stale_approval", f"Approval {approval_id} was already {closed.outcome}.")
        raise Refused(
            "unknown_approval", f"There is no approval {approval_id}. See `qd approvals`."
        )

    def of_task(self, task: int) -> list[Approval]:
        return [approval for approval in self._state.approvals.values() if approval.task == task]

    def withdrawals(self, task: int) -> list[Approval]:
        return [decided(approval, "withdrawn") for approval in self.of_task(task)]

    def close(self, approval: Approval, *also: Storable, command: str = "") -> Awaitable[None]:
        """Save a decided item. The agent hears of it only once it is durable.

        With `command`, the task as it then stands is stored as that command's result.
        """
        tasks = self._task_with(approval)
        receipts = [Receipt(command, task) for task in tasks if command]
        saved = asyncio.ensure_future(self._state.save(approval, *tasks, *receipts, *also))

        def tell(_: object) -> None:
            waiter = self._waiters.get(approval.id)
            if waiter and not waiter.done() and not saved.exception():
                waiter.set_result(approval)

        saved.add_done_callback(tell)
        return asyncio.shield(saved)

    def _task_with(self, changed: Approval) -> list[Task]:
        """The task, with the asking package waiting or at work again."""
        task = self._state.unfinished.get(changed.task)
        if (
            not task
            or not changed.package
            or changed.kind not in ("permission", "question")  # only these have an agent waiting
            or (package := task.package(changed.package)).status.ended
        ):
            return []
        if changed.for_task:
            task = replace(task, grants=(*task.grants, changed.grant))
        items = {each.id: each for each in (*self.of_task(task.id), changed)}.values()
        waiting = [each for each in items if each.package == package.id and not each.outcome]
        if waiting:
            message = f"Approval {waiting[0].id}: {waiting[0].summary}"
            package = replace(
                package, status=Status.NEEDS_USER, reason=Reason.APPROVAL, message=message
            )
        else:
            status = progress.agent_status(package)
            package = replace(package, status=status, reason=None, message="")
        return [progress.updated(task, package)]


def decided(
    approval: Approval, outcome: Outcome, answer: str = "", by: Decider = "quarterdeck"
) -> Approval:
    return replace(approval, outcome=outcome, answer=answer, decided_at=time.time(), decided_by=by)


def answered(approval: Approval, allow: bool, text: str, for_task: bool) -> Approval:
    """By the operator."""
    if allow and approval.deny_only:
        raise Refused("deny_only", "That request cannot be shown whole, so it can only be denied.")
    if for_task and (not allow or approval.why_not_for_task):
        raise Refused("not_for_task", "Only a permission can be allowed for the rest of its task.")
    outcome: Outcome = "answered" if approval.kind == "question" else "allowed"
    approval = replace(approval, for_task=for_task)
    return decided(approval, outcome if allow else "denied", text, "operator")
