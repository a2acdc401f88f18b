"""Letting a sandboxed agent stage and commit without writing to the repository."""

import os
import shutil
import zlib
from collections.abc import Sequence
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
    with suppress(FileNotFoundError):  # where such a repository keeps the real HEAD
        shutil.copytree(worktree.admin / "reftable", os.path.join(admin, "reftable"))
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


async def conceal(worktree: Worktree, scratch: str, files: Sequence[str]) -> tuple[Overlay, ...]:
    """For those hidden files that are tracked: the private git takes them to be unchanged.

    Their present content is blanked in the object store too, unless it has been packed.
    """
    names = [f":(literal){os.path.relpath(file, worktree.path)}" for file in files]
    git = worktree.git.with_variables({"GIT_INDEX_FILE": os.path.join(scratch, "admin", "index")})
    entries = await git.names("ls-files", "--stage", "--", *names) if names else []
    if not (blobs := {entry.partition("\t")[2]: entry.split()[1] for entry in entries}):
        return ()
    await git.run("update-index", "--skip-worktree", "--", *blobs)
    with open(blank := os.path.join(scratch, "blank"), "wb") as file:
        file.write(zlib.compress(b"blob 0\0"))
    loose = (os.path.join("objects", blob[:2], blob[2:]) for blob in blobs.values())
    return tuple(
        Overlay(blank, f"{_REAL}/{path}", False)
        for path in loose
        if os.path.exists(os.path.join(worktree.repository.git_dir, path))
    )


def uses_large_files(worktree: Worktree) -> bool:
    """With Git LFS, even `git status` writes to the repository."""
    return os.path.isdir(os.path.join(worktree.repository.git_dir, "lfs"))
