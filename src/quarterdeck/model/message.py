"""What the operator says to a package's agent, and how far it is known to have got."""

from typing import Literal

from quarterdeck.model.record import Record

# "sending" lasts until the agent confirms. Without that it becomes "unknown", and stays so.
Receipt = Literal["queued", "sending", "accepted", "completed", "rejected", "unknown", "withdrawn"]


class Attachment(Record, frozen=True):
    name: str  # as it was typed
    path: str  # in a plan, the operator's file; afterwards, our copy of it
    image_type: str | None = None  # None for text


class Message(Record, frozen=True):
    id: int  # within its task
    package: str
    text: str  # only its start, once it has been accepted
    at: float
    receipt: Receipt = "queued"
    attachments: tuple[Attachment, ...] = ()
    secret_lost: bool = False  # this is the stored copy, and its text was scrubbed

    @property
    def can_be_sent_again(self) -> bool:
        return self.receipt in ("rejected", "unknown")
