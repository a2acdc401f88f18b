"""Getting the operator's messages into one turn of an agent, with an honest receipt for each."""

import asyncio
from collections.abc import Awaitable, Sequence

from quarterdeck.agents.contract import Adapter, TurnEnd
from quarterdeck.engine import attachments, mail
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.message import Message, Receipt
from quarterdeck.model.status import Reason

# After these the agent has surely not acted on its prompt.
_REFUSALS = (
    Reason.INSTANCE_BUSY,
    Reason.LOGIN_REQUIRED,
    Reason.MODEL_UNAVAILABLE,
    Reason.SESSION_LOST,
    Reason.USAGE_LIMIT,
)


class Courier:
    def __init__(self, run: TaskRun, package: str) -> None:
        self._run, self._package = run, package
        self._sending: list[int] = []
        self._accepted: list[int] = []
        self._held_back = False  # what is marked as being sent has not left yet
        self._opened = asyncio.Event()
        self._arrived = asyncio.Event()

    def send(self, messages: Sequence[Message]) -> Awaitable[None]:
        """Await it first: after a crash, a message that may have gone must not look queued."""
        self._sending = [message.id for message in messages]
        return self._mark(self._sending, "sending")

    def prompt_accepted(self) -> None:
        if not self._opened.is_set():
            self._opened.set()
            self._confirm()

    def nudge(self) -> None:
        self._arrived.set()

    async def steer(self, adapter: Adapter) -> None:
        """Until it is cancelled. What the agent does not take waits for its next turn."""
        await self._opened.wait()
        while True:
            self._arrived.clear()
            while waiting := mail.queued(self._run.task, self._package):
                if not await self._hand_over(adapter, waiting):
                    break
            await self._arrived.wait()

    def finish(self, end: TurnEnd | None, prompted: bool) -> list[int]:
        """`end` is None for a turn that was stopped. Returns the messages left in doubt."""
        if end and not end.failure:
            self._mark(self._accepted, "completed")
        refused = end is not None and end.failure in _REFUSALS and not self._opened.is_set()
        gone = prompted and not self._held_back
        receipt: Receipt = "rejected" if refused else "unknown" if gone else "queued"
        self._mark(self._sending, receipt)
        return self._sending if receipt == "unknown" else []

    async def _hand_over(self, adapter: Adapter, messages: Sequence[Message]) -> bool:
        words = "\n\n".join(message.text for message in messages)
        text, images = attachments.unfold(words, [a for m in messages for a in m.attachments])
        self._held_back = True
        await self.send(messages)
        self._held_back = False
        if taken := await adapter.steer(text, images):
            self._run.log(self._package, "prompt", words)
            self._confirm()
        else:
            self._take_back()
        return taken

    def _confirm(self) -> None:
        self._mark(self._sending, "accepted")
        self._accepted, self._sending = self._accepted + self._sending, []

    def _take_back(self) -> None:
        self._mark(self._sending, "queued")
        self._sending = []

    def _mark(self, ids: Sequence[int], receipt: Receipt) -> Awaitable[None]:
        if not ids:
            nothing = asyncio.get_running_loop().create_future()
            nothing.set_result(None)
            return nothing
        return self._run.context.state.save(mail.marked(self._run.task, ids, receipt))
