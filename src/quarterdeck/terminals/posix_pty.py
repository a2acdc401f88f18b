"""Pseudo-terminals on Linux and macOS: ptyprocess starts the program, the loop does the I/O."""

import asyncio
import os
import signal
import sys
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Self

import psutil
from ptyprocess import PtyProcess

from quarterdeck.model.errors import Refused
from quarterdeck.system import tree
from quarterdeck.system.process import GRACE_SECONDS, Program
from quarterdeck.terminals.pty import SLICE_BYTES

assert sys.platform != "win32"

TURN_SECONDS = 0.0003  # how long a flood is read before anything else is looked at
SLOW_SLICE_SECONDS = 0.001
# The kernel holds far less than this, so more can only come from something left running.
_SLICES_AFTER_EXIT = 64
_IUTF8 = 0x4000  # the same on Linux and macOS; termios names it only from Python 3.13


class PosixPty:
    def __init__(self, process: PtyProcess) -> None:
        self.pid: int = process.pid
        self._process = process
        self._identity = psutil.Process(self.pid)
        self._fd: int | None = process.fd
        self._loop = asyncio.get_running_loop()
        self._unwritten = bytearray()
        os.set_blocking(process.fd, False)
        os.set_inheritable(process.fd, False)

    @classmethod
    async def spawn(cls, path: str, program: Program, columns: int, rows: int) -> Self:
        name, *arguments = program.argv
        try:
            process = await asyncio.to_thread(
                PtyProcess.spawn,
                [path, *arguments],
                env=program.env,
                dimensions=(rows, columns),
                preexec_fn=partial(_prepare_child, program.cwd),
            )
        except Exception as error:  # ptyprocess raises again whatever the child met
            raise Refused("cannot_start", f"Cannot start {name}: {error}") from error
        return cls(process)

    def start(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        self._on_output = on_output
        status: asyncio.Future[int] = self._loop.create_future()
        threading.Thread(target=self._wait, args=(status,), daemon=True).start()
        self._ended = asyncio.create_task(self._end(status, on_exit))
        self._listen()

    @property
    def backlog(self) -> int:
        return len(self._unwritten)

    def job(self) -> str:
        with suppress(OSError, psutil.Error):
            if self._fd is not None and (group := os.tcgetpgrp(self._fd)) not in (0, self.pid):
                return str(psutil.Process(group).name())
        return ""

    def write(self, data: bytes) -> None:
        if self._fd is not None:
            waiting = bool(self._unwritten)
            self._unwritten += data
            if not waiting and not self._flush(self._fd):
                self._loop.add_writer(self._fd, self._flush, self._fd)

    def resize(self, columns: int, rows: int) -> None:
        if self._fd is not None:
            self._process.setwinsize(rows, columns)

    async def close(self) -> list[int]:
        if self._ended.done():
            return []
        # Found before the hang-up, which would orphan them.
        family = await asyncio.to_thread(tree.family, self._identity)
        self._hang_up()
        survivors = await tree.end(lambda: family | tree.family(self._identity), GRACE_SECONDS)
        if self.pid not in survivors:
            await asyncio.shield(self._ended)
        return survivors

    def _listen(self) -> None:
        if self._fd is not None:
            self._loop.add_reader(self._fd, self._on_readable, self._fd)

    def _on_readable(self, fd: int) -> None:
        started, until = time.thread_time(), time.monotonic() + TURN_SECONDS
        while (size := self._read()) and size > SLICE_BYTES // 2 and time.monotonic() < until:
            pass
        if size is None:
            self._loop.remove_reader(fd)
        elif (spent := time.thread_time() - started) > SLOW_SLICE_SECONDS:
            # Other work needs many turns of the loop; a costly slice in each would starve it.
            self._loop.remove_reader(fd)
            self._loop.call_later(spent, self._listen)

    def _read(self) -> int | None:
        """How much was passed on, or None once nothing holds the other end open."""
        try:
            data = b"" if self._fd is None else os.read(self._fd, SLICE_BYTES)
        except BlockingIOError:
            return 0
        except OSError:
            return None
        if data:
            self._on_output(data)
        return len(data) or None

    def _flush(self, fd: int) -> bool:
        """Whether all is written."""
        waiting = len(self._unwritten)
        try:
            del self._unwritten[: os.write(fd, self._unwritten[:SLICE_BYTES])]
        except BlockingIOError:
            pass
        except OSError:
            self._unwritten.clear()
        if waiting and not self._unwritten:
            self._loop.remove_writer(fd)
        return not self._unwritten

    def _wait(self, status: asyncio.Future[int]) -> None:
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(status.set_result, code)

    async def _end(self, status: asyncio.Future[int], on_exit: Callable[[int], None]) -> None:
        code = await asyncio.shield(status)
        for _ in range(_SLICES_AFTER_EXIT):
            if not self._read():
                break
            await asyncio.sleep(0)
        self._hang_up()
        on_exit(code)

    def _hang_up(self) -> None:
        if self._fd is not None:
            self._loop.remove_reader(self._fd)
            self._loop.remove_writer(self._fd)
            self._fd = None
            self._unwritten.clear()
            # PtyProcess.close would sleep, and wait for a child that we wait for ourselves.
            self._process.fileobj.close()
            self._process.closed = True


def _prepare_child(cwd: str) -> None:
    """Runs after the fork. ptyprocess reports a failure here, but not one of its own chdir."""
    os.chdir(cwd)
    for number in signal.Signals:
        if signal.getsignal(number) is signal.SIG_IGN:  # which would outlast the exec
            signal.signal(number, signal.SIG_DFL)
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8  # Backspace erases a whole character
    termios.tcsetattr(0, termios.TCSANOW, attributes)
