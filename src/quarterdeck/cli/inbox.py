"""qd approvals, allow, deny."""

import textwrap

import click

from quarterdeck.cli.common import ID, client, command, emit, tell
from quarterdeck.model.approval import Approval
from quarterdeck.protocol import commands, public

_approval = click.argument("approval", type=ID, metavar="ID")
_text = click.argument("text", default="")


@command("approvals")
def approvals(as_json: bool) -> None:
    """List what waits for you."""
    waiting = client().call(commands.ListApprovals())
    if not waiting and not as_json:
        tell("Nothing waits for you.")
    emit(as_json, list(map(public.approval, waiting)), "\n\n".join(map(_describe, waiting)))


@command("allow")
@_approval
@_text
def allow(as_json: bool, approval: int, text: str) -> None:
    """Allow a request, or answer a question with TEXT. ID is the approval's."""
    _decide(as_json, commands.Answer(approval, True, text))


@command("deny")
@_approval
@_text
def deny(as_json: bool, approval: int, text: str) -> None:
    """Deny a request. The agent is told TEXT as the reason."""
    _decide(as_json, commands.Answer(approval, False, text))


def _decide(as_json: bool, answer: commands.Answer) -> None:
    decided = client().call(answer)
    emit(as_json, public.approval(decided), f"Approval {decided.id} {decided.outcome}.")


def _describe(approval: Approval) -> str:
    lines = [] if approval.detail in approval.summary else [approval.detail]
    lines += [f"- {option}" for option in approval.options]
    allow = f"qd allow {approval.id}" + (" TEXT" if approval.kind == "question" else "")
    lines.append(f"({'' if approval.deny_only else f'{allow}, or '}qd deny {approval.id})")
    head = f"{approval.id}  task {approval.task}, {approval.kind}: {approval.summary}"
    return head + "\n" + textwrap.indent("\n".join(lines), "    ")
