"""A socket for one peer. Whoever connects to it is that peer, for as long as it is open."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

from quarterdeck.agents.tool_server import ToolServer
from quarterdeck.engine.board import mcp
from quarterdeck.engine.board.seat import Seat
from quarterdeck.engine.board.tools import TOOLS
from quarterdeck.system.listen import BY_PORT, listen

MAX_LINE = 1 << 20
MAX_CONNECTIONS = 32  # sub-agents start servers of their own
RELAY = os.path.realpath(Path(__file__).with_name("relay.py"))
PYTHON = os.path.realpath(sys.executable)
RELAY_NEEDS = (RELAY, PYTHON, sys.base_prefix)  # readable, wherever Quarterdeck is installed


class Endpoint:
    def __init__(self, seat: Seat) -> None:
        self.seat, self.address = seat, seat.boards.new_address()
        python = (sys.executable, "-I") if BY_PORT else (PYTHON, "-IS")
        argv = (*python, RELAY, self.address)
        self.server = ToolServer(mcp.NAME, argv, tuple(TOOLS))
        self._listener: asyncio.Server | None = None
        self._links: set[asyncio.StreamWriter] = set()

    async def open(self) -> None:
        self._listener = await listen(
            self.address,
            lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(MAX_LINE), self._serve),
        )
        self.seat.board.join(self.seat.peer)

    def close(self) -> None:
        if self._listener:
            self._listener.close()
            self.seat.board.leave(self.seat.peer)
        self._listener = None
        for link in self._links:
            link.transport.abort()
        Path(self.address).unlink(missing_ok=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._links.add(writer)
        try:
            if self._listener and len(self._links) <= MAX_CONNECTIONS:
                with suppress(ConnectionError):
                    await self._converse(reader, writer)
        finally:
            self._links.discard(writer)
            writer.close()

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            try:
                line = await reader.readline()
            except ValueError:
                writer.write(mcp.refusal(mcp.INVALID_REQUEST, "A message takes 1 MB at most."))
                return
            if not line:
                return
            writer.write(await mcp.answer(self.seat, line))
            await writer.drain()
            if not self.seat.peer.task:  # in a terminal, where we see no turns
                self.seat.acknowledge()
            await asyncio.sleep(0)  # a flood of requests leaves room for the daemon's other work
