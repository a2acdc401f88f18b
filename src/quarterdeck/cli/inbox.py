"""qd approvals, allow, deny."""

import textwrap

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import ID, client, command, emit, table, tell
from quarterdeck.model.approval import Approval
from quarterdeck.model.rules import AUDIT_COLUMNS
from quarterdeck.protocol import commands, public
from quarterdeck.protocol.approval_commands import MAX_AUDIT, ReadAudit

_approval = click.argument("approval", type=ID, metavar="ID")
_text = click.argument("text", default="")


@command("approvals")
@click.option("--audit", is_flag=True, help="List who decided what and when, newest first.")
@click.option("--task", type=ID, metavar="ID", help="Only this task's.")
@click.option("--limit", type=click.IntRange(1, MAX_AUDIT), default=200, help="Of the audit.")
def approvals(as_json: bool, audit: bool, task: int | None, limit: int) -> None:
    """List what waits for you."""
    if audit:
        entries = client().call(ReadAudit(task, limit))
        if not entries and not as_json:
            tell("Nothing has been decided yet.")
        rows = [AUDIT_COLUMNS, *(entry.cells for entry in entries)] if entries else []
        emit(as_json, list(map(asdict, entries)), table(rows))
        return
    waiting = [a for a in client().call(commands.ListApprovals()) if task in (None, a.task)]
    if not waiting and not as_json:
        tell("Nothing waits for you.")
    emit(as_json, list(map(public.approval, waiting)), "\n\n".join(map(_describe, waiting)))


@command("allow")
@_approval
@_text
@click.option("--task", "for_task", is_flag=True, help="And the same for the rest of its task.")
def allow(as_json: bool, approval: int, text: str, for_task: bool) -> None:
    """Allow a request, or answer a question with TEXT. ID is the approval's."""
    _decide(as_json, commands.Answer(approval, True, text, for_task))


@command("deny")
@_approval
@_text
def deny(as_json: bool, approval: int, text: str) -> None:
    """Deny a request. The agent is told TEXT as the reason."""
    _decide(as_json, commands.Answer(approval, False, text))


def _decide(as_json: bool, answer: commands.Answer) -> None:
    decided = client().call(answer)
    rest = f", and so is {decided.scope} for task {decided.task}" if decided.for_task else ""
    emit(as_json, public.approval(decided), f"Approval {decided.id} {decided.outcome}{rest}.")


def _describe(approval: Approval) -> str:
    lines = [] if approval.detail in approval.summary else [approval.detail]
    lines += [f"- {option}" for option in approval.options]
    allow = f"qd allow {approval.id}" + (" TEXT" if approval.kind == "question" else "")
    if approval.because:
        lines.append(f"It asks because {approval.because}.")
    if approval.grant:
        allow += f", with --task for {approval.scope} from now on"
    lines.append(f"({'' if approval.deny_only else f'{allow}, or '}qd deny {approval.id})")
    head = f"{approval.id}  task {approval.task}, {approval.kind}: {approval.summary}"
    return head + "\n" + textwrap.indent("\n".join(lines), "    ")
