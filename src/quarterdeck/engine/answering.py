"""The outcome of a package that only reads: an answer, an approval or findings."""

from quarterdeck.engine import (
    prompts,
    reviewing,
)
from quarterdeck.engine.job import PackageJob
from quarterdeck.model.status import Halt, Reason, Status


async def settle_answer(job: PackageJob) -> bool:
    assert job.attempt
    answer, message = job.attempt.answer.strip(), "Answered"
    if not job.attempt.agent:
        message = "Taken as it is, with no agent"
    elif not answer:
        raise Halt(Reason.AGENT_FAILED, f"{job.package.agent} gave no answer.")
    elif job.has_author:
        if not (approves := reviewing.approves(answer)):
            return await _not_approved(job, answer, asks_changes=approves is False)
        message = "Approved"
    if job.run.task.read_only and answer:
        job.run.update(answer=answer)
    job.close_attempt(Status.SUCCEEDED, None, message)
    job.update(feedback="", by_hand=True, message=message)
    return True


async def _not_approved(job: PackageJob, answer: str, asks_changes: bool) -> bool:
    """True if its job is over for now."""
    seen = await reviewing.seen_by(job.run, job.package)
    verdict = "It asks for changes" if asks_changes else "It gave no verdict"
    job.close_attempt(Status.FAILED, Reason.REVIEW_FAILED, verdict)
    job.update(feedback=prompts.REVIEW_AGAIN if asks_changes else prompts.NO_VERDICT)
    if not (rounds := job.package.rounds_left):
        advice = "Read its log; then retry, or recheck to accept the work as it is."
        message = f"{verdict}, and no rework rounds are left. {advice}"
        raise Halt(Reason.REVIEW_FAILED, message, Status.NEEDS_ATTENTION)
    job.update(rounds_left=rounds - 1, message=verdict)
    if asks_changes:
        job.run.log(job.id, "fail", f"{verdict}; sent back.")
        reviewing.send_findings(job.run, job.package, answer, seen)
        job.again = True
    return asks_changes
