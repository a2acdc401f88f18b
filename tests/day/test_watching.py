"""Progress, load, and what happened meanwhile."""

import asyncio
import os
import pty
import subprocess
import sys
from contextlib import closing

from quarterdeck.protocol import commands
from quarterdeck.protocol.queue_commands import WatchLoad
from quarterdeck.system.load import Meter
from tests.support.gate import Gate
from tests.support.world import QD


def working(user):
    return [worker.group for worker in user.app.workers if not worker.is_cancelled]


async def test_long_work_shows_its_step_and_a_return_shows_what_ended(world, screen, gate):
    world.run("Before\n$ touch a", land=True)
    hog = f'{sys.executable} -Sc \'held = b"x" * (60 << 20); open("{gate.path}").read()\''
    task = world.submit(f"Heavy\n$ touch b; (setsid {hog}; true)")
    gate.reached()
    with closing(world.client.stream(WatchLoad(task.id))) as readings:
        load = next(readings)["main"]
    assert 60 << 20 < load.memory_bytes < 120 << 20 and load.processes > 1
    assert world.qd_json("show", task.id, "--load")["packages"][0]["load"]["processes"] > 1

    check = Gate(world.root, "check")
    async with screen() as user:
        await user.sees("Load     cpu ", without="Since you left")
        assert "load" in working(user)
        user.press("o")
        await user.sees("[Log]")
        assert "load" not in working(user)
    gate.open()
    world.wait(task)
    world.run("Broken\n$ false")
    slow = f"sh -c 'test ! -e moved || {check.command}'"
    checked = world.run("Checked\n$ touch c", checks=(slow,))
    world.commit({"moved": ""})

    async with screen() as user:
        await user.sees("Since you left", "1 failed, 2 to land", "1 Queue", "5 Ledger", "l land")
        user.press("l")
        await user.sees(f"Landing task {checked.id}  ", "Now      Check: ")
        ours, theirs = pty.openpty()
        streams = {"stderr": theirs, "stdout": subprocess.PIPE, "env": world.env}
        with subprocess.Popen([QD, "wait", str(checked.id)], **streams) as waiting:
            shown = b""
            while b"Check: " not in shown:
                shown += await asyncio.to_thread(os.read, ours, 1000)
            check.open()
            assert b"landed" in waiting.stdout.read()
        assert os.read(ours, 10_000).endswith(b"\r\x1b[K")
        os.close(ours), os.close(theirs)
        await user.sees("1 failed, 1 to land, 1 landed", without="◆ Landing")
        user.press("~", "enter")
        await user.sees("2 Run  #3 ", without="Since you left")
    assert world.call(commands.GetTask(checked.id)).landed


def test_cpu_counts_children_that_have_ended():
    burn = "import time\nwhile time.process_time() < 0.1: pass"
    script = f"read go; {sys.executable} -Sc '{burn}'; echo done; read end"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(["sh", "-c", script], start_new_session=True, **pipes) as shell:
        meter, roots = Meter(), {shell.pid: "main"}
        meter.read(roots)
        shell.stdin.write(b"\n")
        shell.stdout.readline()
        assert meter.read(roots)["main"].cpu_percent > 0
        assert meter.read(roots)["main"].cpu_percent == 0
