"""Pseudo-consoles on Windows, through pywinpty. Type-checked, and never yet run."""

import asyncio
import codecs
import queue
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import psutil
from winpty import PTY, WinptyError

from quarterdeck.model.errors import Refused
from quarterdeck.system import tree
from quarterdeck.system.process import GRACE_SECONDS, Program
from quarterdeck.terminals.pty import SLICE_BYTES

_LAST_OUTPUT_SECONDS = 0.5  # a pseudo-console stays open after its program has ended


class WindowsPty:
    """pywinpty's calls block, so reading, writing and waiting each have a thread."""

    def __init__(self, console: PTY, pid: int) -> None:
        self.pid = pid
        self.backlog = 0
        self._console = console
        self._identity = psutil.Process(pid)
        self._loop = asyncio.get_running_loop()
        self._unwritten: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._ended = asyncio.Event()

    @classmethod
    async def spawn(cls, path: str, program: Program, columns: int, rows: int) -> Self:
        line = " " + subprocess.list2cmdline(program.argv[1:]) if program.argv[1:] else None
        env = "".join(f"{name}={value}\0" for name, value in program.env.items())
        try:
            console = PTY(columns, rows)
            await asyncio.to_thread(console.spawn, path, cmdline=line, cwd=program.cwd, env=env)
            return cls(console, console.pid or -1)
        except (WinptyError, psutil.Error, ValueError) as error:
            raise Refused("cannot_start", f"Cannot start {program.argv[0]}: {error}") from error

    def start(self, on_output: Callable[[bytes], None], on_exit: Callable[[int], None]) -> None:
        self._on_output, self._on_exit = on_output, on_exit
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        for work in (self._write, self._wait):
            threading.Thread(target=work, daemon=True).start()

    def job(self) -> str:
        return ""

    def write(self, data: bytes) -> None:
        self.backlog += len(data)
        self._unwritten.put(data)

    def resize(self, columns: int, rows: int) -> None:
        with suppress(WinptyError):
            self._console.set_size(columns, rows)

    async def close(self) -> list[int]:
        if self._ended.is_set():
            return []
        survivors = await tree.end(lambda: tree.family(self._identity), GRACE_SECONDS)
        if self.pid not in survivors:
            await self._ended.wait()
        return survivors

    def _read(self) -> None:
        with suppress(WinptyError, RuntimeError):  # the console or the loop has closed
            while not self._ended.is_set():
                data = self._console.read(blocking=True).encode(errors="replace")
                if not data and self._console.iseof():
                    break
                # Waiting for the loop holds a flood back.
                asyncio.run_coroutine_threadsafe(self._pass_on(data), self._loop).result()

    async def _pass_on(self, data: bytes) -> None:
        for start in range(0, len(data), SLICE_BYTES):
            self._on_output(data[start : start + SLICE_BYTES])
            await asyncio.sleep(0)

    def _write(self) -> None:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        with suppress(WinptyError, RuntimeError):
            while (data := self._unwritten.get()) is not None:
                self._console.write(decode(data))
                self._loop.call_soon_threadsafe(self._written, len(data))

    def _written(self, size: int) -> None:
        self.backlog -= size

    def _wait(self) -> None:
        self._identity.wait()
        self._reader.join(_LAST_OUTPUT_SECONDS)
        self._unwritten.put(None)
        code = self._console.get_exitstatus()
        with suppress(WinptyError):
            self._console.cancel_io()
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._end, 1 if code is None else code)

    def _end(self, code: int) -> None:
        self._ended.set()
        self._on_exit(code)
