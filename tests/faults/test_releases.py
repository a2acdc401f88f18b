"""The state of each release opens whole. `make release-state` makes this release's again."""

import json
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from quarterdeck import __version__
from quarterdeck.daemon.doctor.database import examine_database
from quarterdeck.model.approval import Approval
from quarterdeck.model.board import Entry
from quarterdeck.model.money import Allowance
from quarterdeck.model.plan import Plan
from quarterdeck.model.routing import Experience, Rating
from quarterdeck.model.rules import AuditEntry
from quarterdeck.model.schedule import Schedule, Template
from quarterdeck.model.search import Filter
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.protocol import commands
from quarterdeck.protocol.cost_commands import ReadLedger
from quarterdeck.protocol.queue_commands import FindTasks
from quarterdeck.protocol.schedule_commands import ListSchedules, ListTemplates
from tests.faults.invariants import open_database
from tests.faults.release import RELEASES, facts, unpack

KINDS = {
    "tasks": Task,
    "plans": Plan,
    "attempts": Attempt,
    "approvals": Approval,
    "audit": AuditEntry,
    "baselines": tuple[CheckResult, ...],
    "board": Entry,
    "experience": Experience,
    "ratings": Rating,
    "allowances": Allowance,
    "schedules": Schedule,
    "templates": Template,
}
WITH_RECORDS = """
    SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE c.name = 'record'
"""


def unread(stored, read):
    """The stored fields that the record, as it was read, has no place for."""
    if isinstance(read, msgspec.Struct):
        for name in stored.keys() - {read.__struct_config__.tag_field}:
            yield from unread(stored[name], getattr(read, name)) if hasattr(read, name) else [name]
    elif isinstance(stored, list):
        for pair in zip(stored, read, strict=True):
            yield from unread(*pair)


@pytest.mark.parametrize("version", sorted({__version__, *(r.name for r in RELEASES.iterdir())}))
def test_it_opens_with_every_record_and_work_goes_on(world, version):
    expected = json.loads((RELEASES / version / "facts.json").read_text())
    unpack(RELEASES / version, world)
    call = world.call
    call(commands.Ping())
    assert (found := examine_database(Path(world.home.database))).status == "ok", found.message
    assert facts(world) == expected
    with closing(open_database(world)) as database:
        assert {name for (name,) in database.execute(WITH_RECORDS)} == set(KINDS)
        for table, kind in KINDS.items():
            for (record,) in database.execute(f"SELECT record FROM {table}"):
                lost = list(unread(json.loads(record), msgspec.json.decode(record, type=kind)))
                assert not lost, f"{table} loses {lost}"

    tasks = call(commands.ListTasks())
    for task in tasks:
        attempts = call(commands.GetReport(task.id)).attempts
        assert len(attempts) >= sum(package.attempts for package in task.packages)
        pages = world.client.stream(commands.ReadLog(task.id))
        assert any(page.entries for page in pages) or not task.started_at
    booked = [entry for page in world.client.stream(ReadLedger()) for entry in page]
    assert {entry.task for entry in booked} > {task.id for task in tasks if task.spend.nano}
    assert [each.task.title for each in call(FindTasks(Filter("订单")))] == ["导出订单"]
    assert [row.state for row in call(ListSchedules())] == ["paused"]
    assert [template.name for template in call(ListTemplates())] == ["bump"]
    assert call(commands.GetStatus()).paused
    call(commands.SetPaused(False))
    new = world.run("$ touch new", land=True)
    assert new.landed and new.id == tasks[0].id + 1
