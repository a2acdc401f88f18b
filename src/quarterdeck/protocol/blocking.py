"""The client for one command at a time. It needs no asyncio, which is slow to import."""

import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

import msgspec

from quarterdeck.model.errors import Refused, Unreachable
from quarterdeck.protocol import wire
from quarterdeck.protocol.commands import Call, Command, Ping, Role, Shutdown, Stream
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.remote import LINK_DOWN, RemoteHome, back_off, new_command_id
from quarterdeck.system.paths import Home

R = TypeVar("R")

TRIES = 3
RECONNECT_SECONDS = 60
LOST = "The connection to the daemon was lost. Nothing that it had acknowledged is lost."
HEARTBEAT = wire.ask("heartbeat", Ping())


def unanswered(error: Unreachable) -> Unreachable:
    doubt = "The link dropped before the reply, so look whether the command took effect."
    return Unreachable("connection_lost", f"{doubt} {error.message}")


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
        command_id = command_id or new_command_id(self.home)
        for tried in range(TRIES):
            for reply in self._replies(command_id, command):
                return wire.result(reply, command)
            if not tried and isinstance(self.home, RemoteHome) and self.home.may_prompt:
                return wire.result(self._ask_after(command_id, command), command)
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
        answers = [wire.result(each, command) for each in client._replies("shutdown", command)]
        if not answers and isinstance(self.home, RemoteHome):
            raise unanswered(Unreachable(LINK_DOWN, "qd daemon status tells."))

    def _ask_after(self, command_id: str, command: Call[Any]) -> wire.Reply:
        """Keeps trying a host whose link dropped while the command was on its way."""
        pauses, dropped = back_off(), time.monotonic()
        while True:
            time.sleep(next(pauses))
            try:
                for reply in self._replies(command_id, command):
                    return reply
                dropped = time.monotonic()
            except Unreachable as error:
                if error.code != LINK_DOWN or time.monotonic() - dropped > RECONNECT_SECONDS:
                    raise unanswered(error) from None

    def _replies(self, command_id: str, command: Command[Any]) -> Iterator[wire.Reply]:
        """Ends when the daemon closes the connection."""
        question = wire.ask(command_id, command)
        with ExitStack() as cleanup, suppress(ConnectionError, TimeoutError):
            link = connect(self.home, self._role, self._env, self._start)
            cleanup.callback(link.close)
            _send(link, question)
            for reply, quiet in _listen(link, command_id):
                if reply.kind == "error" and wire.error_in(reply).code == "version_mismatch":
                    self._replace_daemon(wire.error_in(reply).message)
                    return
                reusable = quiet and reply.kind != "item" and not isinstance(command, Shutdown)
                if reusable and isinstance(self.home, RemoteHome):
                    cleanup.pop_all()
                    self.home.spare[self._role] = link
                    yield reply
                    return
                yield reply
                if reply.kind == "item":
                    link.sendall(wire.frame(wire.Ask(command_id, wire.NEXT)))

    def _replace_daemon(self, mismatch: str) -> None:
        try:
            self.shut_down(only_if_idle=True)
        except Refused as busy:
            raise Unreachable("version_mismatch", f"{mismatch} {busy.message}") from None


def _send(link: socket.socket, data: bytes) -> None:
    """Unlike `sendall`, a timeout counts from the last progress, so a slow link is no dead one."""
    rest = memoryview(data)
    while rest:
        rest = rest[link.send(rest) :]


def _listen(link: socket.socket, command_id: str) -> Iterator[tuple[wire.Reply, bool]]:
    """Each reply, and whether no heartbeat is under way. Only a remote link has a timeout."""
    frames, doubted, beats = wire.Frames(), False, 0
    while True:
        try:
            data = link.recv(1 << 20)
        except TimeoutError:
            if doubted:
                return
            doubted, beats = True, beats + 1
            link.sendall(HEARTBEAT)
            continue
        if not data:
            return
        doubted = False
        for body in frames.feed(data):
            reply = msgspec.msgpack.decode(body, type=wire.Reply)
            if reply.id == command_id:
                yield reply, not beats
            else:
                beats -= 1
