"""The faults. Each runs beside the operator, and returns whether it hit anything."""

import errno
import os
import shutil
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from quarterdeck.model.schedule import When
from quarterdeck.protocol import commands, wire
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.schedule_commands import AddSchedules, ListSchedules
from tests.faults.invariants import open_database
from tests.faults.rig import STEPS
from tests.faults.workload import CHECK
from tests.support.world import QD

FLOOR_MB = 16
FUSE_SECONDS = 3
PATIENCE_SECONDS = 60


def kill_daemon(run):
    """At a counted step, or else at a moment."""
    if run.dice.random() < 0.25:
        run.rig.kill(after=run.dice.uniform(0, 1))
    else:
        step = run.dice.choice(list(STEPS))
        run.rig.arm(step, run.dice.randint(1, 2 * STEPS[step]))
        run.rig.kill(after=FUSE_SECONDS)
    return True


def kill_agent(run):
    """Sometimes it is the sandbox around it that dies."""
    try:
        run.dice.choice(_soon(lambda: _agents(run))).kill()
    except psutil.NoSuchProcess:
        return False
    return True


def kill_client(run):
    world, dice = run.world, run.dice
    newest = str(_soon(lambda: max(run.operator.titles.copy(), default=0)))
    submit = ["run", f"Typed {dice.random()}", "--agent=stand-in", "--native", "--yes", "--wait"]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    env = world.env | {"PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    clients = [
        subprocess.Popen([QD, *arguments], cwd=world.project, env=env, **quiet)
        for arguments in ([*submit, f"--check={CHECK}"], ["log", newest, "-f"])
    ]
    for client in clients:
        _soon(lambda client=client: client.poll() is not None or _has_a_socket(client.pid))
        time.sleep(dice.uniform(0, 0.1))
        client.kill()
    return any([client.wait() < 0 for client in clients])  # noqa: C419 (both must be waited for)


def fill_disk(run):
    """To below the floor, and a moment later to the last byte, as a download would.

    In the long run, the daemon may then die with all that it could not save.
    """
    assert shutil.disk_usage(run.world.root).total < 1 << 27, "only the run's own disk is filled"
    _soon(lambda: _agents(run))
    with open(filler := run.world.root / "filler", "wb", buffering=0) as file:
        room = shutil.disk_usage(run.world.root).free - (FLOOR_MB << 19)
        os.posix_fallocate(file.fileno(), 0, room)
        file.seek(room)
        _soon(lambda: not _merging(run))
        until, full = time.monotonic() + run.dice.uniform(0.3, 4 if run.long else 0.6), False
        while not full or time.monotonic() < until:  # also whatever is freed meanwhile
            try:
                file.write(bytes(1 << 16))
            except OSError as error:
                assert error.errno == errno.ENOSPC
                full = True
                time.sleep(0.01)
    if run.long and run.dice.random() < 0.5:
        run.rig.kill()
    filler.unlink()
    return True


def lock_database(run):
    """Now and then for longer than SQLite's own five seconds of patience."""
    _soon(lambda: _agents(run))
    with closing(open_database(run.world)) as database:
        database.execute("BEGIN IMMEDIATE")
        time.sleep(6 if run.long and run.dice.random() < 0.2 else run.dice.uniform(0.1, 0.6))
    return True


def stall_client(run):
    """One reads no reply and one stops within a frame. Meanwhile a task must land."""
    world, landed = run.world, len(run.operator.landed)
    with ExitStack() as stack:
        deaf, mute = (
            stack.enter_context(connect(world.home, commands.Role.OPERATOR, world.env, start=False))
            for _ in range(2)
        )
        mute.sendall(wire.ask("half", commands.SetPaused(True))[:-1])
        deaf.sendall(wire.ask("all", commands.Subscribe()))
        deaf.setblocking(False)
        with suppress(BlockingIOError):
            deaf.send(b"".join(wire.ask(str(n), commands.GetCost()) for n in range(500)))
        _soon(lambda: len(run.operator.landed) > landed)
    return True


def delete_worktree(run):
    """Of an agent at work or, half the time, any that is there."""
    worktrees, at_work = Path(run.world.home.state, "worktrees"), run.dice.random() < 0.5

    def folders():
        if at_work:
            return [Path(agent.info["cwd"]) for agent in _agents(run)]
        return [path.parent for path in worktrees.glob("*/.git")]

    victim = run.dice.choice(_soon(lambda: [f for f in folders() if f.parent == worktrees]))
    run.operator.robbed.add(int(victim.name.partition("-")[0]))
    try:
        gone = victim.rename(run.world.root / f"deleted-{run.dice.random()}")
    except FileNotFoundError:
        return False
    shutil.rmtree(gone, ignore_errors=True)
    return True


def move_clock(run):
    """Past a schedule, back before it, and past it again: it must run once."""
    call, dice, clock = run.operator.client.call, run.dice, run.rig.clock
    plan = run.operator.plan(f"Scheduled {dice.random()}")
    [row] = call(AddSchedules((plan,), When("at", "+1h")))
    for hours in (dice.uniform(2, 9000), -dice.uniform(9000, 18000), 18000):
        clock.value += hours * 3600
        call(commands.SetPaused(False))  # wakes it, as its own alarm would within a minute
        runs = _soon(lambda: next(r.runs for r in call(ListSchedules()) if r.id == row.id))
        assert runs == 1, f"schedule {row.id} ran {runs} times"
        time.sleep(dice.uniform(0, 0.3))
    clock.value = dice.uniform(-9000, 9000) * 3600
    return True


OTHERS = (
    kill_agent,
    kill_client,
    fill_disk,
    lock_database,
    stall_client,
    delete_worktree,
    move_clock,
)


def _descendants(run, word):
    found = []
    for process in psutil.Process(run.rig.process.pid).children(recursive=True):
        with suppress(psutil.Error):
            process.info = {"cwd": process.cwd()}
            if word in process.cmdline():
                found.append(process)
    return found


def _agents(run):
    return _descendants(run, str(run.operator.witness / "agent.py"))


def _merging(run):
    return _descendants(run, "--ff-only")


def _has_a_socket(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid).net_connections("unix")


def _soon(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "the work has come to a stop"
        time.sleep(0.01)
    return found
