"""The statement that stores each kind of record."""

import time
from dataclasses import dataclass

import msgspec

from quarterdeck.model.approval import Approval
from quarterdeck.model.board import Entry, Lock, Posted
from quarterdeck.model.money import Allowance, LedgerEntry, Raise
from quarterdeck.model.plan import Plan
from quarterdeck.model.routing import Experience, Rating
from quarterdeck.model.rules import AuditEntry
from quarterdeck.model.schedule import Schedule, Template
from quarterdeck.model.task import Attempt, CheckResult, Task
from quarterdeck.store import ledger
from quarterdeck.store.routing import Forgotten, Learnt, learnt_statement
from quarterdeck.store.schedules import schedule_statement
from quarterdeck.system.scrub import scrubbed


@dataclass(frozen=True)
class Confirmed:
    task: int
    plan: Plan


@dataclass(frozen=True)
class Receipt:
    """A command's result, stored with its effect and given again if the command is repeated."""

    command: str
    result: object


@dataclass(frozen=True)
class Baseline:
    """How checks went on a tree that no agent had changed."""

    key: str
    results: tuple[CheckResult, ...]


@dataclass(frozen=True)
class Paused:
    value: bool


Storable = (
    Task
    | Entry
    | Confirmed
    | Attempt
    | Approval
    | AuditEntry
    | LedgerEntry
    | Raise
    | Receipt
    | Baseline
    | Allowance
    | Learnt
    | Schedule
    | Template
    | Paused
)
Statement = tuple[str, tuple[object, ...]]


def statement(record: Storable) -> Statement:
    match record:
        case Task():
            values = (record.id, record.status.ended, _json(_with_losses_marked(record)))
            return "REPLACE INTO tasks VALUES (?, ?, ?)", values
        case Confirmed():
            return "INSERT INTO plans VALUES (?, ?)", (record.task, _json(_as_stored(record.plan)))
        case Attempt():  # an upsert keeps the rowid, which orders a task's attempts
            return (
                "INSERT INTO attempts VALUES (?, ?, ?, ?) "
                "ON CONFLICT (task, package, number) DO UPDATE SET record = excluded.record",
                (record.task, record.package, record.number, _json(record)),
            )
        case Approval():
            values = (record.id, record.outcome is None, _json(record))
            return "REPLACE INTO approvals VALUES (?, ?, ?)", values
        case AuditEntry():  # a decided approval is entered by a trigger
            return "INSERT INTO audit VALUES (NULL, NULL, ?, ?)", (record.task, _json(record))
        case LedgerEntry():
            return ledger.appending(record)
        case Raise():
            return ledger.raising(record)
        case Receipt():
            return "REPLACE INTO receipts VALUES (?, ?)", (record.command, _json(record.result))
        case Baseline():
            fields = (record.key, time.time(), _json(record.results))
            return "REPLACE INTO baselines VALUES (?, ?, ?)", fields
        case Lock(released=True):
            return "DELETE FROM board WHERE id = ?", (record.id,)
        case Posted():
            entry = (record.id, record.project, record.active, _json(record))
            return "REPLACE INTO board VALUES (?, ?, ?, ?)", entry
        case Allowance():
            return "REPLACE INTO allowances VALUES (?, ?)", (record.account, _json(record))
        case Experience() | Rating() | Forgotten():
            return learnt_statement(record)
        case Schedule() | Template():
            return schedule_statement(record)
        case Paused():
            return "REPLACE INTO flags VALUES ('paused', ?)", (record.value,)


def _as_stored(plan: Plan) -> Plan:
    lost = any(scrubbed(package) is not package for package in plan.packages)
    return msgspec.structs.replace(plan, secret_lost=True) if lost else plan


def _with_losses_marked(task: Task) -> Task:
    messages = tuple(
        each if scrubbed(each) is each else msgspec.structs.replace(each, secret_lost=True)
        for each in task.messages
    )
    return msgspec.structs.replace(task, messages=messages)


def _json(value: object) -> str:
    return msgspec.json.encode(scrubbed(value)).decode()
