"""The database's shape, and bringing an older one up to it."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import aiosqlite

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.store.ledger_schema import LEDGER
from quarterdeck.store.search import SEARCH

# Append only: a database at version N has had the first N applied.
MIGRATIONS = (
    """
    CREATE TABLE tasks (id INTEGER PRIMARY KEY, ended INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX unfinished_tasks ON tasks (id) WHERE NOT ended;
    CREATE TABLE plans (task INTEGER PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE attempts (
        task INTEGER, package TEXT, number INTEGER, record TEXT NOT NULL,
        UNIQUE (task, package, number)
    );
    CREATE TABLE approvals (id INTEGER PRIMARY KEY, waiting INTEGER NOT NULL, record TEXT NOT NULL);
    CREATE INDEX waiting_approvals ON approvals (id) WHERE waiting;
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY, approval INTEGER UNIQUE, task INTEGER NOT NULL, record TEXT NOT NULL
    );
    CREATE TRIGGER audit_approvals AFTER INSERT ON approvals WHEN NOT new.waiting BEGIN
        REPLACE INTO audit VALUES (NULL, new.id, json_extract(new.record, '$.task'), json_object(
            'at', json_extract(new.record, '$.decided_at'),
            'task', json_extract(new.record, '$.task'),
            'who', json_extract(new.record, '$.decided_by'),
            'outcome', json_extract(new.record, '$.outcome'),
            'about', coalesce(
                json_extract(new.record, '$.about'), json_extract(new.record, '$.kind')
            ),
            'agent', json_extract(new.record, '$.agent'),
            'approval', new.id,
            'rule', iif(json_extract(new.record, '$.for_task'), 'for this task', '')
        ));
    END;
    CREATE TRIGGER drop_old_audit AFTER INSERT ON audit BEGIN
        DELETE FROM audit WHERE id <= new.id - 100000;
    END;
    CREATE TABLE receipts (command TEXT PRIMARY KEY, result TEXT NOT NULL);
    CREATE TABLE baselines (key TEXT PRIMARY KEY, at REAL NOT NULL, record TEXT NOT NULL);
    CREATE INDEX baselines_by_age ON baselines (at);
    CREATE TRIGGER drop_old_baselines AFTER INSERT ON baselines BEGIN
        DELETE FROM baselines WHERE at < new.at - 86400;
    END;
    CREATE TABLE board (
        id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL, active INTEGER NOT NULL,
        record TEXT NOT NULL
    );
    CREATE INDEX board_by_project ON board (project, active, id);
    CREATE TABLE experience (key TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE ratings (
        task INTEGER, package TEXT, record TEXT NOT NULL, PRIMARY KEY (task, package)
    );
    CREATE TABLE allowances (account TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE schedules (id INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL);
    CREATE TABLE templates (id TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE flags (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
    """
    + SEARCH
    + LEDGER,
)


async def migrate(
    connection: aiosqlite.Connection, path: Path, migrations: Sequence[str] = MIGRATIONS
) -> None:
    [(version,)] = await connection.execute_fetchall("PRAGMA user_version")
    if version > len(migrations):
        raise QuarterdeckError(
            "newer_schema",
            f"{path} was written by a newer Quarterdeck (schema {version}; this one knows "
            f"{len(migrations)}). Upgrade Quarterdeck. The file was not changed.",
        )
    for number, script in enumerate(migrations[version:], start=version + 1):
        if number > 1:
            backup = path.with_name(f"{path.name}.schema-{number - 1}")
            backup.unlink(missing_ok=True)
            await connection.execute("VACUUM INTO ?", (str(backup),))
        try:
            await connection.executescript(f"BEGIN;{script};PRAGMA user_version={number};COMMIT;")
        except sqlite3.Error:
            await connection.rollback()
            raise
