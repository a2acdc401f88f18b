"""A program on a pseudo-terminal. No method blocks the event loop."""

import sys
from collections.abc import Callable
from typing import Protocol

from quarterdeck.model.errors import Refused
from quarterdeck.system.process import Program


class Pty(Protocol):
    pid: int

    def start(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        """Output comes in small slices. The exit status, negative for a signal, comes after it."""

    @property
    def backlog(self) -> int:
        """How many written bytes are waiting for the program to make room."""

    def write(self, data: bytes) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...

    async def close(self) -> list[int]:
        """Hang up, and end the program and its offspring. Returns the pids that survived."""


async def spawn(program: Program, columns: int, rows: int) -> Pty:
    if sys.platform == "win32":
        raise Refused("no_terminals", "Terminals are not available on Windows.")
    from quarterdeck.terminals.posix_pty import PosixPty

    return await PosixPty.spawn(program, columns, rows)
