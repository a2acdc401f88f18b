"""Giving a workspace the ignored files that it needs from the user's checkout."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from quarterdeck.model.status import Halt, Reason
from quarterdeck.system.files import leads_within
from quarterdeck.system.paths import write_private
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.installed import fingerprint
from quarterdeck.workspace.worktree import Worktree

INCLUDE_FILE = ".worktreeinclude"
_NOTE = "quarterdeck-copies"


async def included_files(git: Git, root: str) -> list[str]:
    """Ignored files that `.worktreeinclude` matches. It has the syntax of `.gitignore`."""
    if not os.path.isfile(patterns := os.path.join(root, INCLUDE_FILE)):
        return []
    git = git.at(root)
    matched = await git.fields("ls-files", "--others", "--ignored", f"--exclude-from={patterns}")
    listed = "".join(f"{name}\0" for name in matched)
    return await git.fields("check-ignore", "--stdin", stdin=listed, ok=(0, 1))


def copy_files(names: Iterable[str], source: str, destination: str) -> list[str]:
    """Returns the files and folders that it made. What is there already is left as it is."""
    copied = []
    for name in names:
        old, new = Path(source, name), Path(destination, name)
        if not old.exists():
            continue
        if old.is_dir() and new.is_dir() and not new.is_symlink():
            inner = (os.path.join(name, child) for child in os.listdir(old) if child != ".git")
            copied += copy_files(inner, source, destination)
        elif not os.path.lexists(new):
            _require_inside(new, destination, name)
            new.parent.mkdir(parents=True, exist_ok=True)
            if old.is_dir():
                shutil.copytree(old, new, symlinks=True)
            else:
                shutil.copy2(old, new)
            copied.append(os.path.normpath(name))
    return copied


def note_copies(worktree: Worktree) -> None:
    """Before an agent starts. A note from a turn that was cut short stands. It blocks."""
    if worktree.copied and not (note := worktree.admin / _NOTE).exists():
        write_private(str(note), json.dumps(_fingerprints(worktree)).encode())


def restore_copies(worktree: Worktree, source: str) -> list[str]:
    """Copy afresh whichever have changed since the note, and return their names. It blocks."""
    if not (note := worktree.admin / _NOTE).exists():
        return []
    noted = json.loads(note.read_text())
    edited = [name for name, now in _fingerprints(worktree).items() if noted.get(name) != now]
    for path in (Path(worktree.path, name) for name in edited):
        _require_inside(path.parent, worktree.path, path.name)
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif os.path.lexists(path):
            path.unlink()
    copy_files(edited, source, worktree.path)
    note.unlink()
    return edited


def _fingerprints(worktree: Worktree) -> dict[str, str]:
    return {name: fingerprint(worktree.path, [name], exact=True) for name in worktree.copied}


def _require_inside(path: Path, workspace: str, name: str) -> None:
    if not leads_within(path, workspace):
        raise Halt(Reason.SETUP_FAILED, f"Cannot copy {name}: it leads out of the workspace.")
