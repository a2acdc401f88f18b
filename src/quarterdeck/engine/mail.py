"""A task's messages and their receipts. Pure functions."""

import time
from collections.abc import Collection

from msgspec.structs import replace

from quarterdeck.model.errors import Refused
from quarterdeck.model.message import Attachment, Message, Receipt
from quarterdeck.model.task import Task
from quarterdeck.model.text import one_line

MAX_QUEUED = 20
KEPT = 50
REMEMBERED = 20  # how many a new conversation is told of
PREVIEW_CHARACTERS = 200


def queued(task: Task, package: str) -> list[Message]:
    return [m for m in task.messages if m.package == package and m.receipt == "queued"]


def find(task: Task, message_id: int) -> Message:
    if message := next((m for m in task.messages if m.id == message_id), None):
        return message
    problem = f"Task {task.id} has no message {message_id}. See `qd show {task.id}`."
    raise Refused("unknown_message", problem)


def posted(task: Task, package: str, text: str, attachments: tuple[Attachment, ...]) -> Task:
    if len(queued(task, package)) >= MAX_QUEUED:
        raise Refused("too_many", f"{MAX_QUEUED} messages wait already. Withdraw or edit one.")
    number = task.messages[-1].id + 1 if task.messages else 1
    kept = [m for m in task.messages if m.id > number - KEPT or m.receipt in ("queued", "sending")]
    message = Message(number, package, text, time.time(), attachments=attachments)
    return replace(task, messages=(*kept, message))


def with_message(task: Task, changed: Message) -> Task:
    return replace(
        task, messages=tuple(changed if m.id == changed.id else m for m in task.messages)
    )


def marked(task: Task, ids: Collection[int], receipt: Receipt) -> Task:
    for message in [m for m in task.messages if m.id in ids]:
        if receipt == "accepted":
            package = task.package(message.package)
            remarks = (*package.remarks, message.text)[-REMEMBERED:]
            task = task.with_package(replace(package, remarks=remarks))
        if receipt in ("accepted", "withdrawn"):  # a task goes whole to each client at each change
            message = replace(message, text=one_line(message.text, PREVIEW_CHARACTERS))
        task = with_message(task, replace(message, receipt=receipt))
    return task


def tried_again(task: Task) -> Task:
    """What an agent refused goes with the operator's next try. What it may have had does not."""
    return marked(task, [m.id for m in task.messages if m.receipt == "rejected"], "queued")


def given_up(task: Task) -> Task:
    """With no agent left to confirm them."""
    return marked(task, [m.id for m in task.messages if m.receipt == "sending"], "unknown")
