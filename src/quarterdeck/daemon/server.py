"""The daemon's life: recover, listen, and stop in good order."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from quarterdeck.daemon.connection import Connection
from quarterdeck.daemon.dispatch import Dispatcher
from quarterdeck.daemon.election import Seat
from quarterdeck.daemon.services import Services
from quarterdeck.engine.engine import Engine
from quarterdeck.model.errors import Unreachable
from quarterdeck.system import quick
from quarterdeck.system.listen import listen
from quarterdeck.system.native import when_told_to_stop
from quarterdeck.system.paths import Home, secure_runtime_folder


class Server:
    def __init__(self, services: Services, seat: Seat) -> None:
        self._services, self._seat = services, seat
        self._dispatcher = Dispatcher(services)
        self._connections: set[Connection] = set()
        self._listener: asyncio.Server | None = None
        self._rebinding: asyncio.Task[None] | None = None

    async def listen(self) -> None:
        path = self._services.home.socket
        secure_runtime_folder()
        self._stop_listening()
        self._listener = await listen(
            path, lambda: Connection(self._dispatcher, self._connections, self._admit)
        )

    def answer_bell(self) -> None:
        if not os.path.exists(self._services.home.socket) and not self._services.stopping.is_set():
            self._rebinding = asyncio.create_task(self.listen())

    async def close(self) -> None:
        self._stop_listening()
        await self._services.close()
        # Told so, a waiting client does not start the daemon again.
        for connection in self._connections:
            connection.fail_all(Unreachable("daemon_stopped", "The daemon was stopped."))

    def _admit(self) -> bool:
        if self._seat.still_ours():
            return True
        self._stop_listening()
        self._services.stopping.set()
        return False

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.close()
        if self._listener or self._seat.still_ours():
            with suppress(FileNotFoundError):
                os.unlink(self._services.home.socket)
        self._listener = None


async def serve(home: Home, seat: Seat, on_ready: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    _watch_children_without_threads(loop)
    services = Services(home, await Engine.start(home))
    server = Server(services, seat)
    try:
        await server.listen()
        seat.when_rung(server.answer_bell)
        when_told_to_stop(services.stopping.set)
        on_ready()
        await services.stopping.wait()
    finally:
        await server.close()


def _watch_children_without_threads(loop: asyncio.AbstractEventLoop) -> None:
    """Later Pythons do this by themselves."""
    if sys.version_info < (3, 12) and sys.platform == "linux" and quick.available():
        watcher = asyncio.PidfdChildWatcher()
        watcher.attach_loop(loop)
        asyncio.set_child_watcher(watcher)
