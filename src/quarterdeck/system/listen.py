"""Listening at a path that only the user can reach.

The path is a Unix socket. On Windows it is a file with two secrets and a loopback port: the
caller gives the first secret, and the listener answers with the second.
"""

import asyncio
import hmac
import os
import socket
import struct
import sys
from collections.abc import Callable
from typing import cast

import psutil

from quarterdeck.system.dial import PROOF_SECONDS, SECRET_BYTES
from quarterdeck.system.paths import LOOPBACK_VARIABLE, write_private

BACKLOG = 1024
BY_PORT = sys.platform == "win32" or bool(os.environ.get(LOOPBACK_VARIABLE))


async def listen(path: str, protocol: Callable[[], asyncio.Protocol]) -> asyncio.Server:
    loop = asyncio.get_running_loop()
    if sys.platform != "win32" and not BY_PORT:
        return await loop.create_unix_server(protocol, path, backlog=BACKLOG)
    wanted, proof = os.urandom(SECRET_BYTES), os.urandom(SECRET_BYTES)
    server = await loop.create_server(
        lambda: _Doorman(wanted, proof, protocol), "127.0.0.1", 0, backlog=BACKLOG
    )
    port: int = server.sockets[0].getsockname()[1]
    write_private(path, wanted + proof + port.to_bytes(2))
    return server


def peer_pid(link: socket.socket) -> int | None:
    """The process at the other end, if that can be told."""
    if link.family == socket.AF_INET:
        ends = link.getpeername(), link.getsockname()
        return next(
            (c.pid for c in psutil.net_connections("tcp4") if (c.laddr, c.raddr) == ends), None
        )
    if sys.platform == "linux":
        credentials = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        return int(struct.unpack("3i", credentials)[0])
    return link.getsockopt(0, 2)  # macOS: SOL_LOCAL, LOCAL_PEERPID


class _Doorman(asyncio.Protocol):
    """Hands a connection on once its caller has given the secret."""

    def __init__(self, wanted: bytes, proof: bytes, then: Callable[[], asyncio.Protocol]) -> None:
        self._wanted, self._proof, self._then = wanted, proof, then
        self._given = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._patience = asyncio.get_running_loop().call_later(PROOF_SECONDS, self._transport.abort)

    def data_received(self, data: bytes) -> None:
        self._given += data
        if len(self._given) < SECRET_BYTES:
            return
        self._patience.cancel()
        if not hmac.compare_digest(self._given, self._wanted):
            self._transport.abort()
            return
        self._transport.write(self._proof)
        self._transport.set_protocol(protocol := self._then())
        protocol.connection_made(self._transport)
