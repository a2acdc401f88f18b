"""Commits, merges and refs. Nothing here touches a working folder."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.findings import FileChange
from quarterdeck.workspace.git import Git, GitError

_FALLBACK_IDENTITY = {"name": "Quarterdeck", "email": "quarterdeck@localhost"}
DIFF = ("diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_STATUSES: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}
MAX_TEXT_BYTES = 2_000_000

_trees: dict[str, str] = {}
_worktree_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class Merge:
    """Where there are conflicts, those files in the tree hold markers."""

    tree: str
    conflicts: tuple[str, ...]


class Repository:
    def __init__(self, git: Git, git_dir: str, config: dict[str, str]) -> None:
        self.git_dir, self.config = git_dir, config
        git = git.at(git.cwd, *_hooks_off(config))
        self.outside = git.with_variables(_missing_identity(git, config))  # bound to no folder
        self.git = self.outside.at(git_dir, f"--git-dir={git_dir}")
        # git's own bookkeeping of worktrees fails when one is added as another is removed.
        self.worktrees_lock = _worktree_locks[git_dir]
        self._details: dict[tuple[str, str], tuple[FileChange, ...]] = {}

    @classmethod
    async def open(cls, git: Git, git_dir: str) -> "Repository":
        entries = await git.at("/", f"--git-dir={git_dir}").fields("config", "--list")
        pairs = (entry.partition("\n") for entry in entries)
        return cls(git, git_dir, {key: value if has else "true" for key, has, value in pairs})

    async def tip(self, branch: str) -> str | None:
        """None also for a name that is a revision, such as `main~1`, and not a branch."""
        arguments = ("--verify", "--hash", f"refs/heads/{branch}")
        return await self.git.text("show-ref", *arguments, ok=(0, 1, 128)) or None

    async def tree_of(self, commit: str) -> str:
        """`commit` is a full id, so the answer never changes."""
        return _trees.get(commit) or _remember(
            commit, await self.git.text("rev-parse", f"{commit}^{{tree}}")
        )

    async def contains(self, commit: str, ancestor: str) -> bool:
        done = await self.git.run("merge-base", "--is-ancestor", ancestor, commit, ok=(0, 1, 128))
        return done.code == 0

    async def tips(self, commits: Sequence[str]) -> list[str]:
        """Those that no other of them contains, in the order given."""
        commits = list(dict.fromkeys(commits))
        if len(commits) < 2:
            return commits
        found = (await self.git.text("merge-base", "--independent", *commits)).split()
        return [commit for commit in commits if commit in found]

    async def commit(
        self, tree: str, parents: Sequence[str], message: str, sign: bool = False
    ) -> str:
        options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
        if sign and self.config.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1"):
            options.append("--gpg-sign")
        commit = await self.git.text("commit-tree", *options, tree, stdin=message.strip() + "\n")
        _remember(commit, tree)
        return commit

    async def commit_if_changed(self, tree: str, parent: str, message: str) -> str:
        """A commit for the user's branch, signed if they sign theirs; or `parent` itself."""
        if tree == await self.tree_of(parent):
            return parent
        return await self.commit(tree, [parent], message, sign=True)

    async def replay(self, base: str, result: str, onto: str) -> str:
        """The commits up to `result`, made again on `onto`. Any that conflict are left out."""
        options = ("--reverse", "--topo-order", "--no-merges", "--no-commit-header")
        listing = await self.git.text(
            "rev-list", *options, "--format=%H %P %B%x00", result, f"^{base}"
        )
        for entry in listing.split("\0")[:-1]:
            commit, parent, message = entry.lstrip().split(" ", 2)
            if parent and not (merge := await self.apply(parent, commit, onto)).conflicts:
                onto = await self.commit_if_changed(merge.tree, onto, message)
        return onto

    async def merge(self, ours: str, theirs: str) -> Merge:
        options = ("--write-tree", "--name-only", "--no-messages")
        done = await self.git.run("merge-tree", "-z", *options, ours, theirs, ok=(0, 1))
        tree, *conflicts = done.stdout.decode(errors="replace").rstrip("\0").split("\0")
        if not tree:
            raise GitError("merge-tree", done.stderr)
        if done.code and not conflicts:  # such as a renamed folder, which names no file
            conflicts = ["."]
        return Merge(tree, tuple(dict.fromkeys(conflicts)))

    async def apply(self, base: str, result: str, onto: str) -> Merge:
        """Carry the change from `base` to `result` over to `onto`, and nothing else of either."""
        if onto == base:
            return Merge(await self.tree_of(result), ())
        # merge-tree cannot be told its base before git 2.40, so give both sides that one parent.
        trees = [await self.tree_of(side) for side in (onto, result)]
        sides = [self.commit(tree, [base], "Side") for tree in trees]
        return await self.merge(*await asyncio.gather(*sides))

    async def changed_files(self, old: str, new: str) -> tuple[str, ...]:
        changes = await self.changes(old, new)
        return tuple(sorted({name for c in changes for name in (c.path, c.old_path) if name}))

    async def changes(self, old: str, new: str) -> tuple[FileChange, ...]:
        """With renames found, and lines counted."""
        if (old, new) not in self._details:
            fields = await self.git.fields(*DIFF, "--raw", "--numstat", old, new)
            self._details[old, new] = _parse_changes(fields)
        return self._details[old, new]

    async def with_markers(self, commit: str, files: Sequence[str]) -> list[str]:
        """Those of the files that still hold conflict markers."""
        if not files:
            return []
        paths = [f":(top,literal){name}" for name in files]
        pattern = "^(<<<<<<<|>>>>>>>) [0-9a-f]{40}"  # merge-tree labels each side by its commit
        options = ("--no-color", "-lE", pattern)
        found = await self.git.fields("grep", *options, commit, "--", *paths, ok=(0, 1))
        return [entry.partition(":")[2] for entry in found]

    def diff(self, old: str, new: str) -> AsyncGenerator[str, None]:
        return self.git.stream(*DIFF, "--patch", old, new)

    async def added_lines(self, old: str, new: str, most: int) -> str:
        """The start of the diff with no context."""
        patch = ""
        async with aclosing(self.git.stream(*DIFF, "--patch", "--unified=0", old, new)) as pieces:
            async for piece in pieces:
                if len(patch := patch + piece) >= most:
                    break
        return patch[:most]

    async def texts(self, commit: str, paths: Sequence[str]) -> dict[str, str]:
        """Those of the files that the commit has. One that is too large to read is empty."""
        if not paths:
            return {}
        wanted, texts, blobs = set(paths), {}, {}
        # Asking for a few by name is quicker, but a command line holds only so many.
        named = [f":(top,literal){path}" for path in paths] if len(paths) < 500 else []
        for entry in await self.git.fields("ls-tree", "-r", "--long", commit, "--", *named):
            facts, _, path = entry.partition("\t")
            _, kind, blob, size = facts.split()
            if kind == "blob" and path in wanted:
                texts[path] = ""
                if int(size) <= MAX_TEXT_BYTES:
                    blobs[path] = blob, int(size)
        asked = "".join(f"{blob}\n" for blob, _ in blobs.values())
        data, position = (await self.git.run("cat-file", "--batch", stdin=asked)).stdout, 0
        for path, (_, length) in blobs.items():
            start = data.index(b"\n", position) + 1
            texts[path] = data[start : start + length].decode(errors="replace")
            position = start + length + 1
        return texts

    async def set_ref(self, name: str, commit: str) -> None:
        await self.git.run("update-ref", name, commit)

    async def checkouts_of(self, branch: str) -> list[str]:
        """The working folders that have the branch checked out."""
        async with self.worktrees_lock:
            listing = await self.git.text("worktree", "list", "--porcelain", "-z")
        entries = (entry.split("\0") for entry in listing.split("\0\0"))
        return [
            lines[0].removeprefix("worktree ")
            for lines in entries
            if f"branch refs/heads/{branch}" in lines
            and not any(line.startswith("prunable") for line in lines)
        ]

    async def publish(self, name: str, commit: str, previous: str | None, mark: str) -> str:
        """Put a result on a branch, and return its name.

        `previous` is the name it had. That moves only forwards and while nobody has it checked
        out; otherwise, and when `name` is taken, a numbered name is used. The ref `mark` is set
        with the branch, so that one whose making a crash left unrecorded is known as ours.
        """
        if previous and await self._move_forward(previous, commit):
            return previous
        candidate, number, old = name, 1, "0" * len(commit)
        while True:
            try:
                updates = f"update refs/heads/{candidate} {commit} {old}\nupdate {mark} {commit}\n"
                await self.git.run("update-ref", "--stdin", stdin=updates)
                return candidate
            except GitError:
                if (tip := await self.tip(candidate)) and tip != old:
                    marked = await self.git.text("for-each-ref", "--format=%(objectname)", mark)
                    same = await self.tree_of(tip) == await self.tree_of(commit)
                    ours = same and tip == marked and candidate != previous
                    if ours and not await self.checkouts_of(candidate):
                        old = tip
                        continue
                    number, old = number + 1, "0" * len(commit)
                    candidate = f"{name}-{number}"
                elif "/" in name and await self.tip(name.partition("/")[0]):
                    candidate = name = name.replace("/", "-")  # a branch cannot be a folder too
                else:
                    raise

    async def _move_forward(self, branch: str, commit: str) -> bool:
        tip = await self.tip(branch)
        if tip == commit:
            return True
        if not tip or not await self.contains(commit, tip) or await self.checkouts_of(branch):
            return False
        await self.git.run("update-ref", f"refs/heads/{branch}", commit, tip)
        return True


