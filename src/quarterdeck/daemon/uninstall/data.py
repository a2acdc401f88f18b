"""Deleting our files by name. The home may be a folder that holds other things too."""

import os
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from quarterdeck.agents.records import usual_install_root
from quarterdeck.agents.shelf import Shelf
from quarterdeck.agents.vendor import VENDORS
from quarterdeck.config.load import read
from quarterdeck.config.reference import template
from quarterdeck.config.settings import Settings
from quarterdeck.model.removal import Removal
from quarterdeck.system.files import remove_folder
from quarterdeck.system.paths import Home

DATABASE = "quarterdeck.db"
# All that we put in a host's state. The lock goes last.
OURS = (
    *("attachments", "briefs", "cache", "children", "connection-test", "conversations", "drafts"),
    *("jobs", "logs", "prices", "reports", "seen", "shadows", "spares", "temp", "terminals"),
    *("trust", "worktrees", "agents.json", "figures.json", "registrations.json"),
    *("last-good-config.toml", "daemon.log", "daemon.log.old"),
    *(f"{DATABASE}-wal", f"{DATABASE}-shm", f"{DATABASE}.schema-*", DATABASE, "daemon"),
)


def leave(home: Home, used: bool, done: Removal) -> None:
    if used:
        done.leaves("data", home.state, "history, logs and the ledger")
    _leave_agents(home, done)
    if os.path.lexists(home.config_file):
        done.leaves("settings", home.config_file)


async def purge(home: Home, used: bool, done: Removal) -> None:
    if used:
        names = os.listdir(home.state)
        for path in (Path(home.state, n) for ours in OURS for n in names if fnmatchcase(n, ours)):
            await _remove(path, done)
        done.did("data", home.state, "history, logs and the ledger")
        for path in sorted(Path(home.state).iterdir()):
            done.leaves("file", path, "not known to be ours")
        _remove_if_empty(home.state)
    others = [path.parent for path in Path(home.data).glob(f"*/{DATABASE}")]
    for state in others:
        done.leaves("data", state, "another host's, which uses the same settings and agents")
    if used and not others:
        _remove_if_empty(home.data)
        await _purge_agents(usual_install_root(home), done)
        untouched = read(home.config_file, Settings).text == template()
        if untouched and not os.path.islink(home.config_file):
            await _remove(Path(home.config_file), done)
            done.did("settings", home.config_file, "they set nothing")
        if not home.root:
            _remove_if_empty(os.path.dirname(home.config_file))
    _leave_agents(home, done)
    if os.path.lexists(home.config_file):
        done.leaves("settings", home.config_file, "yours to delete")


async def _purge_agents(root: str, done: Removal) -> None:
    emptied = False
    for agent, shelf in _shelves(root):
        shelf.clear()
        for copy in shelf.leftovers():
            await _remove(Path(copy), done)
        _remove_if_empty(shelf.folder)
        Path(root, f".{agent}.lock").unlink(missing_ok=True)
        done.did("agent", shelf.folder)
        emptied = True
    if emptied:
        _remove_if_empty(root)


def _leave_agents(home: Home, done: Removal) -> None:
    """A root that the user named may serve other homes, so it is never purged."""
    named = read(home.config_file, Settings).settings.install_root
    for root in dict.fromkeys(filter(None, (usual_install_root(home), named))):
        for _, shelf in _shelves(os.path.expanduser(root)):
            done.leaves("agent", shelf.folder, "Quarterdeck installed it")


def _shelves(root: str) -> list[tuple[str, Shelf]]:
    shelves = ((a, Shelf(os.path.join(root, a), vendor.program)) for a, vendor in VENDORS.items())
    return [(agent, shelf) for agent, shelf in shelves if shelf.contents]


async def _remove(path: Path, done: Removal) -> None:
    """A link goes, and what it leads to stays."""
    if path.is_dir() and not path.is_symlink():
        await remove_folder(str(path))
    else:
        with suppress(OSError):
            path.unlink()
    if os.path.lexists(path):
        done.failed(f"Cannot remove {path}.")


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
