"""What a worktree and a folder worked on in place have in common."""

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from quarterdeck.system.environment import expand_home
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.repository import Repository

# What running the tests leaves behind, also in a repository that does not ignore it.
TOOL_CACHES = ("__pycache__/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/")


@dataclass
class Survey:
    """How a folder differs from its index. A name that ends in `/` is a whole folder."""

    changed: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)  # a folder here is a nested repository
    ignored: list[str] = field(default_factory=list)

    @property
    def dirty(self) -> bool:
        return bool(self.changed or self.untracked)


class Workspace(ABC):
    def __init__(self, repository: Repository, path: str, ref: str, admin: Path) -> None:
        """`ref` keeps its commits alive, and `admin` is the git folder that has its index."""
        self.repository, self.path, self.admin, self._ref = repository, path, admin, ref
        self._excludes = admin / "quarterdeck-exclude"
        self.left_behind: tuple[str, ...] = ()  # ignored files of the agent's, as last committed
        self.git = repository.outside.at(
            path,
            *(f"--git-dir={admin}", f"--work-tree={path}"),
            *("-c", f"core.excludesFile={self._excludes}"),
            *("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"),
        )

    @abstractmethod
    async def commit(self, parent: str, message: str) -> tuple[str, str]:
        """Commit the agent's work. Returns the commit and its tree."""

    @abstractmethod
    def under_test(self, commit: str) -> AbstractAsyncContextManager[None]:
        """While checks run. What they write is in no later commit."""

    async def current_tree(self) -> str:
        """What a commit would hold now, found without disturbing whoever works here."""
        return await tree_of_files(self.git, self.admin / "index", self._withheld())

    def _withheld(self) -> list[str]:
        return []

    def _write_excludes(self, patterns: Iterable[str], *more: bytes) -> None:
        """Ours take the place of the user's global file, so that goes in too."""
        env = self.repository.git.env
        default = os.path.join(env.get("XDG_CONFIG_HOME") or "~/.config", "git", "ignore")
        users = Path(expand_home(self.repository.config.get("core.excludesfile", default), env))
        parts = [*map(str.encode, patterns), *more]
        with suppress(OSError):
            parts.append(users.read_bytes())
        self._excludes.write_bytes(b"\n".join([*parts, b""]))


async def survey(git: Git) -> Survey:
    options = ("--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
    found = Survey()
    for entry in await git.names("status", "--no-renames", *options):
        lists = {"??": found.untracked, "!!": found.ignored}
        lists.get(entry[:2], found.changed).append(entry[3:])
    return found


async def stage(git: Git, found: Survey, withheld: Iterable[str] = ()) -> str:
    """Put every file into the index, and return its tree."""
    # git would record a nested repository as a bare link, without its files. It looks inside
    # once the index has anything there, and `add` then drops the entry that names no file.
    while nested := [name for name in found.untracked if name.endswith("/")]:
        blob = await git.text("hash-object", "-w", "--stdin")
        entries = "".join(f"100644 {blob}\t{name}.quarterdeck-look-inside\0" for name in nested)
        await git.run("update-index", "-z", "--index-info", stdin=entries)
        found = await survey(git)
        if set(nested) & set(found.untracked):
            break
    shown = [w for w in withheld if any(f"{n}/".startswith(f"{w}/") for n in found.untracked)]
    await git.run("add", "--all", "--", ".", *(f":(exclude,literal){name}" for name in shown))
    return await git.text("write-tree")


async def tree_of_files(git: Git, index: Path, withheld: Iterable[str] = ()) -> str:
    """The files as they are now, by way of a copy of the index."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = os.path.join(scratch, "index")
        with suppress(FileNotFoundError):
            shutil.copy2(index, copy)
        git = git.with_variables({"GIT_INDEX_FILE": copy})
        return await stage(git, await survey(git), withheld)
