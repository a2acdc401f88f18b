"""Running one of our own short commands without the cost of asyncio's pipes.

A task takes a dozen git commands, so this sets how fast the queue drains. Linux only.
"""

import asyncio
import os
import subprocess
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache


@cache
def available() -> bool:
    if sys.platform != "linux":
        return False
    try:
        os.close(os.pidfd_open(os.getpid()))
        os.close(os.memfd_create("qd"))
    except (OSError, AttributeError):  # an old kernel, or a Python built for one, as conda's is
        return False
    return True


async def run(
    argv: Sequence[str],
    cwd: str,
    env: Mapping[str, str],
    stdin: bytes,
    stop: Callable[[int], Awaitable[object]],
) -> tuple[int, bytes, bytes]:
    """The exit status and both outputs. If it is cancelled, `stop` is given the pid."""
    if sys.platform != "linux":
        raise NotImplementedError
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        files = [stack.enter_context(open(os.memfd_create("qd"), "r+b", 0)) for _ in range(3)]
        os.pwrite(files[0].fileno(), stdin, 0)
        process = subprocess.Popen(
            argv,
            stdin=files[0],
            stdout=files[1],
            stderr=files[2],
            cwd=cwd,
            env=env,
            start_new_session=True,
        )
        stack.callback(process.poll)
        stack.callback(os.close, handle := os.pidfd_open(process.pid))
        exited = asyncio.Event()
        loop.add_reader(handle, exited.set)
        try:
            await exited.wait()
        finally:
            loop.remove_reader(handle)
            if not exited.is_set():
                await stop(process.pid)
        for file in files[1:]:
            file.seek(0)
        return process.wait(), files[1].readall(), files[2].readall()
