"""The command lines and the paths that a project declares."""

import shlex
from collections.abc import Iterable
from pathlib import PurePath

from quarterdeck.config.section import CommandLine
from quarterdeck.model.errors import Refused

_SHELL_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"}


def split_command(command: CommandLine) -> tuple[str, ...]:
    """Words as a shell would split them. No shell runs, so its operators are refused."""
    argv = command
    if isinstance(argv, str):
        try:
            operators = _SHELL_OPERATORS.intersection(shlex.split(argv, posix=False))
        except ValueError:
            operators = set()
        if operators:
            raise Refused(
                "bad_command",
                f"`{command}` uses `{min(operators)}`, but commands run without a shell. "
                f"Give separate commands, or write: sh -c {shlex.quote(argv)}",
            )
        try:
            argv = tuple(shlex.split(argv))
        except ValueError as error:
            raise Refused("bad_command", f"Cannot read `{command}`: {error}.") from None
    if not argv or not argv[0] or any("\0" in word for word in argv):
        raise Refused("bad_command", f"The command {command!r} is empty or holds a NUL character.")
    return argv


def split_commands(commands: Iterable[CommandLine] | None) -> tuple[tuple[str, ...], ...]:
    return tuple(map(split_command, commands or ()))


def require_inside(names: Iterable[str] | None) -> None:
    for name in names or ():
        if (path := PurePath(name)).is_absolute() or ".." in path.parts or not path.parts:
            raise ValueError(f"it takes paths within the project, not {name!r}")
