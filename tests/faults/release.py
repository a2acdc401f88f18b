"""python -m tests.faults.release: keep this release's state, which every later one must open."""

import asyncio
import json
import os
import re
import shutil
import socket
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from quarterdeck import __version__
from quarterdeck.model import board
from quarterdeck.model.money import Allowance, Raise, Window
from quarterdeck.model.plan import Part, Request
from quarterdeck.model.schedule import When
from quarterdeck.model.search import Filter
from quarterdeck.protocol import commands
from quarterdeck.protocol.board_commands import AddItem
from quarterdeck.protocol.cost_commands import Prune
from quarterdeck.protocol.message_commands import Send
from quarterdeck.protocol.queue_commands import FindTasks
from quarterdeck.protocol.route_commands import Rate
from quarterdeck.protocol.schedule_commands import AddSchedules, EditSchedule, SaveTemplate
from quarterdeck.store.database import Database
from tests.faults.invariants import open_database
from tests.support.gate import Gate
from tests.support.world import World

RELEASES = Path(__file__).with_name("releases")
ROOT, HOST = "/srv/sample", "sample-host"  # stand for the folder and the machine that it is made in
FILES = ("logs/*", "attachments/*", "briefs/*", "trust/*", "agents.json")
SHOWN = ("id", "status", "reason", "branch", "landed", "changed_files", "usage", "cost_usd")


def facts(world):
    """What a user sees of it, in the public JSON."""
    cost = world.qd_json("cost", "--since", "2000-01-01")
    return {
        "tasks": [{key: task[key] for key in SHOWN} for task in world.qd_json("list")],
        "approvals": [[each["id"], each["kind"]] for each in world.qd_json("approvals")],
        "cost": {key: cost[key] for key in ("api_usd", "subscription_usd", "unpriced")},
    }


def live_a_little(world):
    """Ends in a crash, with a task at work."""
    spender = shutil.copy(Path(__file__).parents[1] / "money/spender.py", world.root / "agent.py")
    argv = [sys.executable, "-S", str(spender)]
    world.configure(
        f'[agents.key]\nprotocol = "claude"\nargv = {json.dumps(argv)}\n'
        f'[agents.plan]\nprotocol = "claude"\nargv = {json.dumps([*argv, "--plan"])}\n'
        '[agents.desk]\nprotocol = "handoff"'
    )
    world.commit({"quarterdeck.toml": "[[checks]]\ncmd = 'test ! -e broken'"})
    call, project = world.call, str(world.project)
    world.run("$ touch pruned", land=True)
    call(Prune(0))
    landed = world.run("Add the export, as @README.md says\ncost 0.42", agent="key", land=True)
    call(Rate(landed.id, 4))
    call(commands.Undo(world.run("Rename the cart\ncost 0.1", agent="plan", land=True).id))
    team = (Part("schema", "$ touch a"), Part("api", "$ touch b"))
    world.run("导出订单", parts=team)
    world.run("$ touch broken", rounds=1)
    world.run("$ echo It is a shop.", read_only=True)
    world.run("Fix it by hand", agent="desk")
    world.run("Give it up", agent="desk")
    call(commands.Answer(call(commands.ListApprovals())[-1].id, False))
    call(AddItem(project, "Write the changelog"))
    call(SaveTemplate("bump", Request("Bump {{name}}", project)))
    [row] = call(AddSchedules((world.plan("$ touch nightly"),), When("cron", "0 3 1 1 *")))
    call(EditSchedule(row.id, paused=True))
    call(FindTasks(Filter("export")))  # so far they are indexed, and the next are not
    gate = Gate(world.root)
    running = world.submit(f"Tidy up\nuse own-model 400 80\n$ {gate.command}", agent="key")
    gate.reached()
    call(commands.SetPaused(True))
    call(Send(world.submit("$ touch later", after=(running.id,)).id, "Mind the tests."))
    world.kill_daemon()
    gate.open()
    asyncio.run(_add_the_rest(world.home.database, project))


