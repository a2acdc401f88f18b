"""What every adapter needs that exchanges one JSON object a line with its agent."""

import asyncio
import json
import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import ClassVar

from quarterdeck.agents import failures
from quarterdeck.agents.contract import Host, ProcessAdapter, Turn, TurnEnd
from quarterdeck.agents.fields import Fields
from quarterdeck.model.text import one_line
from quarterdeck.system.process import MAX_LINE_BYTES, Child, read_tail

Message = dict[str, object]

INTERRUPT_SECONDS = 2
EXIT_SECONDS = 5
MAX_NOTED_LINES = 10
NO_ANSWER = "The operator gave no answer. Go on with your own best judgement."


class Peer(ProcessAdapter):
    # The start of a line that can be lost without either side waiting for ever.
    dispensable: ClassVar[re.Pattern[bytes]]

    def __init__(self, turn: Turn, host: Host) -> None:
        super().__init__(turn, host)
        self.idle = asyncio.Event()  # a subclass clears it while there is work to interrupt
        self.idle.set()
        self._end: asyncio.Future[TurnEnd] = asyncio.get_running_loop().create_future()
        self._jobs: dict[object, asyncio.Task[None]] = {}
        self._stderr = bytearray()
        self._skipped = 0
        self.spoken: set[str] = set()  # the messages whose text has been passed on
        self._speaking: str | None = None  # the one that the log ends with

    @abstractmethod
    async def begin(self) -> None:
        """Open the conversation and send the prompt."""

    @abstractmethod
    def receive(self, message: Fields) -> None:
        """Deal with one message at once; whatever must wait goes to `spawn`."""

    @abstractmethod
    def interrupt(self) -> None: ...

    def settle(self) -> None:
        """Called last, when the agent will say no more."""

    def exited(self, code: int) -> TurnEnd:
        return failures.died(self.turn, code, self.complaints, " before its turn was over")

    @property
    def complaints(self) -> str:
        """The end of what it wrote to stderr."""
        return self._stderr.decode(errors="replace").strip()

    def send(self, message: Message) -> None:
        if not self._child.stdin.is_closing():
            self._child.stdin.write(json.dumps(message).encode() + b"\n")

    def speak(self, message_id: str, text: str) -> None:
        """The log joins text with no break, so one goes between two messages."""
        self.host.text(text if self._speaking in (None, message_id) else f"\n{text}")
        self.spoken.add(message_id)
        self._speaking = message_id

    def announce(self, tool_call: str) -> None:
        self.host.tool_call(tool_call)
        self._speaking = None

    def finish(self, end: TurnEnd) -> None:
        """The first call decides how the turn ended."""
        if not self._end.done():
            self._end.set_result(end)

    def spawn(self, key: str, job: Callable[[], Awaitable[None]]) -> None:
        """Run `job` beside the reading, until it is done, withdrawn, or the turn ends."""
        if not self._end.done():
            self.withdraw(key)
            self._jobs[key] = asyncio.create_task(self._guarded(job))

    def withdraw(self, key: str) -> None:
        if job := self._jobs.pop(key, None):
            job.cancel()
            self._jobs[job] = job  # it is still awaited at the end

    async def converse(self, child: Child) -> TurnEnd:
        self._child = child
        self.spawn("begin", self.begin)
        reading = asyncio.create_task(self._read())
        seconds = INTERRUPT_SECONDS
        try:
            end = await self._end
            seconds = EXIT_SECONDS
            return end
        finally:
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(seconds):
                        await self._wind_down(reading)
            finally:
                reading.cancel()
                self.settle()

    async def _wind_down(self, reading: asyncio.Task[None]) -> None:
        for job in self._jobs.values():
            if not job.cancelling():
                job.cancel()
        if not self.idle.is_set() and not reading.done():
            self.interrupt()
            await self.idle.wait()
        self._child.stdin.close()
        await asyncio.wait([reading, *self._jobs.values()])

    async def _guarded(self, job: Callable[[], Awaitable[None]]) -> None:
        try:
            await job()
        except RecursionError:
            self.finish(failures.failed(self.turn, "it sent JSON that is nested too deeply"))
        except Exception as error:
            if self._end.done():
                raise
            self._end.set_exception(error)

    async def _read(self) -> None:
        keep = 4 * failures.TAIL_CHARACTERS
        draining = asyncio.create_task(read_tail(self._child.stderr, self._stderr, keep))
        try:
            await self._guarded(self._read_lines)
            async with asyncio.timeout(EXIT_SECONDS):
                code = await self._child.wait()
                await draining
            self.finish(self.exited(code))
        except TimeoutError:
            self.finish(failures.failed(self.turn, "it closed its output and kept running"))
        finally:
            draining.cancel()
            self.idle.set()

    async def _read_lines(self) -> None:
        stream, overlong = self._child.stdout, False
        while not stream.at_eof():
            try:
                line = await stream.readuntil()
            except asyncio.IncompleteReadError as last:
                line = last.partial
            except asyncio.LimitOverrunError as overrun:
                piece = await stream.readexactly(overrun.consumed)
                if not overlong:
                    self._skip_overlong(piece[:200])
                overlong = True
                continue
            self.host.alive()
            if not overlong and line.strip():
                self._take(line.decode(errors="replace"))
            overlong = False
            await asyncio.sleep(0)  # reading what is already buffered never yields to the loop

    def _take(self, line: str) -> None:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            message = None
        if isinstance(message, dict):
            self.receive(Fields(message))
            return
        self._skipped += 1
        if self._skipped <= MAX_NOTED_LINES:
            self.host.note(f"Skipped a malformed line from the agent: {one_line(line[:400])}")
        if self._skipped == MAX_NOTED_LINES:
            self.host.note("Further malformed lines are skipped without a note.")

    def _skip_overlong(self, start: bytes) -> None:
        what = f"a line over the limit of {MAX_LINE_BYTES >> 20} MiB"
        if self.dispensable.match(start) or not start.lstrip().startswith(b"{"):
            self.host.note(f"Skipped {what} from the agent.")
        else:
            self.finish(failures.failed(self.turn, f"it sent {what}, which may need a reply"))
