"""The daemon's end of a program that runs on a node."""

import asyncio
import os
import socket
import sys
from contextlib import AsyncExitStack, suppress

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import duration, one_line
from quarterdeck.system import launch_wire as wire
from quarterdeck.system import slurm
from quarterdeck.system.environment import find_program
from quarterdeck.system.process import (
    MAX_LINE_BYTES,
    CannotStart,
    Child,
    Program,
    read_tail,
)
from quarterdeck.system.scrub import scrub

SILENT_SECONDS = 12 * wire.BEAT_SECONDS
STOP_SECONDS = 10
SAID_BYTES = 2000


class LaunchFailed(QuarterdeckError):
    """The launcher or the node is at fault, and never the program."""

    def __init__(self, message: str) -> None:
        super().__init__("setup_failed", message)


class NodeLost(QuarterdeckError):
    def __init__(self, message: str) -> None:
        super().__init__("node_lost", message)


class FarChild(Child):
    """A program on a node, with the streams and the exit status that it has there."""

    def __init__(self, local: Child, launcher_name: str, job: slurm.Job | None) -> None:
        self.pid, self._local, self._name, self._job = local.pid, local, launcher_name, job
        self.node = self.job_id = ""
        self.lost = False
        self.left: list[str] = []  # what could not be stopped
        self._said = bytearray()
        self._hearing = asyncio.create_task(read_tail(local.stderr, self._said, SAID_BYTES))
        self._exit: wire.Exited | None = None
        self._exited = asyncio.Event()
        self._outputs: list[asyncio.StreamWriter] = []
        self._relays: list[asyncio.Task[None]] = []
        self._stopping: asyncio.Task[None] | None = None
        self._failed = False  # the launcher ended by itself before anything ran

    async def connect(self, stack: AsyncExitStack) -> None:
        self._input, self.stdin = await _pipe(stack)
        (self.stdout, out), (self.stderr, err) = await _pipe(stack), await _pipe(stack)
        self._outputs = [out, err]

    async def greet(self) -> None:
        if not isinstance(hello := await self._next(), wire.Hello):
            code = await self._launcher_status()
            self._failed = code is not None
            ending = f"exit {code}" if code else "it must run the words after it, with its streams"
            advice = f" The nodes must see {sys.executable}." * (sys.executable in self.said())
            said = self.said() or "It said nothing."
            raise LaunchFailed(f"{self._name} started nothing ({ending}). {said}{advice}")
        self.node, self.job_id = one_line(hello.node, 80), one_line(hello.job, 40)

    async def begin(self, order: wire.Order, program: Program) -> None:
        self._local.stdin.write(wire.encode(order))
        answer = await self._next(SILENT_SECONDS)
        if isinstance(answer, wire.Refusal):
            path = os.pathsep.join((*program.tools, program.env.get("PATH", os.defpath)))
            name = program.argv[0]
            if answer.of_program and not find_program(name, {"PATH": path}, program.cwd):
                raise CannotStart(name, "it is not an executable file, and none is on PATH")
            raise LaunchFailed(f"On node {self.node}: {answer.why}")
        if not isinstance(answer, wire.Started):
            self.lost = True
            await self._launcher_status()
            raise self.loss()
        self._relays = [asyncio.create_task(each) for each in (self._receive(), self._send())]

    async def wait(self) -> int:
        await self._exited.wait()
        return self._exit.code if self._exit else 255

    async def stop(self) -> list[int]:
        self._stopping = self._stopping or asyncio.create_task(self._end())
        await asyncio.shield(self._stopping)
        return []

    def said(self, lines: int = 4) -> str:
        """The launcher's last words."""
        last = self._said.decode(errors="replace").strip().splitlines()[-lines:]
        return one_line(scrub(" ".join(last)), 600)

    def loss(self) -> NodeLost:
        message = (
            f"Node {self.node} was lost, or its job was ended. Its work is kept: retry resumes it."
        )
        return NodeLost(f"{message} {self.said()}".strip())

    async def _next(self, seconds: float | None = None) -> wire.Message | None:
        """None once the runner is gone or silent."""
        try:
            async with asyncio.timeout(seconds):
                while line := await self._local.stdout.readline():
                    if message := wire.decode(line):
                        return message
                    self._said += line[-SAID_BYTES:]
                    del self._said[:-SAID_BYTES]
        except TimeoutError:
            self._said += f"\nIt was silent for {duration(SILENT_SECONDS)}.".encode()
        except ValueError:
            self._said += b"\nThe launcher wrote a line without end."
        return None

    async def _send(self) -> None:
        while True:
            data = await self._input.read(wire.CHUNK_BYTES)
            if not self._local.stdin.is_closing():
                self._local.stdin.write(wire.encode(wire.Input(data)))
            if not data:
                return

    async def _receive(self) -> None:
        while (message := await self._next(SILENT_SECONDS)) and not isinstance(
            message, wire.Exited
        ):
            if isinstance(message, wire.Output) and not self._stopping:
                self._outputs[message.stream].write(message.data)
                with suppress(ConnectionError):
                    await self._outputs[message.stream].drain()
        self._exit = message if isinstance(message, wire.Exited) else None
        if not self._exit or (self._exit.code and not self._stopping):
            # The runner exits with 0, so any other status says that the launcher ended the job.
            self.lost = bool(await self._launcher_status()) or not self._exit
        self._exited.set()
        for output in self._outputs:
            output.close()

    async def _launcher_status(self) -> int | None:
        self._local.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(STOP_SECONDS):
                code = await self._local.wait()
                await asyncio.shield(self._hearing)
                return code
        return None

    async def _end(self) -> None:
        known_lost, status = self.lost, None
        for output in self._outputs:
            output.transport.abort()  # nobody reads any more
        if self.node and not known_lost:
            status = await self._launcher_status()
        if self._relays:
            await asyncio.wait(self._relays[:1], timeout=1)
            self.lost |= not self._exit
        await self._local.stop()
        for task in (*self._relays, self._hearing):
            task.cancel()
        self._exited.set()
        if self._exit:
            self.left += [f"{pid} on {self.node}" for pid in self._exit.survivors]
        if not self._job:
            unconfirmed = self._relays and not self._exit and not known_lost
            self.left += [f"whatever ran on {self.node}"] if unconfirmed else []
        elif status == 0:
            self._job.forget()  # srun gave the node back
        elif not await self._job.cancel(wait=not known_lost):
            if self._failed:
                self._job.forget()  # Slurm is out of reach, as it was for srun
            else:
                self.left.append(f"the Slurm job {self._job.name}")


async def _pipe(stack: AsyncExitStack) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    reading, writing = socket.socketpair()
    reader, unused = await asyncio.open_connection(sock=reading, limit=MAX_LINE_BYTES)
    stack.callback(unused.close)
    _, writer = await asyncio.open_connection(sock=writing)
    stack.callback(writer.close)
    return reader, writer
