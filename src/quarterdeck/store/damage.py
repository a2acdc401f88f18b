"""Telling that a database is damaged, without writing to it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from quarterdeck.model.errors import QuarterdeckError

WAY_ON = (
    "`qd restore BACKUP` sets it aside and puts a backup in its place. Or move it and its -wal "
    "file away, to start with no history. Branches and worktrees are not in it."
)


def damaged(path: Path, cause: object) -> QuarterdeckError:
    message = f"The database {path} is damaged ({cause}), and is left as it is. {WAY_ON}"
    return QuarterdeckError("bad_database", message)


def is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def read_only(path: Path) -> closing[sqlite3.Connection]:
    """Only for a file that nothing writes, or that has its write-ahead log beside it."""
    # Even a reader creates the write-ahead log's files, unless it is told that none writes.
    logs = (path.with_name(f"{path.name}-{kind}") for kind in ("wal", "journal"))
    how = "mode=ro" if any(log.exists() for log in logs) else "immutable=1"
    return closing(sqlite3.connect(f"{path.as_uri()}?{how}", uri=True))


def find_damage(path: Path, thorough: bool = False) -> str | None:
    """`thorough` also holds each index against its table, which takes several times as long."""
    if not path.exists() or not path.stat().st_size:
        # SQLite would take it for a new one, and delete the log with the last of its records.
        wal = path.with_name(f"{path.name}-wal")
        emptied = path.exists() and any(path.parent.glob("logs/*"))
        return "it is empty" if emptied or (wal.exists() and wal.stat().st_size) else None
    try:
        with read_only(path) as database:
            check = "integrity_check" if thorough else "quick_check"
            said = " ".join(database.execute(f"PRAGMA {check}(1)").fetchone()[0].split())
    except sqlite3.Error as error:
        if error.sqlite_errorname == "SQLITE_READONLY_ROLLBACK":
            return None  # its making was cut short, and a writer undoes that
        if not is_damage(error):
            raise
        return str(error)
    return None if said == "ok" else said.removeprefix("*** in database main *** ")
