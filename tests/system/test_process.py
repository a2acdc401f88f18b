"""The door for child processes, and the clock that bounds them."""

import asyncio
import os

import psutil
import pytest

from quarterdeck.engine.countdown import Countdown
from quarterdeck.system import tree
from quarterdeck.system.environment import for_child
from quarterdeck.system.process import CannotStart, Launcher, Program


def shell(script, **options):
    return Program(["sh", "-c", script], "/", {"PATH": os.environ["PATH"]}, **options)


async def test_output_is_bounded_to_its_tail(tmp_path):
    done = await Launcher(tmp_path, "test").run(shell("seq 1000000; exit 7"), keep=15)
    assert (done.code, done.stdout) == (7, b"999999\n1000000\n")


async def test_a_trusted_command_gives_all_its_output_and_stops_when_cancelled(tmp_path, gate):
    launcher, data = Launcher(tmp_path, "test"), b"x" * 1_000_000
    done = await launcher.run_trusted(shell("cat; echo no >&2; exit 3", trusted=True), data)
    assert (done.code, done.stdout, done.stderr) == (3, data, b"no\n")
    running = asyncio.create_task(
        launcher.run_trusted(shell(f"{gate.command}; :", trusted=True), b"")
    )
    await asyncio.to_thread(gate.reached)
    running.cancel()
    await asyncio.wait([running])
    assert running.cancelled() and not gate.waiting()


async def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(CannotStart, match="no-such-tool"):
        await Launcher(tmp_path, "test").run(Program(["no-such-tool"], "/", {}))


async def test_a_process_that_will_not_die_is_reported(tmp_path, monkeypatch):
    launcher = Launcher(tmp_path, f"test-{os.getpid()}")
    with monkeypatch.context() as patch:
        # As for a process of another user, or one stuck in the kernel.
        patch.setattr(psutil.Process, "terminate", lambda self: None)
        patch.setattr(psutil.Process, "kill", lambda self: None)
        patch.setattr(tree, "_until_gone", lambda *_: asyncio.sleep(0))
        async with launcher.start(shell("echo; exec sleep 600", owner="41")) as child:
            await child.stdout.readline()
    assert launcher.survivors == {"41": [child.pid]}


async def test_reaping_spares_a_process_that_only_shares_a_noted_pid(tmp_path):
    (tmp_path / "ours").mkdir()
    async with Launcher(tmp_path, "other").start(shell("exec cat")) as bystander:
        (tmp_path / "ours" / f"{bystander.pid}-1.00").touch()
        assert await Launcher(tmp_path / "ours", f"ours-{os.getpid()}").reap_leftovers() == []
        bystander.stdin.write(b"alive\n")
        assert await bystander.stdout.readline() == b"alive\n"


async def test_a_stopped_clock_does_not_expire():
    expired = asyncio.Queue()
    stopped = Countdown(0.01, lambda: expired.put_nowait("stopped"))
    running = Countdown(0.05, lambda: expired.put_nowait("running"))
    stopped.start(), stopped.stop(), running.start()
    assert await expired.get() == "running"
    stopped.start()
    assert await expired.get() == "stopped"


def test_secret_names_and_values_are_withheld_unless_kept():
    secret = ["GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "db_password", "SSH_AUTH_SOCK", "MY_API_KEY"]
    caller = dict.fromkeys([*secret, "KEYBOARD", "GIT_AUTHOR_NAME", "VENDOR_KEY"], "x")
    caller |= dict.fromkeys(["DATABASE_URL", "HTTPS_PROXY"], "scheme://user:word@localhost")
    kept = {"KEYBOARD", "GIT_AUTHOR_NAME", "VENDOR_KEY", "HTTPS_PROXY"}
    assert set(for_child(caller, keep=["VENDOR_*"])) == kept
