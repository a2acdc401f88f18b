"""The user's own folder, worked on in place.

Its snapshots go into a repository of ours, so nothing is committed, staged or stashed in theirs,
and it need not be a repository at all. Nothing here ever writes to the folder.
"""

import hashlib
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from quarterdeck.model.status import Halt, Reason
from quarterdeck.system.waiting import uninterrupted
from quarterdeck.workspace.base import TOOL_CACHES, Workspace, stage, survey
from quarterdeck.workspace.git import Git, GitError
from quarterdeck.workspace.repository import Repository

MAX_NEW_BYTES = 2 << 30


def shadow_path(shadows: str, folder: str) -> str:
    return os.path.join(shadows, hashlib.sha256(os.fsencode(folder)).hexdigest()[:16])


async def make_shadow(git: Git, path: str) -> None:
    attributes = Path(path, "info", "attributes")
    if not attributes.exists():
        await git.run("init", "--quiet", "--bare", "--template=", path)
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_text(
            "* -filter -text -ident -working-tree-encoding\n"
        )  # bytes as they are


class Folder(Workspace):
    def __init__(self, shadow: Repository, path: str, ref: str) -> None:
        super().__init__(shadow, path, ref, Path(shadow.git_dir))
        self._mark = f"{ref}.mark"  # the last snapshot, after which changes are the agent's
        own = b""
        with suppress(OSError):
            own = Path(path, ".git", "info", "exclude").read_bytes()
        self._write_excludes((*TOOL_CACHES, "node_modules/", ".venv/"), own)

    async def baseline(self) -> str:
        (self.admin / "index.lock").unlink(missing_ok=True)
        with suppress(GitError):  # files that their repository tracks in spite of its ignore rules
            theirs = self.repository.outside.at(self.path)
            names = await theirs.names("ls-files", "--cached", "--ignored", "--exclude-standard")
            listed = "".join(f"{name}\0" for name in names)
            await self.git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=listed)
        commit = await self._snapshot()
        await self.repository.set_ref(f"{self._ref}.base", commit)
        return commit

    async def commit(self, parent: str, message: str) -> tuple[str, str]:
        before = await self.git.text("rev-parse", self._mark)
        after = await self._snapshot()
        merge = await self.repository.apply(before, after, parent)
        tree = await self.repository.tree_of(after) if merge.conflicts else merge.tree
        commit = await self.repository.commit(tree, [parent], message)
        await self.repository.set_ref(self._ref, commit)
        return commit, tree

    @asynccontextmanager
    async def under_test(self, commit: str) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await uninterrupted(self._snapshot())

    async def _snapshot(self) -> str:
        found = await survey(self.git)
        size = 0
        for name in found.untracked:
            with suppress(OSError):
                size += os.lstat(os.path.join(self.path, name)).st_size
        if size > MAX_NEW_BYTES:
            advice = "Name its large files in .gitignore, then retry."
            problem = f"{self.path} has over {MAX_NEW_BYTES >> 30} GiB to keep track of. {advice}"
            raise Halt(Reason.SETUP_FAILED, problem)
        commit = await self.repository.commit(await stage(self.git, found), [], "Snapshot")
        await self.repository.set_ref(self._mark, commit)
        return commit
