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


def send_findings(run: TaskRun, reviewer: Package, findings: str) -> None:
    """As a message, which reaches the author whether it has finished or is at work again."""
    writer = author(run.task, reviewer)
    assert writer
    task = mail.posted(run.task, writer.id, prompts.findings(reviewer.id, findings), ())
    _send_back(run, task, writer, reviewer.commit)


def send_conflicts(run: TaskRun, reader: Package, merged: str, files: tuple[str, ...]) -> None:
    writer = author(run.task, reader)
    assert writer
    feedback = prompts.resolve(files, "The work on other parts of the task")
    _send_back(run, run.task, replace(writer, conflicts=files, feedback=feedback), merged)


def _send_back(run: TaskRun, task: Task, writer: Package, start: str | None) -> None:
    if writer.status is Status.SUCCEEDED:
        writer = reopening.reopened(task, writer, run.plan.rounds)
        writer = replace(writer, merge_in=None if start == writer.commit else start)
        task = reopening.with_final_merge(task.with_package(writer), writer)
    run.context.state.save(progress.updated(task, task.package(writer.id)))
