"""One client: its greeting, its role and its commands in flight."""

import asyncio
import os
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, Literal, cast

import msgspec
from msgspec import Raw

from quarterdeck.daemon.dispatch import Dispatcher
from quarterdeck.daemon.handlers.table import Caller
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.protocol import wire
from quarterdeck.protocol.commands import Role
from quarterdeck.system import scrub
from quarterdeck.system.listen import peer_pid

MAX_IN_FLIGHT = 1000

_decode_ask = msgspec.msgpack.Decoder(wire.Ask).decode


class Connection(asyncio.Protocol):
    def __init__(
        self, dispatcher: Dispatcher, everyone: set["Connection"], admit: Callable[[], bool]
    ) -> None:
        self._dispatcher, self._everyone, self._admit = dispatcher, everyone, admit
        self._frames = wire.Frames()
        self._version: str | None = None
        self._role = Role.WORKER
        self._env: dict[str, str] = {}
        self._in_flight: dict[str, asyncio.Task[None]] = {}
        self._wanted: dict[str, asyncio.Event] = {}  # set when a stream's reader wants more

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._everyone.add(self)
        if not self._admit():
            self._transport.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        self._everyone.discard(self)
        for job in self._in_flight.values():
            job.cancel()

    # A client that does not read its replies is not read from either.
    def pause_writing(self) -> None:
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def data_received(self, data: bytes) -> None:
        try:
            for body in self._frames.feed(data):
                if self._version is None:
                    self._greet(msgspec.msgpack.decode(body, type=wire.Hello))
                else:
                    self._take(_decode_ask(body))
        except (Refused, ValueError, RecursionError):  # not our protocol
            self._transport.abort()

    def fail_all(self, error: QuarterdeckError) -> None:
        for command_id, job in self._in_flight.items():
            job.cancel()
            self._send(wire.failure(command_id, error))

    def _greet(self, hello: wire.Hello) -> None:
        engine = self._dispatcher.services.engine
        self._version = hello.version
        self._env = {os.fsdecode(name): os.fsdecode(value) for name, value in hello.env.items()}
        scrub.learn(self._env)
        # An unsandboxed agent can reach the socket, but it cannot answer for itself.
        pid = peer_pid(self._transport.get_extra_info("socket"))
        if pid is not None and not engine.launcher.started(pid, self._env):
            self._role = hello.role
        if self._role is Role.OPERATOR:
            engine.timetable.lend(self._env)
        if self._role is not Role.WORKER:
            engine.intake.lend(self._env, only_delegated=self._role is Role.ORCHESTRATOR)

    def _take(self, ask: wire.Ask) -> None:
        if ask.name == wire.NEXT:
            if wanted := self._wanted.get(ask.id):
                wanted.set()
        elif ask.name == wire.STOP:
            if job := self._in_flight.get(ask.id):
                job.cancel()
        else:
            try:
                self._begin(ask)
            except Exception as error:
                self._send(wire.failure(ask.id, self._dispatcher.explain(error)))

    def _begin(self, ask: wire.Ask) -> None:
        assert self._version is not None
        if len(self._in_flight) >= MAX_IN_FLIGHT or ask.id in self._in_flight:
            raise Refused("too_many", f"At most {MAX_IN_FLIGHT} commands at once, each its own id.")
        outcome = self._dispatcher.begin(ask, Caller(self._role, self._env, ask.id), self._version)
        if isinstance(outcome, Awaitable | AsyncGenerator):
            job = self._in_flight[ask.id] = asyncio.create_task(self._finish(ask.id, outcome))
            job.add_done_callback(lambda _: self._in_flight.pop(ask.id))
        else:
            self._reply(ask.id, "done", outcome)

    async def _finish(
        self, command_id: str, outcome: Awaitable[Any] | AsyncGenerator[Any, None]
    ) -> None:
        try:
            if isinstance(outcome, Awaitable):
                self._reply(command_id, "done", await outcome)
            else:
                await self._stream(command_id, outcome)
        except Exception as error:
            self._send(wire.failure(command_id, self._dispatcher.explain(error)))

    async def _stream(self, command_id: str, items: AsyncGenerator[Any, None]) -> None:
        wanted = self._wanted[command_id] = asyncio.Event()
        try:
            async with aclosing(items):
                async for item in items:
                    wanted.clear()
                    self._reply(command_id, "item", item)
                    await wanted.wait()
            self._reply(command_id, "done", None)
        finally:
            del self._wanted[command_id]

    def _reply(self, command_id: str, kind: Literal["item", "done"], value: object) -> None:
        self._send(wire.Reply(command_id, kind, Raw(wire.encode(value))))

    def _send(self, reply: wire.Reply) -> None:
        if reply.id and not self._transport.is_closing():
            self._transport.write(wire.frame(reply))
