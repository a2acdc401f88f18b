"""Copying the state while it is in use, and putting a copy back. Both block."""

import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from quarterdeck.model.backup import Backup, Restored
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.store.damage import damaged, find_damage, read_only
from quarterdeck.store.rows import Paused, statement
from quarterdeck.store.schema import MIGRATIONS
from quarterdeck.system.files import size_on_disk
from quarterdeck.system.paths import Home

# With the database and the settings, all that cannot be made again. Commits are in the projects.
KEPT = (
    *("logs", "attachments", "briefs", "conversations", "shadows", "trust", "prices"),
    *("agents.json", "figures.json", "registrations.json"),
)
_WORKSPACES = """
    SELECT json_extract(value, '$.workspace') FROM tasks, json_each(record, '$.packages')
"""


def back_up(home: Home, into: str | None) -> Backup:
    """Into a new folder within `into`. It gets its name once it is whole and has been checked."""
    state, database = Path(home.state), Path(home.database)
    parent = Path(os.path.realpath(into or state / "backups"))
    if parent.is_relative_to(state) and not parent.is_relative_to(state / "backups"):
        raise Refused("bad_option", f"{parent} is within the state itself. Name another folder.")
    try:
        parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=parent) as scratch:
            (draft := Path(scratch, "copy")).mkdir(0o700)
            tasks = _copy_database(database, draft / database.name)
            if cause := find_damage(draft / database.name, thorough=True):
                raise damaged(database, cause)
            # After the database, so that every file that it names is there.
            for source in (*(state / name for name in KEPT), Path(home.config_file)):
                _copy(source, draft / source.name, _unless_gone)
            folder = draft.rename(_unused(parent, "quarterdeck"))
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise QuarterdeckError("cannot_save", f"No backup was made in {parent}: {cause}.") from None
    return Backup(str(folder), tasks, size_on_disk(str(folder)))


def restore(home: Home, backup: Path) -> Restored:
    """No daemon may run. Nothing is deleted or overwritten, and the queue is left paused."""
    state, database = Path(home.state), Path(home.database)
    workspaces = _examine(backup / database.name)
    with tempfile.TemporaryDirectory(dir=home.folder("temp")) as scratch:
        tasks = _copy_database(backup / database.name, draft := Path(scratch, database.name))
        with closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            copy.execute(*statement(Paused(True)))  # what it has queued may have run since
        for name in KEPT:
            _copy(backup / name, state / name, _unless_there)
        # A worktree that the backup does not know would be taken for a half-made one.
        newer = [
            p for p in Path(home.folder("worktrees")).iterdir() if _folder(p) not in workspaces
        ]
        old = [path for end in ("", "-wal", "-shm") if (path := Path(f"{database}{end}")).exists()]
        aside = _unused(state, "replaced")
        for path in (*newer, *old):
            os.renames(path, aside / path.relative_to(state))
        draft.rename(database)
    return Restored(tasks, str(aside) if aside.exists() else None, len(newer))


def _examine(path: Path) -> set[str]:
    """The worktrees that its tasks have."""
    if not path.is_file():
        problem = f"is no backup: it has no {path.name}. Name a folder that `qd backup` made"
    elif cause := find_damage(path, thorough=True):
        problem = f"is damaged ({cause}). Try an earlier backup"
    else:
        with read_only(path) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            if 0 < version <= len(MIGRATIONS):
                return {workspace for (workspace,) in database.execute(_WORKSPACES)}
        problem = "is from a newer Quarterdeck. Upgrade it" if version else "has no records"
    raise Refused("bad_backup", f"{path.parent} {problem}. Nothing was changed.")


def _folder(worktree: Path) -> str:
    return str(worktree).removesuffix(".aside")


def _copy_database(source: Path, destination: Path) -> int:
    """As it was at one moment, with no writer held up. Returns the number of its tasks."""
    destination.touch(0o600)
    with read_only(source) as original, closing(sqlite3.connect(destination)) as copy:
        original.backup(copy)
        return int(copy.execute("SELECT count(*) FROM tasks").fetchone()[0])


def _copy(source: Path, destination: Path, copy_file: Callable[[Path, Path], None]) -> None:
    if source.is_dir():
        destination.mkdir(0o700, exist_ok=True)
        for inner in source.iterdir():
            _copy(inner, destination / inner.name, copy_file)
    elif source.is_file():
        copy_file(source, destination)


def _unless_gone(source: Path, destination: Path) -> None:
    with suppress(FileNotFoundError):  # it was pruned meanwhile
        shutil.copy2(source, destination)


def _unless_there(source: Path, destination: Path) -> None:
    if not destination.exists():
        shutil.copy2(source, destination)


def _unused(parent: Path, stem: str) -> Path:
    name = f"{stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    taken = len(list(parent.glob(f"{name}*")))
    return parent / (f"{name}-{taken + 1}" if taken else name)
