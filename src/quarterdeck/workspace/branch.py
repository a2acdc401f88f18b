"""Moving the user's branch forward: the only thing that changes their checkout."""

import shutil
from dataclasses import replace
from pathlib import Path

from quarterdeck.model.status import Halt, Reason
from quarterdeck.system.waiting import uninterrupted
from quarterdeck.workspace.git import GitError
from quarterdeck.workspace.repository import Repository

_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-apply": "rebase or `git am`",
}
# These are refs, and so no files in a reftable repository.
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
# During these HEAD is detached, and the file names the branch that git will come back to.
_DETACHED_FROM = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}


async def advance(repository: Repository, branch: str, old: str, new: str, floor_mb: int) -> bool:
    """Fast-forward, with the checkout that has the branch. False if it is no longer at `old`."""
    # Neither a cancellation nor a new daemon may stop git halfway through the user's files.
    return await uninterrupted(_advance(repository, branch, old, new, floor_mb))


async def _advance(repository: Repository, branch: str, old: str, new: str, floor_mb: int) -> bool:
    _refuse_while_rewritten(repository, branch)
    folders = await repository.checkouts_of(branch)
    if await repository.tip(branch) != old:
        return False
    try:
        if folders:
            await _fast_forward(repository, folders[0], new, floor_mb)
        else:
            await repository.git.run("update-ref", f"refs/heads/{branch}", new, old)
    except GitError as error:
        if await repository.tip(branch) != old:
            return False
        raise Halt(Reason.LANDING_BLOCKED, _explain(error)) from error
    return True


async def _fast_forward(repository: Repository, folder: str, commit: str, floor_mb: int) -> None:
    git = replace(repository.outside.at(folder), must_finish=True)
    admin = Path(await git.text("rev-parse", "--absolute-git-dir"))
    for name, operation in _OPERATIONS.items():
        if (admin / name).exists():
            raise _busy(operation, folder)
    found = await git.text("cat-file", "--batch-check", stdin="\n".join(_OPERATION_REFS))
    for name, operation in _OPERATION_REFS.items():
        if f"{name} missing" not in found:
            raise _busy(operation, folder)
    if shutil.disk_usage(folder).free < floor_mb << 20:  # git would stop with half of it written
        problem = f"Under {floor_mb:,} MB is free in {folder}. Make room, then try again."
        raise Halt(Reason.LANDING_BLOCKED, problem)
    # Otherwise git overwrites ignored files, and the user's settings can make it stash or squash.
    options = ("--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")
    await git.run("merge", "--quiet", "--no-verify-signatures", *options, commit)


def _refuse_while_rewritten(repository: Repository, branch: str) -> None:
    common = Path(repository.git_dir)
    for admin in (common, *common.glob("worktrees/*")):
        for name, operation in _DETACHED_FROM.items():
            if (file := admin / name).is_file():
                named = file.read_text(errors="replace").strip().removeprefix("refs/heads/")
                if named == branch:
                    raise _busy(operation, branch)


def _busy(operation: str, place: str) -> Halt:
    message = f"A {operation} is in progress in {place}. Finish or abort it, then try again."
    return Halt(Reason.LANDING_BLOCKED, message)


def _explain(error: GitError) -> str:
    files = [line.strip() for line in error.said.splitlines() if line.startswith("\t")]
    if not files:
        return error.message
    return (
        f"Your uncommitted {', '.join(files[:10])} would be overwritten. "
        "Move that out of the way, then try again."
    )
