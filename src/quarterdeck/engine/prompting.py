"""An agent's turns in one round of a package, and what each begins with."""

from msgspec.structs import replace

from quarterdeck.agents.contract import ANSWER_CHARACTERS
from quarterdeck.engine import (
    cooldown,
    mail,
    prompts,
    reviewing,
    test_first,
)
from quarterdeck.engine.job import PackageJob
from quarterdeck.engine.parking import KINDS, Parked, hand_off
from quarterdeck.engine.site import Site
from quarterdeck.engine.turn import AgentTurn
from quarterdeck.model.message import Attachment
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.text import plain


async def take_turns(job: PackageJob, site: Site | None) -> None:
    """One turn, and one more for as long as messages wait."""
    assert job.attempt
    told = False
    while True:
        _withdraw_scrubbed_mail(job)
        turn = AgentTurn(job.run, site, job.attempt, job.checks)
        try:
            end = await turn.take(*await _prompt(job, told))
        finally:
            job.attempt = turn.attempt
        job.attempt = replace(job.attempt, answer=plain(end.answer[-ANSWER_CHARACTERS:]))
        told |= turn.opened
        if (left := prompts.still_open(job.spec, job.package, end.answer)) is not None:
            job.update(open_items=left)
        if end.failure is Reason.TURN_INTERRUPTED and job.has_mail:
            continue
        if end.failure is Reason.SESSION_LOST:
            job.update(session=None, session_nano=0)
        if end.failure and (halt := cooldown.halt_for(job.run, job.id, end, turn.subscribed)):
            raise halt
        if end.failure is Reason.HAND_OFF and site:
            raise hand_off(job.run, job.id, site.cwd, end.message)
        if end.failure:
            raise (Parked if end.failure in KINDS else Halt)(end.failure, plain(end.message))
        if not job.has_mail:
            return


def _withdraw_scrubbed_mail(job: PackageJob) -> None:
    """The agent would take the mark for the secret."""
    if lost := [each.id for each in mail.queued(job.run.task, job.id) if each.secret_lost]:
        job.run.context.state.save(mail.marked(job.run.task, lost, "withdrawn"))
        problem = f"Message {lost[0]} held a secret, which is never stored, and the daemon has"
        raise Halt(Reason.DAEMON_STOPPED, f"{problem} restarted. Send it again.")


async def _prompt(job: PackageJob, told: bool) -> tuple[str, tuple[Attachment, ...]]:
    """What goes before the messages that wait."""
    package, plan = job.package, job.run.plan
    if package.session:
        feedback = "" if told else package.feedback
        lead = feedback or ("" if job.has_mail else prompts.GO_ON)
        reports = await _reports(job) if feedback == prompts.REVIEW_AGAIN else []
        return "\n\n".join(filter(None, (*reports, lead, prompts.reminder(plan, package)))), ()
    if plan.secret_lost and not package.remarks and not job.has_mail:
        problem = "Its text held a secret, which is never stored, and the daemon has restarted."
        raise Halt(Reason.DAEMON_STOPPED, f"{problem} Submit it again, or send it the secret.")
    route, reports = job.run.route(job.id), await _reports(job)
    # A plain program gets the brief as it was written.
    plain_program = route.protocol == "command" or not route.can.files
    to_pass = () if job.spec.must_fail else job.checks
    rules = "" if plain_program else prompts.house_rules(plan, job.id, to_pass)
    rules = f"{rules}\n\n{test_first.rules(plan, job.id)}".strip()
    if job.has_author:
        rules = f"{rules}\n\n{prompts.ask_for_verdict(job.run.task.base)}".strip()
    opening = prompts.opening(plan, package, reports, rules, not job.run.task.continues)
    return opening, job.run.task.attachments


async def _reports(job: PackageJob) -> list[str]:
    """Of its dependencies; and for a reviewer its author's, which may answer the findings."""
    run, package = job.run, job.package
    if not package.after:
        return []
    author = reviewing.author(run.task, package) if job.spec.reviews else None
    names = (*package.after, author and author.id)
    attempts = await run.context.state.database.attempts(run.id)
    last = {each.package: each for each in attempts if each.package in names and each.answer}
    return [prompts.report(attempt, run.route(job.id).can.board) for attempt in last.values()]
