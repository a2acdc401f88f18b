"""What an agent may do without asking. Whatever is not understood in full asks."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from quarterdeck.agents.contract import Permission
from quarterdeck.agents.readonly import is_secret, paths_read
from quarterdeck.agents.shell import Command, simple_commands
from quarterdeck.agents.vendor import VENDORS

# With these an agent could grant itself permissions, or have git or its own next run execute code.
_CONTROL_NAMES = {".git", *(name.casefold() for v in VENDORS.values() for name in v.control)}


def allowed_unasked(
    request: Permission,
    workspace: str,
    cwd: str,
    checks: Sequence[tuple[str, ...]],
    by_rule: Callable[[tuple[str, ...]], bool] = lambda argv: False,
) -> bool:
    """`cwd` is the project within the workspace, where its checks run."""
    try:
        top, project = Path(os.path.realpath(workspace)), Path(os.path.realpath(cwd))
        if request.kind == "command":
            here = resolve(project, request.cwd or ".")
            commands = simple_commands(request.detail)
            return bool(commands) and _may_run(commands, top, project, here, checks, by_rule)
        allows = {"edit": _may_edit, "read": _may_read}.get(request.kind)
        paths = [resolve(project, path) for path in request.paths]
        return bool(allows and paths and all(allows(path, top) for path in paths))
    except (OSError, ValueError):  # a path that no file can have
        return False


def _may_run(
    commands: Sequence[Command],
    top: Path,
    project: Path,
    here: Path,
    checks: Sequence[tuple[str, ...]],
    by_rule: Callable[[tuple[str, ...]], bool],
) -> bool:
    for index, command in enumerate(commands):
        argv = command.argv
        if argv[0] == "cd":
            # Only as `cd FOLDER && ...` at the start is it certain where the rest will run.
            if index or len(argv) != 2 or command.followed_by != "&&" or argv[1].startswith("-"):
                return False
            here = resolve(here, argv[1])
            if ".." in Path(argv[1]).parts or not here.is_dir() or not _may_read(here, top):
                return False
        elif (here == project and argv in checks) or _only_reads(argv, top, here):
            continue
        elif not (here.is_relative_to(top) and by_rule(argv)):
            return False
    return True


def _only_reads(argv: tuple[str, ...], top: Path, here: Path) -> bool:
    paths = paths_read(argv)
    if paths is None or not all(_may_read(resolve(here, p), top) for p in (".", *paths)):
        return False
    # Git obeys the settings of a bare repository that it stands in, and an agent can write one.
    below_top = [folder for folder in (here, *here.parents) if top in folder.parents]
    return argv[0] != "git" or not any((folder / "HEAD").exists() for folder in below_top)


def _may_edit(path: Path, top: Path) -> bool:
    return top in path.parents and not is_control(path.relative_to(top))


def is_control(path: Path) -> bool:
    within = f"/{path.as_posix().casefold()}/"
    return any(f"/{name}/" in within for name in _CONTROL_NAMES)


def _may_read(path: Path, top: Path) -> bool:
    if not path.is_relative_to(top):
        return False
    return not any(name == ".git" or is_secret(name) for name in _names(path, top))


def _names(path: Path, top: Path) -> list[str]:
    return [name.casefold() for name in path.relative_to(top).parts]


def resolve(folder: Path, path: str) -> Path:
    return Path(os.path.realpath(os.path.join(folder, os.path.expanduser(path))))
