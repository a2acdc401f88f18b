"""Backups, damaged databases and retention."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol import commands
from quarterdeck.protocol.backup_commands import BackUp
from quarterdeck.protocol.board_commands import AddItem, CloseItem
from quarterdeck.store.database import Database
from tests.faults.invariants import open_database


def damage_table(path, table):
    """By another descriptor than SQLite's, and so never in a process that has the file open."""
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        sql = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        page, size = database.execute(sql, (table,)).fetchone()
    with open(path, "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def contents(world):
    files = Path(world.home.state).glob("quarterdeck.db*")
    return {file.name: file.read_bytes() for file in files if not file.name.endswith("-shm")}


def logged(world, task):
    pages = world.client.stream(commands.ReadLog(task.id))
    return "".join(entry.text for page in pages for entry in page.entries)


def test_a_live_backup_replaces_a_damaged_database_and_no_work_is_lost(world, gate):
    world.configure("concurrency = 1")
    done = world.run("$ echo said it; touch one")
    running = world.submit(f"$ test -f draft || {{ echo a > draft; {gate.command}; }}")
    queued = world.submit("$ echo unfinished > mine; exit 1")
    gate.reached()
    made = world.qd_json("backup", world.root / "safe place")
    backup = Path(made["path"])
    assert (made["tasks"], os.listdir(backup.parent)) == (3, [backup.name])
    assert backup.stat().st_mode & 0o077 == 0 and (backup / "config.toml").exists()
    assert "qd daemon stop" in world.qd_json("restore", backup, code=2)["message"]
    gate.open()
    newer = world.run("$ echo later > mine; exit 1")
    world.kill_daemon()

    damage_table(world.home.database, "receipts")  # which no start reads
    before = contents(world)
    refusal = world.qd("list")
    assert refusal.returncode == 4 and "is damaged" in refusal.stderr
    assert "qd restore" in refusal.stderr and contents(world) == before
    Path(world.home.state, "logs", "1.jsonl").unlink()
    spoilt = shutil.copytree(backup, world.root / "spoilt")
    damage_table(spoilt / "quarterdeck.db", "tasks")
    for bad, why in ((spoilt, "is damaged"), (world.project, "is no backup")):
        assert why in world.qd_json("restore", bad, code=2)["message"]
    assert contents(world) == before

    aside = Path(world.qd_json("restore", backup)["set_aside"])
    assert (aside / "quarterdeck.db").read_bytes() == before["quarterdeck.db"]
    for task, text in ((queued, "unfinished\n"), (newer, "later\n")):
        assert (aside / "worktrees" / f"{task.id}-main" / "mine").read_text() == text
    statuses = [task.status for task in world.call(commands.ListTasks())]
    assert statuses == ["queued", "interrupted", "succeeded"]
    assert world.call(commands.GetStatus()).paused and "said it" in logged(world, done)
    assert world.call(commands.Land(done.id)).landed
    world.call(commands.Cancel(queued.id))
    world.call(commands.SetPaused(False))
    assert world.wait(world.call(commands.Retry(running.id))).changed_files == ("draft",)
    assert world.submit("$ true").id == newer.id + 1
    for into in ("relative", f"{world.home.state}/logs", "/dev/null/folder"):
        with pytest.raises(QuarterdeckError, match=r"path from /|within the state|No backup"):
            world.call(BackUp(into))


def test_damage_beneath_a_daemon_stops_it_and_a_fresh_start_spares_the_worktrees(world):
    old = world.run("$ echo unfinished > mine; exit 1")
    with closing(world.client.stream(commands.Subscribe())) as updates:
        next(updates)
        damage_table(world.home.database, "plans")
        before = contents(world)
        with pytest.raises(QuarterdeckError, match=r"is damaged|was stopped"):
            world.submit("$ true")
        with pytest.raises(QuarterdeckError, match="was stopped"):
            list(updates)
    assert "is damaged" in world.qd("list").stderr and contents(world) == before
    for file in Path(world.home.state).glob("quarterdeck.db*"):
        file.unlink()
    assert world.run("$ touch other").id > old.id
    world.call(commands.Reclaim())
    assert Path(old.packages[0].workspace, "mine").read_text() == "unfinished\n"


@pytest.mark.parametrize("beside", ["db-wal", "logs/1.jsonl"])
async def test_an_emptied_database_is_not_taken_for_a_new_one(tmp_path, beside):
    (tmp_path / "logs").mkdir()
    (tmp_path / "db").touch()
    (tmp_path / beside).write_text("records")
    with pytest.raises(QuarterdeckError, match="it is empty"):
        await Database.open(tmp_path / "db")
    assert ((tmp_path / "db").read_text(), (tmp_path / beside).read_text()) == ("", "records")


def test_retention_takes_old_logs_and_history_and_nothing_else(world):
    landed = world.run("$ touch a", land=True)
    unlanded, recent = (world.run(f"$ echo said it; touch {name}") for name in "bc")
    project = str(world.project)
    closed, _ = (world.call(AddItem(project, text)) for text in ("Closed", "Open"))
    world.call(CloseItem(project, closed.id))
    world.close()
    long_ago = time.time() - 40 * 86400
    with closing(open_database(world)) as database:
        database.execute("UPDATE tasks SET record = json_set(record, '$.ended_at', ?)", (long_ago,))
        database.execute("UPDATE board SET record = json_set(record, '$.at', ?)", (long_ago,))
    logs, own = Path(world.home.state, "logs"), Path(world.home.daemon_log)
    os.utime(logs / f"{unlanded.id}.jsonl", (long_ago, long_ago))
    stamps = (time.strftime("%F %T", time.localtime(time.time() - d * 86400)) for d in (8, 6))
    old, new = (f"{stamp},000 ERROR a fault\n  and its traceback\n" for stamp in stamps)
    own.write_text(old + new)

    world.configure("keep_history_days = 30\nkeep_logs_days = 7")
    with closing(world.client.stream(commands.ReadLog(unlanded.id, follow=True))) as pages:
        while "removed after 7 days" not in logged(world, unlanded):
            next(pages)
    assert "said it" not in logged(world, unlanded) and "said it" in logged(world, recent)
    assert [task.id for task in world.call(commands.ListTasks())] == [recent.id, unlanded.id]
    assert not (logs / f"{landed.id}.jsonl").exists() and own.read_text() == new
    with closing(open_database(world)) as database:
        assert database.execute("SELECT record ->> 'text' FROM board").fetchall() == [("Open",)]


def test_the_daemons_log_is_set_aside_at_its_limit_while_it_runs(tmp_path):
    code = f"""
import logging
from quarterdeck.daemon import own_log
logging.basicConfig()
own_log.write_to({str(tmp_path / "log")!r})
for number in range(30):
    logging.error("%s %s", "x" * 2**20, number)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    sizes = {file.name: file.stat().st_size >> 20 for file in tmp_path.iterdir()}
    assert sizes == {"log": 6, "log.old": 8} and (tmp_path / "log").read_text().endswith(" 29\n")


async def test_a_backup_by_keyboard(world, screen):
    world.run("$ touch a")
    async with screen() as user:
        user.press(":")
        user.type("back up")
        await user.sees("Make a backup")
        user.press("enter")
        await user.sees("Folder", "another disk is safer")
        user.type("~/safe")
        user.press("enter")
        await user.sees("Backed up 1 task", "qd restore")
    assert len(list(world.user_home.glob("safe/quarterdeck-*/logs/1.jsonl"))) == 1
