"""Letting a sandboxed agent stage and commit without writing to the repository."""

import os
import shutil
from contextlib import suppress

from quarterdeck.system.sandbox import TEMP, Overlay
from quarterdeck.workspace.worktree import Worktree

_REAL = f"{TEMP}/.git-stores"


def private_git(worktree: Worktree, scratch: str) -> tuple[Overlay, ...]:
    """Throwaway copies of the index and HEAD, and an object store on top of the real one.

    Its commits go with them. What counts is the files, which we commit ourselves.
    """
    os.makedirs(admin := os.path.join(scratch, "admin"))
    for name in ("HEAD", "commondir", "gitdir", "index"):
        with suppress(FileNotFoundError):
            shutil.copy2(worktree.admin / name, admin)
    os.makedirs(os.path.join(scratch, "objects", "info"))
    with open(os.path.join(scratch, "objects", "info", "alternates"), "w") as alternates:
        alternates.write(f"{_REAL}/objects\n")
    overlays = [Overlay(admin, str(worktree.admin), writable=True)]
    for store in ("objects", "lfs"):  # Git LFS looks beside the alternate for its own
        if os.path.isdir(
            real := os.path.realpath(os.path.join(worktree.repository.git_dir, store))
        ):
            os.makedirs(private := os.path.join(scratch, store), exist_ok=True)
            overlays += [Overlay(real, f"{_REAL}/{store}", False), Overlay(private, real, True)]
    return tuple(overlays)


def uses_large_files(worktree: Worktree) -> bool:
    """With Git LFS, even `git status` writes to the repository."""
    return os.path.isdir(os.path.join(worktree.repository.git_dir, "lfs"))
