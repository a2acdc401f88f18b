"""qd completion, and what the shell is offered. It starts no daemon and reaches no host."""

import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.resources import files
from typing import TypeVar

import click
from click.shell_completion import CompletionItem, get_completion_class

from quarterdeck.config.glance import glance
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.text import one_line
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.system.paths import Home

T = TypeVar("T")
Offers = Iterable[tuple[object, str]]  # a value, and what zsh and fish say beside it

VARIABLE = "_QD_COMPLETE"
NEWEST_TASKS = 200
PATIENCE_SECONDS = 1


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids in a shell.

    \b
    ~/.bashrc                   eval "$(qd completion bash)"
    ~/.zshrc, after compinit    eval "$(qd completion zsh)"
    ~/.config/fish/config.fish  qd completion fish | source
    """
    script = get_completion_class(shell)
    assert script
    print(script(context.find_root().command, {}, "qd", VARIABLE).source())


def teach(command: click.Command, parent: str = "") -> None:
    """Gives each parameter the offers that go with its name."""
    for param in command.params:
        name = "host" if (parent, param.name) == ("hosts", "name") else param.name or ""
        if name in _OFFERS:
            param.shell_complete = partial(_complete, _OFFERS[name])  # type: ignore[method-assign]
        elif kind := _PATHS.get((param.metavar or name.upper()).strip("[]")):
            param.shell_complete = partial(_path, kind)  # type: ignore[method-assign]
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        teach(inner, command.name or "")


def _complete(
    offers: Callable[[click.Context], Offers], context: click.Context, typed: str
) -> list[CompletionItem]:
    found = ((str(value), about) for value, about in offers(context))
    return [
        CompletionItem(value, help=one_line(about, 60))
        for value, about in found
        if value.startswith(typed) and value.isprintable()
    ]


def _path(kind: str, context: click.Context, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type=kind)]


def _ask(context: click.Context, command: commands.Call[list[T]]) -> list[T]:
    """Not as the operator, whose coming sets waiting tasks going and replaces an old daemon."""
    if context.find_root().params.get("host") is None:
        socket.setdefaulttimeout(PATIENCE_SECONDS)
        client = BlockingClient(Home.from_environment(), commands.Role.ORCHESTRATOR, {}, False)
        with suppress(QuarterdeckError):
            return client.call(command)
    return []


def _tasks(context: click.Context) -> Offers:
    tasks = _ask(context, commands.ListTasks(NEWEST_TASKS))
    return ((task.id, f"{task.word}: {task.title}") for task in tasks)


def _approvals(context: click.Context) -> Offers:
    return ((each.id, each.summary) for each in _ask(context, commands.ListApprovals()))


def _agents(context: click.Context) -> Offers:
    vendors = (file.name for file in (files("quarterdeck") / "agents" / "vendors").iterdir())
    built_in = sorted(name.removesuffix(".toml") for name in vendors if name.endswith(".toml"))
    return dict.fromkeys([*built_in, "handoff", *_named("agents")], "").items()


def _hosts(context: click.Context) -> Offers:
    return dict.fromkeys(_named("hosts"), "").items()


def _named(table: str) -> list[str]:
    return list(glance(Home.from_environment().config_file, table))


_OFFERS: dict[str, Callable[[click.Context], Offers]] = {
    **dict.fromkeys(("task", "tasks", "after", "proposal"), _tasks),
    "approval": _approvals,
    "agent": _agents,
    "host": _hosts,
}
_PATHS = {"DIR": "dir", "FILE": "file", "PATH": "file", "CSV": "file"}
