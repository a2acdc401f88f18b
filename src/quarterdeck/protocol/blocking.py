"""The client for one command at a time. It needs no asyncio, which is slow to import."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from typing import Any, TypeVar

import msgspec

from quarterdeck.model.errors import Refused, Unreachable
from quarterdeck.protocol import wire
from quarterdeck.protocol.commands import Call, Command, Role, Shutdown, Stream
from quarterdeck.protocol.connect import connect
from quarterdeck.system.paths import Home

R = TypeVar("R")

TRIES = 3
LOST = "The connection to the daemon was lost. Nothing that it had acknowledged is lost."


class BlockingClient:
    def __init__(
        self,
        home: Home,
        role: Role = Role.OPERATOR,
        env: Mapping[str, str] | None = None,
        start: bool = True,
    ) -> None:
        self.home, self._role, self._env, self._start = home, role, env, start

    def call(self, command: Call[R], command_id: str | None = None) -> R:
        """After a lost reply it asks again under the same id, so nothing happens twice."""
        command_id = command_id or os.urandom(16).hex()
        for _ in range(TRIES):
            for reply in self._replies(command_id, command):
                return wire.result(reply, command)
        raise Unreachable("connection_lost", LOST)

    def stream(self, command: Stream[R]) -> Iterator[R]:
        for reply in self._replies("stream", command):
            if reply.kind == "done":
                return
            yield wire.result(reply, command)
        raise Unreachable("connection_lost", LOST)

    def shut_down(self, only_if_idle: bool = False) -> None:
        """Returns once the daemon has gone."""
        command = Shutdown(only_if_idle)
        client = BlockingClient(self.home, self._role, self._env, start=False)
        for reply in client._replies("shutdown", command):
            wire.result(reply, command)

    def _replies(self, command_id: str, command: Command[Any]) -> Iterator[wire.Reply]:
        """Ends when the daemon closes the connection."""
        question, frames = wire.ask(command_id, command), wire.Frames()
        link = connect(self.home, self._role, self._env, self._start)
        with closing(link), suppress(ConnectionError):
            link.sendall(question)
            while data := link.recv(1 << 20):
                for body in frames.feed(data):
                    reply = msgspec.msgpack.decode(body, type=wire.Reply)
                    if reply.kind == "error" and wire.error_in(reply).code == "version_mismatch":
                        self._replace_daemon(wire.error_in(reply).message)
                        return
                    yield reply
                    if reply.kind == "item":
                        link.sendall(wire.frame(wire.Ask(command_id, wire.NEXT)))

    def _replace_daemon(self, mismatch: str) -> None:
        try:
            self.shut_down(only_if_idle=True)
        except Refused as busy:
            raise Unreachable("version_mismatch", f"{mismatch} {busy.message}") from None
