"""The ledger's tables. Triggers keep the sums, so no view reads a million entries."""

SUMS = ("input", "cache_read", "cache_write", "output", "nano", "unpriced", "partial", "assumed")

_DECLARED = ", ".join(f"{name} INTEGER NOT NULL" for name in SUMS)
_ADDED = ", ".join(f"{name} = {name} + excluded.{name}" for name in SUMS)
_NEW = (
    "new.input, new.cache_read, new.cache_write, new.output, "
    "coalesce(new.nano, 0), new.nano IS NULL, new.partial, new.assumed"
)
_NAMES = {
    "all": "''",
    "project": "new.project",
    "agent": "new.agent",
    "route": "new.route",
    "model": "coalesce(new.reported_model, '(not reported)')",
}
_ADD_TO_DAYS = "".join(
    f"INSERT INTO daily_spend VALUES ('{kind}', {name}, new.payer, new.day, {_NEW}) "
    f"ON CONFLICT (kind, name, payer, day) DO UPDATE SET {_ADDED};"
    for kind, name in _NAMES.items()
)
_REFUSE = "BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;"
_LANDED = (
    "json_extract(new.record, '$.landing.done') "
    "AND json_extract(new.record, '$.landing.undone_by') IS NULL"
)

LEDGER = f"""
    CREATE TABLE ledger (
        id INTEGER PRIMARY KEY,
        task INTEGER NOT NULL, package TEXT NOT NULL, attempt INTEGER NOT NULL,
        position INTEGER NOT NULL, at REAL NOT NULL, day TEXT NOT NULL, project TEXT NOT NULL,
        agent TEXT NOT NULL, route TEXT NOT NULL, login TEXT NOT NULL,
        recommended_model TEXT, requested_model TEXT,
        partial INTEGER NOT NULL, assumed INTEGER NOT NULL,
        input INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
        output INTEGER NOT NULL, nano INTEGER, reported_model TEXT, payer TEXT NOT NULL,
        source TEXT NOT NULL, priced_as TEXT,
        UNIQUE (task, package, attempt, position)
    );
    CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger {_REFUSE}
    CREATE TRIGGER ledger_is_never_cut BEFORE DELETE ON ledger {_REFUSE}
    CREATE TRIGGER ledger_is_never_replaced BEFORE INSERT ON ledger WHEN EXISTS (
        SELECT 1 FROM ledger WHERE id = new.id OR (task, package, attempt, position)
            = (new.task, new.package, new.attempt, new.position)
    ) {_REFUSE}

    CREATE TABLE daily_spend (
        kind TEXT, name TEXT, payer TEXT, day TEXT, {_DECLARED},
        PRIMARY KEY (kind, name, payer, day)
    ) WITHOUT ROWID;
    CREATE TABLE task_spend (
        task INTEGER PRIMARY KEY, title TEXT, first TEXT, last TEXT, nano INTEGER NOT NULL
    );
    CREATE INDEX dearest_tasks ON task_spend (nano, task, first, last);
    CREATE INDEX long_tasks ON task_spend (last, first) WHERE first != last;
    CREATE TABLE logins (login TEXT PRIMARY KEY, payer TEXT NOT NULL);
    CREATE TRIGGER add_to_daily_spend AFTER INSERT ON ledger BEGIN
        {_ADD_TO_DAYS}
        INSERT INTO task_spend VALUES (
            new.task, (SELECT json_extract(record, '$.title') FROM tasks WHERE id = new.task),
            new.day, new.day, coalesce(new.nano, 0)
        ) ON CONFLICT (task) DO UPDATE SET
            first = min(first, new.day), last = max(last, new.day), nano = nano + excluded.nano;
        INSERT INTO logins SELECT new.login, new.payer
            WHERE new.input + new.cache_read + new.cache_write + new.output OR new.nano
            ON CONFLICT (login) DO UPDATE SET payer = new.payer;
    END;

    CREATE TABLE landed (task INTEGER PRIMARY KEY, at REAL);
    CREATE INDEX landed_by_time ON landed (at);
    CREATE TRIGGER count_landings AFTER INSERT ON tasks WHEN new.ended BEGIN
        DELETE FROM landed WHERE task = new.id AND ({_LANDED}) IS NOT 1;
        INSERT INTO landed SELECT new.id, json_extract(new.record, '$.ended_at')
            WHERE {_LANDED} AND new.id NOT IN (SELECT task FROM landed);
    END;
    CREATE TABLE raises (period TEXT PRIMARY KEY, nano INTEGER NOT NULL);
"""
