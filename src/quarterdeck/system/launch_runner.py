"""What a launcher starts on a node. It confines one program there, and relays its streams.

The end of its input means that the daemon wants the program stopped, or is gone.
"""

import asyncio
import os
import socket
import sys
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

from quarterdeck.system import launch_wire as wire
from quarterdeck.system import slurm
from quarterdeck.system.native import when_told_to_stop
from quarterdeck.system.process import CannotStart, Child, Launcher, Program
from quarterdeck.system.sandbox import existing
from quarterdeck.system.sandbox_secrets import secret_places

# A launcher that ends a job signals all of its processes, and ours need not be the first.
SIGNAL_SECONDS = 0.2
# What the launcher has allotted to the job.
_ALLOTTED = (
    *("SLURM_JOB_ID", "SLURMD_NODENAME", "SLURM_CPUS_PER_TASK", "SLURM_MEM_PER_NODE"),
    *("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"),
)

_Inbox = asyncio.Queue[wire.Message | None]


def _say(message: wire.Message) -> None:
    sys.stdout.buffer.write(wire.encode(message))
    sys.stdout.buffer.flush()


def _listen(loop: asyncio.AbstractEventLoop, inbox: _Inbox) -> None:
    """In a thread: input and output may be one socket, which must stay blocking."""
    try:
        for line in open(0, "rb", closefd=False):  # noqa: SIM115
            if message := wire.decode(line):
                loop.call_soon_threadsafe(inbox.put_nowait, message)
    finally:
        if not loop.is_closed():
            loop.call_soon_threadsafe(inbox.put_nowait, None)


def _program(order: wire.Order) -> Program:
    env = {name: value for name, value in order.env.items() if not name.startswith("SLURM")}
    env |= {name: os.environ[name] for name in _ALLOTTED if name in os.environ}
    if policy := order.policy:
        # The daemon listed what exists on its machine. This one has sockets of its own.
        here = [*secret_places({**os.environ, **env}, ()), *slurm.ways_out(os.environ)]
        granted = existing(policy.read_only)
        hidden = (place for place in existing(here) if place not in granted)
        policy = replace(policy, hidden=(*policy.hidden, *hidden))
    return Program(order.argv, order.cwd, env, policy, tools=order.tools)


async def _why_not(order: wire.Order, launcher: Launcher, scratch: str) -> str | None:
    for path in order.shared:
        if not os.path.exists(path):
            return f"{path} is not there. It must be on a file system that the nodes share."
    temp = tempfile.mkdtemp(dir=scratch)
    if order.probe and (problem := await launcher.sandbox_problem(order.env, temp)):
        return f"no sandbox works there ({problem}). Install bubblewrap on the nodes."
    return None


async def _attend(child: Child, inbox: _Inbox) -> None:
    async def take_input() -> None:
        while isinstance(message := await inbox.get(), wire.Input):
            if not message.data:
                child.stdin.close()
            elif not child.stdin.is_closing():
                child.stdin.write(message.data)
        await child.stop()

    async def relay(number: int, stream: asyncio.StreamReader | None) -> None:
        while stream and (data := await stream.read(wire.CHUNK_BYTES)):
            _say(wire.Output(number, data))

    async def beat() -> None:
        while True:
            await asyncio.sleep(wire.BEAT_SECONDS)
            _say(wire.Beat())

    async with asyncio.TaskGroup() as group:
        relays = [
            group.create_task(relay(*each)) for each in enumerate((child.stdout, child.stderr))
        ]
        others = [group.create_task(take_input()), group.create_task(beat())]
        code = await child.wait()
        if not (survivors := await child.stop()):  # or they may hold the streams open
            await asyncio.wait(relays)
        if code:
            await asyncio.sleep(SIGNAL_SECONDS)
        _say(wire.Exited(code, survivors))
        for task in (*relays, *others):
            task.cancel()


async def _run() -> None:
    loop, inbox, task = asyncio.get_running_loop(), _Inbox(), asyncio.current_task()
    assert task
    when_told_to_stop(task.cancel)
    threading.Thread(target=_listen, args=(loop, inbox), daemon=True).start()
    node = os.environ.get("SLURMD_NODENAME") or socket.gethostname()
    _say(wire.Hello(node, os.environ.get("SLURM_JOB_ID", "")))
    if not isinstance(order := await inbox.get(), wire.Order):
        return None
    with tempfile.TemporaryDirectory(prefix="qd-node-") as scratch:
        launcher = Launcher(Path(tempfile.mkdtemp(dir=scratch)), order.identity)
        if why := await _why_not(order, launcher, scratch):
            return _say(wire.Refusal(why))
        try:
            async with launcher.start(_program(order), order.merge_stderr) as child:
                _say(wire.Started())
                await _attend(child, inbox)
        except CannotStart as error:
            _say(wire.Refusal(error.message, of_program=True))


if __name__ == "__main__":
    try:
        asyncio.run(_run())
    except* (asyncio.CancelledError, BrokenPipeError):
        os._exit(1)  # the program is stopped, and nobody is to take that for its own result
