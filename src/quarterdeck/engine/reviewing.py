"""What a package that only reads sends back to those whose work it was given."""

import re

from msgspec.structs import replace

from quarterdeck.engine import mail, progress, prompts, reopening
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package, Task

_VERDICT = re.compile(r"^\W*verdict\W+(approve|changes)", re.IGNORECASE | re.MULTILINE)


def approves(answer: str) -> bool | None:
    """None where it gives no verdict."""
    verdicts = _VERDICT.findall(answer)
    return verdicts[-1].lower() == "approve" if verdicts else None


def author(task: Task, reader: Package) -> Package | None:
    """Who mends what the reader finds. A tester does only if nobody else wrote anything."""
    writers = [each for each in task.before(reader) if not each.read_only]
    return next(reversed([each for each in writers if each.role != "tester"] or writers), None)


async def seen_by(run: TaskRun, reader: Package) -> str | None:
    """Its author's commit, if the reader's files have all of that."""
    writer = author(run.task, reader)
    assert writer and writer.commit and reader.commit
    has_it = await (await run.repository()).contains(reader.commit, writer.commit)
    return writer.commit if has_it else None


def send_findings(run: TaskRun, reviewer: Package, findings: str, seen: str | None) -> None:
    """As a message, which reaches the author whether it has finished or is at work again.

    It is given the files that were reviewed, unless it has gone on from the commit that was `seen`.
    """
    writer = author(run.task, reviewer)
    assert writer
    task = mail.posted(run.task, writer.id, prompts.findings(reviewer.id, findings), ())
    _send_back(run, task, writer, reviewer.commit if writer.commit == seen else writer.commit)


def send_conflicts(run: TaskRun, reader: Package, merged: str, files: tuple[str, ...]) -> None:
    writer = author(run.task, reader)
    assert writer
    feedback = prompts.resolve(files, "The work on other parts of the task")
    _send_back(run, run.task, replace(writer, conflicts=files, feedback=feedback), merged)


async def reopen_outdated(run: TaskRun) -> bool:
    """An approval holds only for the work that it saw. True if some review must be done again."""
    repository, outdated = await run.repository(), []
    for reviewer in run.task.counted:
        if reviewer.commit and run.plan.package(reviewer.id).reviews:
            work = [p.commit for p in run.task.before(reviewer) if p.commit and not p.read_only]
            if work and list(await repository.tips([reviewer.commit, *work])) != [reviewer.commit]:
                outdated.append(reviewer)
    for reviewer in outdated:
        run.log(reviewer.id, "note", "The work has changed since it approved.")
        again = reopening.reopened(run.task, reviewer, reviewer.rounds_left)
        again = replace(again, feedback=prompts.REVIEW_AGAIN)
        run.context.state.save(progress.updated(run.task, again))
    return bool(outdated)


def _send_back(run: TaskRun, task: Task, writer: Package, start: str | None) -> None:
    if writer.status is Status.SUCCEEDED:
        writer = reopening.reopened(task, writer, run.plan.rounds)
        writer = replace(writer, merge_in=None if start == writer.commit else start)
        task = reopening.with_final_merge(task.with_package(writer), writer)
    run.context.state.save(progress.updated(task, task.package(writer.id)))
