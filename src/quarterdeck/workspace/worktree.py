"""A detached worktree of our own, in which an agent or the checks work."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.system.files import leads_within, remove_folder
from quarterdeck.system.waiting import uninterrupted
from quarterdeck.workspace.base import TOOL_CACHES, Workspace, stage, survey
from quarterdeck.workspace.git import GitError
from quarterdeck.workspace.installed import fingerprint, installed
from quarterdeck.workspace.repository import Repository
from quarterdeck.workspace.spares import Spares
from quarterdeck.workspace.submodules import Submodules

# A folder that set-up filled with more files than this is disowned whole, as a virtualenv is.
_FEW_FILES = 200
_REMOVED = "removed"


class Worktree(Workspace):
    def __init__(self, repository: Repository, path: str, ref: str) -> None:
        """Open one that exists."""
        super().__init__(repository, path, ref, _admin_folder(repository, path))
        self.submodules = Submodules(repository, self.git, path, self.admin)
        self._aside = f"{path}.aside"
        self._testing = self.admin / "quarterdeck-testing"

    @classmethod
    async def create(
        cls, repository: Repository, path: str, ref: str, commit: str, spares: Spares
    ) -> "Worktree":
        """Anything at `path` is replaced, so it must hold nobody's work."""
        await remove_folder(path)
        try:
            async with repository.worktrees_lock:
                # Twice forced, it takes over the entry of a worktree that was deleted or half made.
                options = ("--quiet", "--force", "--force", "--detach", "--no-checkout")
                await repository.git.run("worktree", "add", *options, path, commit)
            worktree = cls(repository, path, ref)
            worktree._write_excludes(TOOL_CACHES)
            spares.take(repository.git_dir, path, worktree.admin / "index")
            await worktree.restore_tracked(commit)
        except BaseException:
            async with repository.worktrees_lock:
                await remove_unused(Path(path))
            raise
        return worktree

    async def commit(self, parent: str, message: str) -> tuple[str, str]:
        self.require_there()
        await self.submodules.require_unchanged()
        found = await survey(self.git)
        known = set(self._read("known"))
        left = [name for name in found.ignored if not (name in known or name.endswith(TOOL_CACHES))]
        self._write("left", left)
        self.left_behind = tuple(name.encode(errors="replace").decode() for name in left)
        tree = await stage(self.git, found, self._withheld())
        self.require_there()
        commit = await self.repository.commit(tree, [parent], message)
        updates = f"option no-deref\nupdate HEAD {commit}\nupdate {self._ref} {commit}\n"
        await self.git.run("update-ref", "--stdin", stdin=updates)
        return commit, tree

    @asynccontextmanager
    async def under_test(self, commit: str) -> AsyncIterator[None]:
        """The agent's ignored files will not land, so the checks do not get to see them."""
        self._testing.touch()
        self._move(self._read("left"), self.path, self._aside)
        try:
            yield
        finally:
            await uninterrupted(self._after_test(commit))

    async def reset(self, commit: str) -> None:
        """Make the folder match the commit. Ignored files stay; all else is thrown away."""
        await self.restore_tracked(commit)
        kept = [f"--exclude={_pattern(name)}" for name in self._withheld()]
        await self.git.run("clean", "--quiet", "-ffd", *kept)

    async def restore_tracked(self, commit: str) -> None:
        # Not `reset --hard`, which would move any branch that somebody has checked out here.
        await self.git.run("checkout", "--quiet", "--force", "--detach", commit, "--")

    async def edits_since(self, commit: str) -> str | None:
        """A commit of whatever is here that `commit` lacks, if anything."""
        head = await self.git.text("rev-parse", "HEAD")
        if head == commit and not (await survey(self.git)).dirty:
            return None
        tree = await self.current_tree()
        if tree == await self.repository.tree_of(commit):
            return None
        return await self.repository.commit(tree, [commit, head], "Uncommitted work")

    async def preserve(self, commit: str) -> tuple[str, str] | None:
        """Keep the commit alive, and anything beyond it under a recovery ref: its name and tip."""
        await self.repository.set_ref(self._ref, commit)
        if not (edits := await self.edits_since(commit)):
            return None
        name = f"{self._ref}.recovery/{edits[:12]}"
        await self.repository.set_ref(name, edits)
        return name, edits

    @property
    def copied(self) -> list[str]:
        return sorted(self._withheld())

    def withhold(self, names: Iterable[str]) -> None:
        """These were copied in, and are never committed whatever `.gitignore` comes to say."""
        self._write("copied", {*self._withheld(), *names})
        self._exclude(names)

    async def adopt_set_up(self, commit: str) -> None:
        """From now on, ignore the untracked files that are here: set-up made them."""
        if (found := await survey(self.git)).changed:
            await self.restore_tracked(commit)
        if found.untracked:
            options = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
            tops = set(await self.git.names("ls-files", *options))
            by_top = defaultdict(list)
            for name in found.untracked:
                folders = (name[: slash.end()] for slash in re.finditer("/", name))
                by_top[next((folder for folder in folders if folder in tops), name)].append(name)
            for top, names in by_top.items():
                self._exclude(names if len(names) <= _FEW_FILES else [top])
            found = await survey(self.git)
        self._note_ignored(found.ignored)

    async def note_installed(self) -> None:
        """The packages that are here now are what the project declares."""
        self._write("installed", await self._installed_state())

    async def drop_installed_if_changed(self) -> bool:
        """What an agent installs or patches by hand will not land, so checks must not need it."""
        if not (noted := self._read("installed")) or noted == await self._installed_state():
            return False
        for path in (Path(self.path, name) for name in self._installed()):
            if not leads_within(path.parent, self.path):
                continue
            if path.is_dir() and not path.is_symlink():
                await remove_folder(str(path))
            else:
                path.unlink(missing_ok=True)
        return True

    def require_there(self) -> None:
        """An agent makes a deleted folder again, and a commit of that would delete every file."""
        if not os.path.isdir(self.path):
            problem = f"The worktree {self.path} was deleted"
            advice = "A retry starts again from its last commit."
            raise QuarterdeckError("bad_workspace", f"{problem}. {advice}")
        _admin_folder(self.repository, self.path)

    @property
    def littered(self) -> bool:
        """Checks were cut short here, and what they wrote has not been taken away."""
        return self._testing.exists()

    def forget_test(self) -> None:
        self._testing.unlink(missing_ok=True)

    def recover(self) -> None:
        """For use when nothing runs here, after something may have been killed."""
        (self.admin / "index.lock").unlink(missing_ok=True)
        self._move(self._read("left"), self._aside, self.path)

    async def retire(self, commit: str, spares: Spares) -> None:
        """Remove it, handing its tracked files on to a later worktree."""
        with suppress(GitError, OSError):
            if spares.has_room(self.repository.git_dir) and not self.submodules.paths:
                await self.restore_tracked(commit)
                await self.git.run("clean", "--quiet", "-ffdx")
                await spares.keep(self.repository.git_dir, self.path, self.admin / "index")
        await self.remove()

    async def remove(self) -> None:
        with suppress(FileNotFoundError):  # renamed first, so that a crash leaves no half of it
            await remove_folder(str(Path(self.path).rename(f"{self.path}.{_REMOVED}")))
        await remove_folder(self._aside)
        async with self.repository.worktrees_lock:
            await remove_folder(str(self.admin))

    async def _after_test(self, commit: str) -> None:
        if (found := await survey(self.git)).dirty:
            await self.reset(commit)
        self.forget_test()
        self._note_ignored(found.ignored)
        await self.note_installed()
        self._move(self._read("left"), self._aside, self.path)

    def _installed(self) -> list[str]:
        return installed(self._read("known"), self._withheld())

    async def _installed_state(self) -> list[str]:
        names = self._installed()
        return [await asyncio.to_thread(fingerprint, self.path, names)] if names else []

    def _note_ignored(self, names: list[str]) -> None:
        """Remember them as not the agent's. One that a check made too stays the agent's."""
        self._write("known", set(names) - set(self._read("left")))

    def _move(self, names: Iterable[str], source: str, destination: str) -> None:
        for name in (name.rstrip("/") for name in names):
            old, new = Path(source, name), Path(destination, name)
            # A check may have put a link in the way, and we are not in the sandbox.
            inside = leads_within(old.parent, source) and leads_within(new.parent, destination)
            if inside and os.path.lexists(old):
                if os.path.lexists(new):
                    os.makedirs(self._aside, exist_ok=True)
                    new.rename(Path(self._aside, f".displaced-{os.urandom(6).hex()}"))
                new.parent.mkdir(parents=True, exist_ok=True)
                old.rename(new)

    def _withheld(self) -> list[str]:
        return self._read("copied")

    def _exclude(self, names: Iterable[str]) -> None:
        with self._excludes.open("ab") as excludes:
            excludes.writelines(os.fsencode(_pattern(name)) + b"\n" for name in names)

    def _read(self, kind: str) -> list[str]:
        try:
            return os.fsdecode((self.admin / f"quarterdeck-{kind}").read_bytes()).split("\0")[:-1]
        except FileNotFoundError:
            return []

    def _write(self, kind: str, names: Iterable[str]) -> None:
        file = self.admin / f"quarterdeck-{kind}"
        if listed := "".join(f"{name}\0" for name in names):
            file.write_bytes(os.fsencode(listed))
        else:
            file.unlink(missing_ok=True)


