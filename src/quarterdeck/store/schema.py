"""The database's shape, and bringing an older one up to it."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import aiosqlite

from quarterdeck.model.errors import QuarterdeckError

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
    CREATE TABLE allowances (account TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE flags (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

    CREATE TABLE ledger (
        task INTEGER, package TEXT, attempt INTEGER, position INTEGER,
        at REAL NOT NULL, day TEXT NOT NULL, agent TEXT NOT NULL, payer TEXT NOT NULL,
        requested_model TEXT, model TEXT, partial INTEGER NOT NULL,
        input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
        output INTEGER NOT NULL, nano INTEGER,
        PRIMARY KEY (task, package, attempt, position)
    );
    CREATE TABLE daily_spend (
        day TEXT, agent TEXT, payer TEXT,
        input INTEGER, cache_read INTEGER, cache_write INTEGER, output INTEGER,
        nano INTEGER, unpriced INTEGER,
        PRIMARY KEY (day, agent, payer)
    );
    CREATE TRIGGER add_to_daily_spend AFTER INSERT ON ledger BEGIN
        INSERT INTO daily_spend VALUES (
            new.day, new.agent, new.payer, new.input, new.cache_read, new.cache_write, new.output,
            coalesce(new.nano, 0), new.nano IS NULL
        ) ON CONFLICT (day, agent, payer) DO UPDATE SET
            input = input + excluded.input, cache_read = cache_read + excluded.cache_read,
            cache_write = cache_write + excluded.cache_write, output = output + excluded.output,
            nano = nano + excluded.nano, unpriced = unpriced + excluded.unpriced;
    END;
    """,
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
