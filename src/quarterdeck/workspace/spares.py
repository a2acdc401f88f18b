"""The tracked files of finished worktrees, so that the next one need not write them all again.

A spare is a folder and its index. It is unknown to the repository, and holds nobody's work.
"""

import hashlib
import os
import shutil
import time
from pathlib import Path

from quarterdeck.system.files import remove_folder

PER_REPOSITORY = 2
IN_ALL = 8


class Spares:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)

    def has_room(self, git_dir: str) -> bool:
        return len(self._of(git_dir)) < PER_REPOSITORY

    async def keep(self, git_dir: str, worktree: str, index: Path) -> None:
        spare = self.folder / f"{time.time_ns()}-{_key(git_dir)}"
        spare.mkdir(parents=True)
        shutil.copy2(index, spare / "index")  # with its time, which git compares with the files'
        os.rename(worktree, spare / "files")
        for oldest in sorted(self.folder.iterdir())[:-IN_ALL]:
            await self._drop(oldest)

    def take(self, git_dir: str, worktree: str, index: Path) -> None:
        """Fill a worktree that has only its `.git` file, if there is a spare."""
        for files in self._of(git_dir)[-1:]:
            os.replace(Path(worktree, ".git"), files / ".git")
            os.replace(files, worktree)
            shutil.move(files.with_name("index"), index)
            files.parent.rmdir()

    async def clear(self) -> None:
        for spare in list(self.folder.glob("*")):
            await self._drop(spare)

    async def _drop(self, spare: Path) -> None:
        if spare.exists():  # renamed first, so that nobody takes half of it
            await remove_folder(str(spare.rename(spare.with_name(f"{spare.name}.gone"))))

    def _of(self, git_dir: str) -> list[Path]:
        return sorted(self.folder.glob(f"*-{_key(git_dir)}/files"))


def _key(git_dir: str) -> str:
    return hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:12]
