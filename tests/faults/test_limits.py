"""Input far past each limit, for a daemon that has neither the memory nor the time to read it."""

import os
import resource
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from quarterdeck.checks.acceptance import ACCEPTANCE_FILE
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part, Request
from quarterdeck.protocol import commands, wire
from quarterdeck.protocol.board_commands import AddItem
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.message_commands import Send
from quarterdeck.protocol.route_commands import ReplayOutcomes
from quarterdeck.protocol.schedule_commands import PlanFile, SubmitAll
from quarterdeck.protocol.terminal_commands import OpenTerminal, SendBytes
from tests.support.world import QD

MEMORY, CPU_SECONDS, HUGE = 400 << 20, 20, 64 << 30
LONG = "x" * 5_000_000


def cap(pid=0):
    resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def test_each_is_refused_by_name_and_the_daemon_goes_on(world):
    task, project = world.run("$ touch a").id, str(world.project)
    cap(pid := world.call(commands.GetStatus()).pid)
    call, plan, request = world.call, world.plan, Request("", project, native=True)
    terminal = call(OpenTerminal(project, ("sleep", "600"))).id
    names = [f"n{number}" for number in range(20_000)]
    (many := world.root / "many.txt").write_text("\n".join(names))
    for name in names[:11]:
        (world.project / name).touch()

    def huge(name, ask):
        """A file with no blocks, which reads as 64 GiB of zeros."""
        (file := world.project / name).parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        os.truncate(file, HUGE)
        try:
            ask(str(file))
        finally:
            file.unlink()

    for limit, ask in (
        ("1,000,000", lambda: plan(LONG)),
        ("1,000,000", lambda: call(commands.Rework(task, LONG))),
        ("100,000", lambda: call(Send(task, LONG))),
        ("50,000", lambda: plan("1. a\n" * 100_000, team=True)),
        ("32,000", lambda: call(AddItem(project, LONG))),
        ("200", lambda: plan("Go", parts=tuple(Part(name, "Go") for name in names))),
        ("200", lambda: call(PlanFile(str(many), request))),
        ("200", lambda: call(SubmitAll((plan("Go"),) * 2000))),
        ("100", lambda: plan("Go", checks=tuple(names))),
        ("10 files", lambda: plan(" ".join(f"@{name}" for name in names[:11]))),
        ("1000", lambda: call(OpenTerminal(project, ("true",), 10**6, 10**6))),
        ("8 MiB", lambda: call(SendBytes(terminal, bytes(20 << 20)))),
        ("256 kB", lambda: huge("big.txt", lambda file: plan("Read @big.txt"))),
        ("4 MiB", lambda: huge("quarterdeck.toml", lambda file: plan("Go"))),
        ("4 MiB", lambda: huge("team.toml", lambda file: plan("Go", packages_file=file))),
        ("4 MiB", lambda: plan("Go", packages_file="/dev/zero")),
        ("4 MiB", lambda: huge("tasks.txt", lambda file: call(PlanFile(file, request)))),
        ("64 KiB", lambda: huge(ACCEPTANCE_FILE, lambda file: plan("Go"))),
        ("32 M", lambda: huge("runs.csv", lambda file: call(ReplayOutcomes(file)))),
    ):
        with pytest.raises(Refused, match=limit) as refusal:
            ask()
        assert len(refusal.value.message) < 500

    huge("big.bin", lambda file: _fails_with("2 GiB", world.run("$ true", in_place=True)))
    with closing(connect(world.home, commands.Role.OPERATOR, world.env)) as link:
        link.sendall((wire.MAX_FRAME_BYTES + 1).to_bytes(4))
        assert link.recv(1) == b""
    flood = f"head -c {MEMORY + (50 << 20)} /dev/zero"
    assert world.run("$ touch b", checks=(f"sh -c '! test -f b || {flood}'",)).checked
    assert psutil.Process(pid).is_running() and not Path(world.home.daemon_log).read_text()

    with open("/dev/zero") as endless:
        options = {"env": world.env, "cwd": project, "capture_output": True, "preexec_fn": cap}
        done = subprocess.run([QD, "run", "-"], stdin=endless, **options)
    assert done.returncode == 2 and b"too long" in done.stderr


def _fails_with(words, task):
    assert task.status == "failed" and words in task.message
