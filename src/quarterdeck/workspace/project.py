"""Deciding whether a folder can be a project, and reading the state of its checkout."""

import os
from dataclasses import dataclass

from quarterdeck.model.errors import Refused
from quarterdeck.system.environment import Environment, expand_home
from quarterdeck.workspace.git import Git, GitError

_SYSTEM_ROOTS = (
    *("/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/media", "/mnt", "/opt"),
    *("/proc", "/root", "/run", "/sbin", "/srv", "/sys", "/tmp", "/usr", "/var"),
    *("/Applications", "/Library", "/System", "/Users", "/Volumes", "/private"),
)
_WINDOWS_ROOTS = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMDATA")
_DRIVE_PARENTS = ("/Volumes", "/mnt", "/media")


@dataclass(frozen=True)
class Checkout:
    root: str
    git_dir: str
    head: str
    branch: str | None


def resolve_project(folder: str, env: Environment) -> str:
    """The folder with its links resolved."""
    if not os.path.isabs(folder) or "\0" in folder:
        raise Refused("bad_project", f"The project folder must be an absolute path: {folder!r}.")
    path = os.path.realpath(folder)
    if not os.path.isdir(path):
        problem = "is not a folder" if os.path.exists(path) else "does not exist"
        raise Refused("bad_project", f"The project folder {folder} {problem}.")
    if what := _too_broad(path, env):
        raise Refused("bad_project", f"{path} is {what}. Choose a project's own folder within it.")
    return path


async def read_checkout(git: Git, project: str) -> Checkout:
    questions = ("--show-toplevel", "--git-common-dir", "HEAD", "--symbolic-full-name", "HEAD")
    try:
        answer = await git.at(project).text("rev-parse", "--path-format=absolute", *questions, "--")
    except GitError as error:
        code, otherwise = "no_repository", "or work in the folder itself with --in-place."
        first_commit = "`git add -A && git commit -m Start`"
        if "not a git repository" in error.said:
            problem = f"is not in a git repository. Run `git init` and {first_commit}, {otherwise}"
        elif "bad revision 'HEAD'" in error.said:
            problem = f"has no commit to start from. Make one with {first_commit}, {otherwise}"
        else:
            code, problem = "bad_project", f"cannot be used: {error.said}"
        raise Refused(code, f"{project} {problem}") from None
    root, git_dir, head, name = answer.split("\n")[:4]
    branch = name.removeprefix("refs/heads/") if name.startswith("refs/heads/") else None
    return Checkout(root, git_dir, head, branch)


async def folder_in_place(git: Git, project: str, env: Environment) -> str:
    """The top of the project's checkout, unless it has none or that is the whole home folder."""
    root = await git.at(project).text("rev-parse", "--show-toplevel", ok=(0, 128))
    return root if root and not _too_broad(root, env) else project


async def has_uncommitted_changes(git: Git, root: str) -> bool:
    return bool(await git.at(root).fields("status", "--ignore-submodules=dirty"))


def _too_broad(path: str, env: Environment) -> str | None:
    parent = os.path.dirname(path)
    if parent == path or (parent in _DRIVE_PARENTS and os.path.ismount(path)):
        return "the root of a drive"
    if path == os.path.realpath(expand_home("~", env)):
        return "your home folder"
    roots = (*_SYSTEM_ROOTS, *(env[name] for name in _WINDOWS_ROOTS if name in env))
    return "a system folder" if path in map(os.path.realpath, roots) else None
