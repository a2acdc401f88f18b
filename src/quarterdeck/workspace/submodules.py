"""Submodules in a worktree: plain files from the user's own copies, to be read and not changed."""

import os
from pathlib import Path

import msgspec

from quarterdeck.model.status import Halt, Reason
from quarterdeck.system.files import remove_folder
from quarterdeck.workspace.git import Git, GitError
from quarterdeck.workspace.repository import Repository


class Submodules:
    def __init__(self, repository: Repository, git: Git, worktree: str, admin: Path) -> None:
        self._outside, self._git, self._worktree, self._admin = (
            repository.outside,
            git,
            worktree,
            admin,
        )
        self._list = admin / "quarterdeck-submodules"

    @property
    def paths(self) -> list[str]:
        return [os.path.join(self._worktree, name) for name in self._known()]

    async def fill(self, checkout: str, commit: str) -> None:
        """No network is used. One that the user has not checked out stays empty here too."""
        known: dict[str, str | None] = {}
        if os.path.exists(os.path.join(self._worktree, ".gitmodules")):
            await self._fill(self._git, commit, checkout, "", known)
            self._list.write_bytes(msgspec.json.encode(known))

    async def require_unchanged(self) -> None:
        """git would leave such changes out of the commit without a word."""
        for number, (name, git_dir) in enumerate(self._known().items()):
            folder = os.path.join(self._worktree, name)
            if not os.path.isdir(folder):
                continue
            if git_dir is None:
                changed = os.listdir(folder)
            else:
                git = self._view(git_dir, name, number)
                changed = await git.fields(
                    "ls-files", "--modified", "--others", "--exclude-standard"
                )
            if changed := [each for each in changed if "__pycache__" not in each]:
                raise Halt(
                    Reason.AGENT_FAILED,
                    f"{name}/{changed[0]} was changed, but {name} is a submodule and that cannot "
                    "land. Undo it in the worktree and retry, or run a task in the submodule.",
                )

    async def _fill(
        self, git: Git, commit: str, checkout: str, prefix: str, known: dict[str, str | None]
    ) -> None:
        for entry in await git.fields("ls-tree", "-r", "--full-tree", commit):
            facts, _, name = entry.partition("\t")
            if not facts.startswith("160000"):
                continue
            name, pinned, number = prefix + name, facts.split()[2], len(known)
            known[name] = None
            source, folder = os.path.join(checkout, name), os.path.join(self._worktree, name)
            if (
                not os.path.exists(os.path.join(source, ".git"))
                or os.path.realpath(folder) != folder
            ):
                continue
            git_dir = await self._outside.at(source).text("rev-parse", "--absolute-git-dir")
            known[name] = git_dir
            await remove_folder(folder)
            os.makedirs(folder)
            inner = self._view(git_dir, name, number)
            try:
                await inner.run("read-tree", "--reset", "-u", pinned)
            except GitError:
                advice = "Run `git submodule update --recursive` in your checkout, then retry."
                problem = f"Your submodule {name} lacks the commit {pinned[:8]}. {advice}"
                raise Halt(Reason.SETUP_FAILED, problem) from None
            await self._fill(inner, pinned, checkout, f"{name}/", known)

    def _view(self, git_dir: str, name: str, number: int) -> Git:
        folder = os.path.join(self._worktree, name)
        git = self._outside.at(folder, f"--git-dir={git_dir}", f"--work-tree={folder}")
        return git.with_variables({"GIT_INDEX_FILE": str(self._admin / f"submodule-{number}")})

    def _known(self) -> dict[str, str | None]:
        if not self._list.exists():
            return {}
        return msgspec.json.decode(self._list.read_bytes(), type=dict[str, str | None])
