"""Faults that need an exact moment, which a short fault run seldom hits."""

import asyncio
import shutil
from contextlib import closing

import psutil
import pytest

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.message_commands import Send
from quarterdeck.store.database import Database
from quarterdeck.store.logs import Logs
from quarterdeck.system.process import Launcher, Program
from tests.faults.invariants import open_database
from tests.support.gate import Gate

BEFORE_ITS_RESULT = """
    UPDATE tasks SET ended = 0,
    record = json_remove(json_set(record, '$.status', 'verifying'), '$.result', '$.branch')
"""


def test_a_crash_leaves_no_second_branch_no_git_and_no_half_made_worktree(world):
    task, smudge = world.run("$ touch new"), Gate(world.root, "smudge")
    world.commit({".gitattributes": "README.md filter=slow"})
    world.git("config", "filter.slow.smudge", f"{smudge.command}; cat")
    world.submit("$ touch other")
    smudge.reached()
    world.kill_daemon()
    world.git("config", "--unset", "filter.slow.smudge")
    with closing(open_database(world)) as database:
        database.execute(f"{BEFORE_ITS_RESULT} WHERE id = 1")
    assert world.wait(world.call(commands.Retry(task.id))).branch == task.branch
    assert not smudge.waiting() and "2-main" not in world.git("worktree", "list")


def test_what_a_check_of_the_base_wrote_before_a_crash_does_not_land(world, gate):
    check = f"sh -c 'touch litter; test -f {world.root}/again || {gate.command}'"
    task = world.submit("$ touch new", checks=(check,))
    gate.reached()
    world.kill_daemon()
    (world.root / "again").touch()
    world.run("$ touch other", checks=(check,))  # so that the base is not checked again
    assert world.wait(world.call(commands.Retry(task.id))).changed_files == ("new",)


def test_a_crash_in_a_further_turn_books_that_turn_too(world, gate):
    further = Gate(world.root, "further")
    task = world.submit(f"$ test -f once || {{ touch once; {gate.command}; }}")
    gate.reached()
    world.call(Send(task.id, f"$ {further.command}"))
    gate.open()
    further.reached()
    world.kill_daemon()
    assert world.wait(task).spend.unpriced == 2


async def test_a_write_that_finds_no_room_says_so_and_is_stored_later(tmp_path):
    database = await Database.open(tmp_path / "db")
    await database._writer.execute_fetchall("PRAGMA max_page_count = 1")
    written = database.write([task := Task(1, "Long " * 10_000, "/shop", 0, ())])
    with pytest.raises(QuarterdeckError, match="disk is full"):
        await database.unless_stuck(asyncio.shield(written), 0, "")
    await database._writer.execute_fetchall("PRAGMA max_page_count = 100000")
    await written
    assert await database.held_up() is None and await database.task(1) == task
    await database.close()


def test_a_deleted_worktree_is_no_deletion_and_a_full_disk_gets_no_landing(world):
    task = world.run('$ here=$PWD; rm -rf "$here"; mkdir "$here"; touch "$here/new"', land=True)
    assert task.status == "failed" and "move the folder away" in task.message
    assert task.packages[0].commit == task.base

    task = world.run('$ rm -rf "$PWD"')
    assert "was deleted. A retry starts again" in task.message
    world.call(commands.Reclaim((task.id,)))
    assert "2-main" not in world.git("worktree", "list")

    task = world.run("$ touch new")
    world.configure(f"min_free_mb = {2 * shutil.disk_usage(world.root).total >> 20}")
    assert "Make room" in world.call(commands.Land(task.id)).message
    assert not (world.project / "new").exists()


async def test_a_leftover_is_known_after_the_clock_was_set(tmp_path, monkeypatch):
    """Linux gives start times from the boot time, which moves when the clock is set."""
    unmarked = Program(["env", "-i", "sh", "-c", "echo; exec cat"], "/", {"PATH": "/usr/bin:/bin"})
    async with Launcher(tmp_path, str(tmp_path)).start(unmarked) as child:
        await child.stdout.readline()
        booted = psutil.boot_time()
        monkeypatch.setattr(psutil._psplatform, "boot_time", lambda: booted + 3600)
        await Launcher(tmp_path, str(tmp_path)).reap_leftovers()
        assert await asyncio.wait_for(child.wait(), 30) < 0


async def test_a_line_that_was_cut_short_takes_no_other_with_it(tmp_path):
    (tmp_path / "1.jsonl").write_text('{"at": 1, "pack')
    logs = Logs(tmp_path, lambda task: None)
    logs.add(1, "main", "note", "Next")
    assert [entry.text for entry in logs.read(1, 0).entries] == ["Next"]
