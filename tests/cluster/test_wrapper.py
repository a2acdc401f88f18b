"""Any command as the launcher, and the setting itself."""

import json
from types import SimpleNamespace

import pytest

from quarterdeck.config.settings import Settings
from quarterdeck.engine import scheduler
from quarterdeck.model.errors import Refused
from quarterdeck.model.status import Reason, Status
from quarterdeck.model.task import Package, Task
from quarterdeck.protocol import commands
from quarterdeck.system import launch_wire as wire


def through(world, *command, settings=""):
    world.configure(f'{settings}\n[launcher]\nkind = "command"\ncommand = {json.dumps(command)}')


def test_agent_set_up_and_checks_go_through_it_as_planned(sandboxed):
    world, calls = sandboxed, sandboxed.root / "calls"
    # As ssh does, it prints a banner, drops the variables and starts elsewhere.
    through(world, "sh", "-c", f'echo Welcome; echo >> {calls}; cd /; exec env -i "$@"', "sh")
    world.commit({"quarterdeck.toml": 'setup = ["true"]\n'})
    world.env["SHOP_BASE_URL"] = "http://localhost:8080"
    shown = world.qd("plan", "x").stdout
    assert "Runs on" in shown and "No board" in shown and "SHOP_BASE_URL is a loopback" in shown
    assert "a node, through" in world.qd("boundaries").stdout

    world.call(commands.SetPaused(True))
    brief = f"{'filler' * 100_000}\n$ seq 50000 > a; cat a; test $SHOP_BASE_URL"
    task = world.submit(brief, checks=("test -s a",))
    world.configure()
    world.call(commands.SetPaused(False))
    task = world.wait(task)
    assert task.status is Status.SUCCEEDED, task.message
    assert task.checks[0].comparison == "fixed by this change"
    assert calls.read_text() == "\n" * 4


def test_a_check_fails_and_runs_out_of_time_there_too(world):
    through(world, "nice")
    task = world.run("$ touch a", checks=("sh -c 'test ! -e a || exit 3'",), rounds=0)
    assert (task.reason, task.checks[0].detail) == (Reason.CHECKS_FAILED, "exit 3")

    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "sleep 60"\ntimeout = 0.2\n'})
    [check] = world.qd_json("verify", "--native", "--yes", code=1)["checks"]
    assert check["detail"].startswith("timed out")


def test_what_runs_dies_with_the_daemon(world, gate):
    through(world, "nice")
    world.submit(f"$ setsid {gate.command}")
    gate.reached()
    world.kill_daemon()
    gate.abandoned()
    assert not [process for process in gate.waiting() if process.name() == "cat"]


def test_its_own_failure_is_no_failed_check(world):
    for command, words in [
        (["no-such-launcher"], "Cannot start no-such-launcher"),
        (["sh", "-c", "echo no route to host >&2; exit 255"], "(exit 255). no route to host"),
        (["true"], "it must run the words after it"),
    ]:
        through(world, *command)
        task = world.run("$ touch a", checks=("true",))
        assert (task.reason, task.packages[0].attempts) == (Reason.SETUP_FAILED, 0)
        assert words in task.message


def test_bad_settings_hold_new_work(world):
    for table, words in [
        ('partition = "gpu"', 'needs kind = "slurm"'),
        ('kind = "command"', "need each other"),
        ('kind = "slurn"', "launcher.kind"),
        ('kind = "slurm"\nmemory = "lots"', "a size such as 4G"),
        ('kind = "slurm"\noptions = ["--job-na=x"]', "cannot hold --job-na"),
        ('kind = "slurm"\noptions = ["-p", "gpu"]', "--name=value"),
    ]:
        world.configure(f"[launcher]\n{table}")
        with pytest.raises(Refused) as refusal:
            world.submit("$ touch a")
        assert words in refusal.value.message


def test_work_on_nodes_takes_none_of_this_machines_memory(monkeypatch):
    monkeypatch.setattr(scheduler.psutil, "virtual_memory", lambda: SimpleNamespace(available=0))
    started = []

    class Crew:
        stopping = False

        def __init__(self, launcher):
            request = SimpleNamespace(in_place=False)
            self.run = SimpleNamespace(plan=SimpleNamespace(launcher=launcher, request=request))
            self.jobs = set()

        def start_package(self, package):
            self.jobs.add(package)
            started.append(self.run.plan.launcher)

    tasks = {n: Task(n, "", "", 0, (Package("main", "sh"),)) for n in range(6)}
    state = SimpleNamespace(unfinished=tasks, paused=False)
    queue = scheduler.Scheduler(state, "/", lambda: Settings(min_free_mb=0), None)
    queue._gate = SimpleNamespace(release=list, admits=lambda *_: True)
    queue._rests = lambda *_: False
    queue.crews = {n: Crew(None if n < 2 else "srun") for n in tasks}
    queue._dispatch()
    assert started == [None, "srun", "srun", "srun"]


def test_an_order_carries_bytes_that_are_no_text():
    order = wire.Order(["a\udcff"], "/\udcfe", {"A": "\n\udc80"}, (), None, (), False, "id", False)
    assert wire.decode(b"0: " + wire.encode(order)) == order
    assert wire.decode(wire.encode(order)[:-9]) is None