async def remove_abandoned(folder: str) -> None:
    """The worktrees that held only checks, or were being removed, when the daemon died."""
    for path in Path(folder).iterdir():
        if path.suffix in (".check", f".{_REMOVED}"):
            await remove_unused(path)


async def forget_missing(repository: Repository, folder: str) -> None:
    """As `git worktree prune` does, but only for those that were in our folder."""
    async with repository.worktrees_lock:
        for note in list(Path(repository.git_dir).glob("worktrees/*/gitdir")):
            with suppress(OSError, UnicodeDecodeError):
                path = Path(note.parent, note.read_text().removesuffix("\n")).resolve().parent
                if path.parent == Path(folder).resolve() and not path.exists():
                    await remove_folder(str(note.parent))


async def remove_unused(path: Path) -> None:
    """A worktree that holds nobody's work."""
    with suppress(OSError, UnicodeDecodeError):
        admin = _named_admin_folder(str(path))
        if (
            Path(admin, (admin / "gitdir").read_text().strip()).resolve()
            == (path / ".git").resolve()
        ):
            await remove_folder(str(admin))
    await remove_folder(str(path))


def _named_admin_folder(path: str) -> Path:
    named = Path(path, ".git").read_text().removeprefix("gitdir: ").removesuffix("\n")
    return Path(path, named).resolve()


def _pattern(name: str) -> str:
    """The ignore pattern that matches this path alone."""
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?")


def _admin_folder(repository: Repository, path: str) -> Path:
    with suppress(OSError, UnicodeDecodeError):
        folder = _named_admin_folder(path)
        if folder.parent == Path(repository.git_dir, "worktrees").resolve() and folder.is_dir():
            return folder
    raise QuarterdeckError(
        "bad_workspace",
        f"{path} is no longer a worktree of {repository.git_dir}. Its files are untouched: "
        "move the folder away, and a retry starts again from the last commit.",
    )
