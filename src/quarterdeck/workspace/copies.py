"""Giving a workspace the ignored files that it needs from the user's checkout."""

import filecmp
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from quarterdeck.model.status import Halt, Reason
from quarterdeck.workspace.git import Git

INCLUDE_FILE = ".worktreeinclude"


async def included_files(git: Git, root: str) -> list[str]:
    """Ignored files that `.worktreeinclude` matches. It has the syntax of `.gitignore`."""
    if not os.path.isfile(patterns := os.path.join(root, INCLUDE_FILE)):
        return []
    git = git.at(root)
    matched = await git.fields("ls-files", "--others", "--ignored", f"--exclude-from={patterns}")
    listed = "".join(f"{name}\0" for name in matched)
    return await git.fields("check-ignore", "--stdin", stdin=listed, ok=(0, 1))


def differing(names: Iterable[str], source: str, destination: str) -> list[str]:
    """The copied files that are no longer as the user has them. Folders are not looked into."""
    found = []
    for name in names:
        old, new = Path(source, name), Path(destination, name)
        with suppress(OSError):
            if old.is_file() and new.is_file() and not filecmp.cmp(old, new):
                found.append(name)
    return found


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
            if not new.resolve().is_relative_to(Path(destination).resolve()):
                raise Halt(
                    Reason.SETUP_FAILED, f"Cannot copy {name}: it leads out of the workspace."
                )
            new.parent.mkdir(parents=True, exist_ok=True)
            if old.is_dir():
                shutil.copytree(old, new, symlinks=True)
            else:
                shutil.copy2(old, new)
            copied.append(os.path.normpath(name))
    return copied
