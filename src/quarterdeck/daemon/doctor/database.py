"""The database, read without migrating it or leaving a file beside it."""

import sqlite3
from contextlib import closing
from pathlib import Path

from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.store.damage import WAY_ON, find_damage, read_only
from quarterdeck.store.schema import MIGRATIONS


def examine_database(path: Path) -> Diagnosis:
    try:
        if not (problem := find_damage(path, thorough=True)):
            if not path.exists():
                return Diagnosis("database", "ok", f"None yet; the daemon makes {path}.")
            with read_only(path) as database:
                [version] = database.execute("PRAGMA user_version").fetchone()
                if version > (known := len(MIGRATIONS)):
                    message = f"{path} has schema {version}; this Quarterdeck knows {known}."
                    return Diagnosis("database", "fault", message, "Upgrade Quarterdeck.")
                problem = _drift(database, version)
    except (sqlite3.Error, OSError) as error:
        problem = str(error)
    if problem:
        fix = f"Run `qd daemon stop`. Then {WAY_ON}"
        return Diagnosis("database", "fault", f"{path}: {problem}.", fix)
    behind = "; the daemon will upgrade it" if version < len(MIGRATIONS) else ""
    return Diagnosis("database", "ok", f"Intact, at schema {version}{behind}: {path}")


def _drift(database: sqlite3.Connection, version: int) -> str | None:
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(";".join(MIGRATIONS[:version]))
        wanted, found = _shape(model), _shape(database)
    wrong = [name for name, sql in wanted.items() if found.get(name) != sql]
    return f"missing or altered in schema {version}: {', '.join(wrong)}" if wrong else None


def _shape(database: sqlite3.Connection) -> dict[str, list[str]]:
    rows = database.execute("SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {name: sql.split() for name, sql in rows}
