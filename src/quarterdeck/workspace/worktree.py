"""A detached worktree of our own, in which an agent or the checks work."""

import asyncio
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system.environment import expand_home
from quarterdeck.system.files import remove_folder
from quarterdeck.workspace.repository import Repository

# What running the tests leaves behind, also in a repository that does not ignore it.
_NEVER_COMMITTED = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/")


class Worktree:
    def __init__(self, repository: Repository, path: str, ref: str) -> None:
        """Open one that exists. `ref` keeps its commits alive, also after it is removed."""
        self.repository, self.path, self._ref = repository, path, ref
        self._admin = _admin_folder(repository, path)
        self._excludes = self._admin / "quarterdeck-exclude"
        self.git = repository.outside.at(
            path,
            *(f"--git-dir={self._admin}", f"--work-tree={path}"),
            *("-c", f"core.excludesFile={self._excludes}"),
        )

    @classmethod
    async def create(cls, repository: Repository, path: str, ref: str, commit: str) -> "Worktree":
        """Anything at `path` is replaced, so it must hold nobody's work."""
        await remove_folder(path)
        async with repository.worktrees_lock:
            # Twice forced, it takes over the entry of a worktree that was deleted or half made.
            options = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
            await repository.git.run("worktree", "add", *options, path, commit)
        worktree = cls(repository, path, ref)
        worktree._excludes.write_bytes(
            b"\n".join([*map(str.encode, _NEVER_COMMITTED), _users_excludes(repository), b""])
        )
        await worktree.git.run("reset", "--quiet", "--hard")
        return worktree

    async def commit(self, parent: str, message: str) -> tuple[str, str]:
        """Commit all that is in the folder. Returns the commit and its tree."""
        await self._flatten_nested_repositories()
        await self.git.run("add", "--all")
        tree = await self.git.text("write-tree")
        commit = await self.repository.commit(tree, [parent], message)
        updates = f"option no-deref\nupdate HEAD {commit}\nupdate {self._ref} {commit}\n"
        await self.git.run("update-ref", "--stdin", stdin=updates)
        return commit, tree

    async def current_tree(self) -> str:
        """What a commit would hold now, found without disturbing whoever works here."""
        with tempfile.TemporaryDirectory(dir=self._admin) as scratch:
            index = shutil.copy2(self._admin / "index", scratch)
            git = self.git.with_variables({"GIT_INDEX_FILE": str(index)})
            await git.run("add", "--all", "--ignore-errors", ok=(0, 1))
            return await git.text("write-tree")

    async def dirty(self) -> bool:
        options = ("--untracked-files=normal", "--ignore-submodules=dirty")
        return bool(await self.git.fields("status", *options))

    async def reset(self, commit: str) -> None:
        """Make the folder match the commit. Ignored files stay; all else is thrown away."""
        await self.restore_tracked(commit)
        await self.git.run("clean", "--quiet", "-ffd")

    async def restore_tracked(self, commit: str) -> None:
        await self.git.run("reset", "--quiet", "--hard", commit)

    async def preserve(self) -> None:
        """Keep uncommitted work, and commits that somebody made here, under a recovery ref."""
        head = await self.git.text("rev-parse", "HEAD")
        if await self.dirty():
            await self._flatten_nested_repositories()
            head = await self.repository.commit(await self.current_tree(), [head], "Recovery")
        await self.repository.set_ref(f"{self._ref}.recovery/{head[:12]}", head)

    async def disown_new_files(self) -> None:
        """From now on, ignore the untracked files that are here: set-up made them."""
        done = await self.git.run("ls-files", "-z", "--others", "--exclude-standard", "--directory")
        with self._excludes.open("ab") as excludes:
            for name in done.stdout.split(b"\0")[:-1]:
                literal = re.sub(rb"[\\*?\[ ]", rb"\\\g<0>", name).replace(b"\n", b"?")
                excludes.write(b"/" + literal + b"\n")

    def release_lock(self) -> None:
        """For use when nothing runs here: a killed git leaves its lock behind."""
        (self._admin / "index.lock").unlink(missing_ok=True)

    async def remove(self) -> None:
        await remove_folder(self.path)
        async with self.repository.worktrees_lock:
            await remove_folder(str(self._admin))

    async def _flatten_nested_repositories(self) -> None:
        """git would record a new nested repository as a bare link, and lose the files in it."""
        others = await self.git.fields("ls-files", "--others", "--exclude-standard")
        nested = [name for name in others if name.endswith("/")]
        for name in nested:
            aside = tempfile.mkdtemp(prefix="nested-", dir=self._admin)
            await asyncio.to_thread(shutil.move, os.path.join(self.path, name, ".git"), aside)
        if nested:
            await self._flatten_nested_repositories()


def _admin_folder(repository: Repository, path: str) -> Path:
    with suppress(OSError, UnicodeDecodeError):
        named = Path(path, ".git").read_text().removeprefix("gitdir: ").removesuffix("\n")
        folder = Path(path, named).resolve()
        if folder.parent == Path(repository.git_dir, "worktrees").resolve() and folder.is_dir():
            return folder
    raise QuarterdeckError(
        "bad_workspace",
        f"{path} is no longer a worktree of {repository.git_dir}. Its files are untouched: "
        "move the folder away, and a retry starts again from the last commit.",
    )


def _users_excludes(repository: Repository) -> bytes:
    env = repository.git.env
    default = os.path.join(env.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
    with suppress(OSError):
        return Path(
            expand_home(repository.config.get("core.excludesfile", default), env)
        ).read_bytes()
    return b""
