"""A program on a pseudo-terminal. No method blocks the event loop."""

import sys
from collections.abc import Callable
from typing import Protocol

from quarterdeck.model.errors import Refused
from quarterdeck.system.environment import find_program
from quarterdeck.system.process import Program

SLICE_BYTES = 4096  # larger slices of a flood delay the echo in other terminals


class Pty(Protocol):
    pid: int

    def start(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        """Output comes in small slices. The exit status, negative for a signal, comes after it."""

    @property
    def backlog(self) -> int:
        """How many written bytes are waiting for the program to make room."""

    def job(self) -> str:
        """The name of what has the foreground; empty if that is the program itself, or unknown."""

    def write(self, data: bytes) -> None: ...

    def resize(self, columns: int, rows: int) -> None: ...

    async def close(self) -> list[int]:
        """Hang up, and end the program and its offspring. Returns the pids that survived."""


async def spawn(program: Program, columns: int, rows: int) -> Pty:
    if not (path := find_program(name := program.argv[0], program.env, program.cwd)):
        raise Refused("cannot_start", f"Cannot start {name}: there is no such program.")
    if sys.platform == "win32":
        from quarterdeck.terminals.windows_pty import WindowsPty as Native
    else:
        from quarterdeck.terminals.posix_pty import PosixPty as Native
    return await Native.spawn(path, program, columns, rows)
