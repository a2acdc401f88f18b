"""Ending a task, whatever stopped it: the one place that gives a task its last status."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress

from msgspec.structs import replace

from quarterdeck.checks.run import summary
from quarterdeck.engine import landing, mail, progress
from quarterdeck.engine.budget_tab import booking
from quarterdeck.engine.reclaim import tidy_after_crash
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.money import LedgerEntry, Usage
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.text import count, one_line
from quarterdeck.store.rows import Storable
from quarterdeck.system.launch_child import NodeLost

INTERRUPTED = Halt(
    Reason.DAEMON_STOPPED,
    "The daemon stopped while this was running. Its work is kept: retry resumes it.",
    Status.INTERRUPTED,
)


def as_halt(error: Exception, run: TaskRun) -> Halt:
    if isinstance(error, Halt):
        return error
    if isinstance(error, NodeLost):
        return Halt(Reason.NODE_LOST, error.message, Status.INTERRUPTED)
    if isinstance(error, QuarterdeckError):
        return Halt(Reason.SETUP_FAILED, error.message)
    if isinstance(error, OSError):
        return Halt(Reason.SETUP_FAILED, str(error))
    logging.getLogger(__name__).error("Task %s failed", run.id, exc_info=error)
    where = run.context.home.daemon_log
    return Halt(Reason.INTERNAL_ERROR, f"Quarterdeck has a fault ({error!r}). Details: {where}")


async def close(run: TaskRun, halt: Halt | None) -> None:
    """End a task of which nothing runs any more. One with a result stays `succeeded`."""
    with suppress(QuarterdeckError):
        await landing.reconcile(run)
    context = run.context
    records: list[Storable] = [*context.inbox.withdrawals(run.id)]
    if survivors := context.launcher.survivors.pop(run.label, None):
        message = f"These processes could not be stopped: {', '.join(map(str, survivors))}."
        halt = Halt(Reason.STOP_FAILED, message, halt.status if halt else Status.FAILED)
    task = mail.given_up(run.task)
    if task.result is None:
        assert halt
        failed = [p for p in task.counted if p.status is not Status.SUCCEEDED and p.checks]
        task = replace(task, checks=failed[0].checks if failed else ())
        await context.state.save(progress.ended(task, halt), *records)
        return
    outcome = one_line(task.answer, 300) if task.read_only else summary(task.checks)
    if task.flags and not task.landed:
        outcome += f"; it changes what judges it ({count(len(task.flags), 'flag')})"
    verdict = Halt(None, outcome, Status.SUCCEEDED)
    if task.landing and task.landed:
        verdict.message = f"Landed on {task.landing.into}; {verdict.message}"
    elif halt and halt.status is Status.CANCELLED:
        verdict.message = f"The landing was cancelled; {verdict.message}"
    elif halt:
        mendable = halt.reason in (Reason.CONFLICT, Reason.CHECKS_FAILED)
        named = mendable or halt.reason is Reason.FLAGGED
        verdict.reason = halt.reason if named else Reason.LANDING_BLOCKED
        cause = "The daemon stopped meanwhile." if halt is INTERRUPTED else halt.message
        # The task lists its flags itself.
        brief = cause.partition("\n")[0] if halt.reason is Reason.FLAGGED else cause
        verdict.message = f"Not landed. {brief}"
        offer = "Allow sends it back to the agent" if mendable else "Allow goes on to land it"
        detail = f"{cause}\n\n{offer}; deny leaves the result on {task.branch}."
        records.append(context.inbox.item(run.id, "landing", verdict.message, detail))
        run.log(task.mender.id, "fail", verdict.message)
    if verdict.reason is None:
        task = replace(task, land_into=None)
    await context.state.save(progress.ended(task, verdict), *records)


async def close_after_crash(run: TaskRun) -> None:
    """Book what open attempts had used, and mark the work interrupted."""
    state = run.context.state
    saves: list[Awaitable[None]] = []
    for attempt in await state.database.attempts(run.id):
        if attempt.ended_at is not None:
            continue
        task, entries = run.task, list[LedgerEntry]()
        if attempt.agent and (attempt.unbooked or not attempt.booked):
            route = run.route(attempt.package)
            usage = attempt.unbooked or (Usage(),)
            await run.context.pricing.ready_for(route, usage)
            task, attempt, entries = booking(run, attempt, usage, partial=True)
        attempt = replace(
            attempt, status=INTERRUPTED.status, reason=INTERRUPTED.reason, ended_at=time.time()
        )
        saves.append(state.save(task, attempt, *entries))
    await asyncio.gather(*saves)
    await tidy_after_crash(run)
    await close(run, INTERRUPTED)