def _remember(commit: str, tree: str) -> str:
    if len(_trees) > 4096:
        _trees.clear()
    _trees[commit] = tree
    return tree


def _hooks_off(config: dict[str, str]) -> list[str]:
    """git 2.54 runs hooks that its settings declare, and can turn them off only by name."""
    hooks = (key for key in config if key.startswith("hook.") and key.endswith(".event"))
    return [word for key in hooks for word in ("-c", f"{key.removesuffix('event')}enabled=false")]


def _missing_identity(git: Git, config: dict[str, str]) -> dict[str, str]:
    variables = {}
    for role in ("author", "committer"):
        for part, fallback in _FALLBACK_IDENTITY.items():
            name = f"GIT_{role}_{part}".upper()
            given = (git.env.get(name), config.get(f"{role}.{part}"), config.get(f"user.{part}"))
            if not any(given):
                variables[name] = git.env.get("EMAIL", fallback) if part == "email" else fallback
    return variables


def _parse_changes(fields: list[str]) -> tuple[FileChange, ...]:
    """git lists every file's status first, and then their counts in the same order."""
    rest, listed, changes = iter(fields), deque[FileChange](), []
    for field in rest:
        if field.startswith(":"):
            letter, path = field.split()[-1][0], next(rest)
            if letter == "R":
                listed.append(FileChange(next(rest), "renamed", old_path=path))
            else:
                listed.append(FileChange(path, _STATUSES.get(letter, "modified")))
            continue
        added, removed, path = field.split("\t", 2)
        if not path:  # a rename's two names follow
            next(rest), next(rest)
        if added == "-":
            changes.append(replace(listed.popleft(), binary=True))
        else:
            changes.append(replace(listed.popleft(), added=int(added), removed=int(removed)))
    return tuple(changes)