async def _add_the_rest(path, project):
    """Records that only a real vendor, a team of agents or a spent budget would bring."""
    database, now = await Database.open(Path(path)), time.time()
    about = (project, now, "4/api")
    await database.write(
        [
            board.Letter(2, *about, "The table is there.", "all", ("4/schema",)),
            board.Lock(3, *about, "Editing", "src"),
            board.Handoff(4, *about, "Served it", "Ran them", "None"),
            board.Evidence(5, *about, "It works", 1),
            Allowance("plan", windows=(Window("plan", "5 hours", 40, now + 3600),)),
            Raise(time.strftime("%Y-%m"), 5 * 10**9),
        ]
    )
    await database.close()


def dump(database):
    """Unlike `iterdump`, it has a full-text index as text, and no trigger fires on loading it."""
    rows = database.execute
    kinds = dict(rows("SELECT name, type FROM pragma_table_list"))
    yield f"PRAGMA user_version = {rows('PRAGMA user_version').fetchone()[0]};"
    for name, sql in rows("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
        if kinds[name] == "shadow" or name == "sqlite_sequence":
            continue
        yield f"{sql};"
        columns = [column for (column,) in rows("SELECT name FROM pragma_table_info(?)", (name,))]
        columns += ["rowid"] * (kinds[name] == "virtual")
        quoted = ", ".join(f"quote({column})" for column in columns)
        found = rows(f"SELECT {quoted} FROM {name}").fetchall()
        assert found, f"{name} has no row: give it one in live_a_little"
        for row in found:
            yield f"INSERT INTO {name} ({', '.join(columns)}) VALUES ({', '.join(row)});"
    for (sql,) in rows("SELECT sql FROM sqlite_master WHERE type != 'table' AND sql NOT NULL"):
        yield f"{sql};"


def unpack(release, world):
    """As that world's state."""
    state = Path(world.home.folder("logs")).parent
    for file in (each for each in release.rglob("*") if each.is_file()):
        text = file.read_text().replace(f"{ROOT}/qd/state/{HOST}", str(state))
        text = text.replace(ROOT, str(world.root))
        if file.name == "quarterdeck.sql":
            with closing(open_database(world)) as database:
                database.executescript(f"BEGIN; {text} COMMIT;")
        elif file.name == "config.toml":
            Path(world.home.config_file).write_text(text)
        elif file.name != "facts.json":
            (copy := state / file.relative_to(release)).parent.mkdir(exist_ok=True)
            copy.write_text(text)


def _pack(world, release):
    state = Path(world.home.state)
    files = {f.relative_to(state): f.read_text() for each in FILES for f in state.glob(each)}
    with closing(open_database(world)) as database:
        files["quarterdeck.sql"] = "\n".join([*dump(database), ""])
    files["config.toml"] = Path(world.home.config_file).read_text()
    shutil.rmtree(release, ignore_errors=True)
    for name, text in files.items():
        text = text.replace(f"/state/{socket.gethostname()}/", f"/state/{HOST}/")
        text = text.replace(str(world.root), ROOT).replace(sys.executable, "/usr/bin/python3")
        left = re.findall(r"""(?<=["' :=])/(?!srv/sample|usr/|bin\b)\w+/[\w/.-]*""", text)
        assert not left, f"{name} has paths of this machine: {left}"
        (release / name).parent.mkdir(parents=True, exist_ok=True)
        (release / name).write_text(text)


def main():
    release = RELEASES / __version__
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        world.env["PATH"] = os.defpath
        live_a_little(world)
        _pack(world, release)
    with tempfile.TemporaryDirectory() as folder, closing(World(Path(folder))) as world:
        unpack(release, world)
        (release / "facts.json").write_text(json.dumps(facts(world), indent=1) + "\n")
    print(f"Wrote {release}")


if __name__ == "__main__":
    main()
