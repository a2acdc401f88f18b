"""From a command's name to its result: roles first, and nothing done twice."""

import asyncio
import errno
import importlib
import logging
import pkgutil
from collections.abc import Awaitable
from typing import Any

import msgspec

from quarterdeck import __version__
from quarterdeck.daemon import handlers
from quarterdeck.daemon.handlers.table import HANDLERS, Caller, Handler
from quarterdeck.daemon.services import Services
from quarterdeck.model.errors import QuarterdeckError, Refused, Unreachable
from quarterdeck.protocol.commands import OPERATOR, Call, Cancel, Command, GetStatus, Shutdown
from quarterdeck.protocol.wire import FROM_AFAR, Ask

# All at start: an upgrade replaces the files beneath a running daemon.
for _module in pkgutil.iter_modules(handlers.__path__):
    importlib.import_module(f"{handlers.__name__}.{_module.name}")

_ACROSS_VERSIONS = {GetStatus.__name__, Shutdown.__name__}
REMEMBERED = 512
STUCK_SECONDS = 2


class Dispatcher:
    def __init__(self, services: Services) -> None:
        self.services = services
        self._under_way: dict[str, asyncio.Task[Any]] = {}
        self._remembered: dict[str, asyncio.Task[Any]] = {}

    def begin(self, ask: Ask, caller: Caller, version: str) -> Any:
        """What the handler returns: a value, something to await, or a stream."""
        if version != __version__ and ask.name not in _ACROSS_VERSIONS:
            message = f"The daemon is version {__version__} and this command is {version}."
            raise Refused("version_mismatch", message)
        if ask.name not in HANDLERS:
            raise Refused("unknown_command", f"There is no command {ask.name[:80]!r}.")
        kind, handler = HANDLERS[ask.name]
        if caller.role not in kind.roles:
            raise Refused("forbidden", f"The role `{caller.role}` may not use {ask.name}.")
        try:
            command = msgspec.msgpack.decode(ask.body, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise Refused("bad_command", f"Bad {ask.name}: {error}.") from None
        if not kind.once:
            if ask.id.startswith(FROM_AFAR) and kind.roles == OPERATOR and issubclass(kind, Call):
                return self._remember(handler, caller, command)
            return handler(self.services, caller, command)
        if self.services.stopping.is_set():
            raise Unreachable("daemon_stopped", "The daemon is stopping.")
        if not ask.id:
            raise Refused("bad_command", f"{ask.name} needs a command id.")
        return self._once(handler, caller, command)

    def explain(self, error: Exception) -> QuarterdeckError:
        if isinstance(error, QuarterdeckError):
            return error
        if damage := self.services.engine.state.database.note(error):
            return damage
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return QuarterdeckError("cannot_save", f"{error.strerror}. Make room, and try again.")
        logging.getLogger(__name__).error("A command failed", exc_info=error)
        message = f"The daemon could not do that ({error!r}). See {self.services.home.daemon_log}."
        return QuarterdeckError("internal_error", message)

    def _remember(self, handler: Handler, caller: Caller, command: Command[Any]) -> Awaitable[Any]:
        """For effects with no receipt in the database, such as opening a terminal."""

        async def run() -> Any:
            outcome = handler(self.services, caller, command)
            return await outcome if isinstance(outcome, Awaitable) else outcome

        if caller.command_id not in self._remembered:
            if len(self._remembered) >= REMEMBERED:
                del self._remembered[next(iter(self._remembered))]
            self._remembered[caller.command_id] = asyncio.create_task(run())
        return asyncio.shield(self._remembered[caller.command_id])

    def _once(self, handler: Handler, caller: Caller, command: Command[Any]) -> Awaitable[Any]:
        """It runs to its end even if the client goes; one that asks again joins it."""
        key = caller.command_id
        if key not in self._under_way:
            job = self._under_way[key] = asyncio.create_task(self._run(handler, caller, command))
            job.add_done_callback(lambda _: self._under_way.pop(key))
        then = "The daemon holds the command until that is mended, so do not repeat it."
        database = self.services.engine.state.database
        return database.unless_stuck(asyncio.shield(self._under_way[key]), STUCK_SECONDS, then)

    async def _run(self, handler: Handler, caller: Caller, command: Command[Any]) -> Any:
        database = self.services.engine.state.database
        if (
            earlier := await database.receipt(caller.command_id, command.result_type())
        ) is not None:
            return earlier
        if not isinstance(command, Cancel) and (trouble := await database.held_up()):
            message = f"Nothing can be saved: {trouble}. Work goes on once that is mended."
            raise Refused("cannot_save", message)
        work = handler(self.services, caller, command)
        assert isinstance(work, Awaitable)
        return await work
