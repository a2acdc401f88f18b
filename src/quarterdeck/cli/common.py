"""What all commands share: the client, `--json`, and printing."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

import click
import msgspec

from quarterdeck.cli.spelling import marks
from quarterdeck.model.errors import Refused
from quarterdeck.model.text import cells, padded, plain
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.remote import RemoteHome, expand_user
from quarterdeck.system.paths import Home

MAX_STDIN_BYTES = 4_000_001

ID = click.IntRange(1, 1 << 62)
ID.name = "id"

native_again = click.option("--native", is_flag=True, help="Confirm again that it has no sandbox.")


Declare = Callable[[Callable[..., Any]], click.Command]


@overload
def command(name: Callable[..., Any]) -> click.Command: ...
@overload
def command(name: str | None = None, **settings: Any) -> Declare: ...
def command(name: Any = None, **settings: Any) -> click.Command | Declare:
    """`click.command`, with a `--json` flag that arrives as `as_json`."""

    def declare(function: Callable[..., Any]) -> click.Command:
        declared: click.Command = click.command(None if callable(name) else name, **settings)(
            function
        )
        flag = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON value.")
        declared.params.append(flag)
        return declared

    return declare(name) if callable(name) else declare


def remote() -> RemoteHome | None:
    """What `--host` named."""
    context = click.get_current_context(silent=True)
    return context.find_object(RemoteHome) if context else None


def home() -> Home:
    return remote() or Home.from_environment()


def only_here(what: str, instead: str = "") -> None:
    if host := remote():
        advice = instead or f"Leave that out, or run it in a shell on {host.name}."
        raise Refused("not_remote", f"`{what}` does not work with --host. {advice}")


def client(start: bool = True) -> BlockingClient:
    return BlockingClient(home(), start=start)


def emit(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    elif text:
        print(plain(text))


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def tell(text: str) -> None:
    """Diagnostics stay off standard output."""
    print(plain(text), file=sys.stderr)


def text_argument(text: str) -> str:
    """The text itself, or standard input for `-`."""
    if text != "-":
        return text
    data = sys.stdin.buffer.read(MAX_STDIN_BYTES)
    if len(data) == MAX_STDIN_BYTES:
        raise Refused("bad_text", "Standard input is too long to be a task's text.")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise Refused("bad_text", "Standard input is not UTF-8 text.") from None


def absolute(path: str) -> str:
    """A path for the daemon, and so one on its machine."""
    host = remote()
    return path_on(host, path) if host else local_path(path)


def path_on(host: RemoteHome, path: str) -> str:
    from quarterdeck.protocol.ssh import user_folder

    path = path if path.partition("/")[0] == "~" else os.path.join(host.settings.project, path)
    return os.path.normpath(path if os.path.isabs(path) else expand_user(path, user_folder(host)))


def local_path(path: str) -> str:
    try:
        return os.path.abspath(os.path.expanduser(path))
    except FileNotFoundError:
        raise Refused("bad_project", "The current folder no longer exists.") from None


def table(rows: Iterable[Sequence[str]]) -> str:
    """Columns lined up. The last is left ragged, so it may hold text of any width."""
    rows = list(rows)
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)][:-1]
    lines = ("  ".join([*map(padded, row, widths), row[-1]]).rstrip() for row in rows)
    return marks("\n".join(lines))
