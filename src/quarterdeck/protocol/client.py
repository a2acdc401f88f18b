"""The client for many commands and streams at once, on one connection."""

import asyncio
import os
import socket
from collections.abc import AsyncGenerator, Callable, Mapping
from contextlib import aclosing
from typing import Any, TypeVar

import msgspec

from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol import wire
from quarterdeck.protocol.blocking import HEARTBEAT, LOST, TRIES, BlockingClient, unanswered
from quarterdeck.protocol.commands import Call, Command, Ping, Role, Stream
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.remote import LINK_DOWN, RemoteHome, back_off, new_command_id
from quarterdeck.system.paths import Home

R = TypeVar("R")


class _Link(asyncio.Protocol):
    transport: asyncio.WriteTransport

    def __init__(self) -> None:
        self.waiting: dict[str, asyncio.Queue[wire.Reply | None]] = {}
        self._frames = wire.Frames()
        self._decode = msgspec.msgpack.Decoder(wire.Reply).decode
        self._silences = 0

    def data_received(self, data: bytes) -> None:
        self._silences = 0
        for body in self._frames.feed(data):
            reply = self._decode(body)
            if queue := self.waiting.get(reply.id):
                queue.put_nowait(reply)

    def connection_lost(self, exc: Exception | None) -> None:
        for queue in self.waiting.values():
            queue.put_nowait(None)

    def watch(self, seconds: float) -> None:
        """A link can hang with no error. One that ignores a heartbeat for so long is dropped."""
        self._silences += 1
        if self._silences > 3:
            self.transport.abort()
        elif not self.transport.is_closing():
            if self._silences == 2:
                self.write(HEARTBEAT)
            asyncio.get_running_loop().call_later(seconds / 3, self.watch, seconds)

    def write(self, data: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(data)


class Client:
    """Connects on first use. A call starts the daemon if need be; after that, a stream does not."""

    def __init__(
        self,
        home: Home,
        role: Role = Role.OPERATOR,
        env: Mapping[str, str] | None = None,
        start: bool = True,
    ) -> None:
        self.home, self._role, self._env = home, role, env
        self._start = start
        self.on_connected: Callable[[], None] = lambda: None
        if isinstance(home, RemoteHome):
            home.may_prompt = False  # the terminal is in use
        self._link: _Link | None = None
        self._connecting = asyncio.Lock()

    async def call(self, command: Call[R], command_id: str | None = None) -> R:
        """After a lost reply it asks again under the same id, so nothing happens twice."""
        command_id = command_id or new_command_id(self.home)
        for _ in range(TRIES):
            if reply := await self._ask(command_id, command):
                return wire.result(reply, command)
            if isinstance(self.home, RemoteHome):
                return wire.result(await self._ask_after(command_id, command), command)
        raise Unreachable("connection_lost", LOST)

    async def stream(self, command: Stream[R]) -> AsyncGenerator[R, None]:
        """Raises Unreachable when the connection goes. Closing the generator ends the stream."""
        replies = self._replies(os.urandom(8).hex(), command, start=self._link is None)
        async with aclosing(replies):
            async for reply in replies:
                if reply.kind == "done":
                    return
                yield wire.result(reply, command)
        raise Unreachable("connection_lost", LOST)

    def send(self, command: Call[None]) -> None:
        """Send at once and expect no reply. With no connection it is dropped, never held back."""
        if self._link:
            self._link.write(wire.ask("", command))

    def close(self) -> None:
        if self._link:
            self._link.transport.close()
        if isinstance(self.home, RemoteHome):
            self.home.hang_up()

    async def _ask(self, command_id: str, command: Call[Any]) -> wire.Reply | None:
        async with aclosing(self._replies(command_id, command, start=True)) as replies:
            return await anext(replies, None)

    async def _ask_after(self, command_id: str, command: Call[Any]) -> wire.Reply:
        """The command may have arrived before the link dropped. Only its host can tell."""
        pauses = back_off()
        while True:
            await asyncio.sleep(next(pauses))
            try:
                if reply := await self._ask(command_id, command):
                    return reply
            except Unreachable as error:
                if error.code not in (LINK_DOWN, "connection_lost"):
                    raise unanswered(error) from None

    async def _replies(
        self, command_id: str, command: Command[Any], start: bool
    ) -> AsyncGenerator[wire.Reply, None]:
        """Ends when the connection does."""
        question = wire.ask(command_id, command)
        link = await self._connected(start)
        queue = link.waiting[command_id] = asyncio.Queue()
        reply = None
        try:
            link.write(question)
            while reply := await queue.get():
                yield reply
                if reply.kind == "item":
                    link.write(wire.frame(wire.Ask(command_id, wire.NEXT)))
        finally:
            del link.waiting[command_id]
            if reply is None or reply.kind == "item":
                link.write(wire.frame(wire.Ask(command_id, wire.STOP)))

    async def _connected(self, start: bool) -> _Link:
        async with self._connecting:
            if self._link is None or self._link.transport.is_closing():
                sock = await asyncio.to_thread(self._dial, start and self._start)
                loop = asyncio.get_running_loop()
                transport, link = await loop.create_connection(_Link, sock=sock)
                link.transport = transport
                self._link = link
                if isinstance(self.home, RemoteHome):
                    link.watch(self.home.settings.timeout)
                self.on_connected()
            return self._link

    def _dial(self, start: bool) -> socket.socket:
        # The blocking client replaces an idle daemon of another version.
        BlockingClient(self.home, self._role, self._env, start).call(Ping())
        return connect(self.home, self._role, self._env, start)
