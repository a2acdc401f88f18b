"""qd rules, and qd rules test."""

import shlex

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import absolute, client, command, emit, table, tell
from quarterdeck.protocol.approval_commands import ListRules, Tried, TryRules


@command("rules", cls=click.Group, invoke_without_command=True)
@click.pass_context
def rules(context: click.Context, as_json: bool) -> None:
    """List your allow, ask and deny rules, strongest first."""
    if context.invoked_subcommand:
        return
    listed = client().call(ListRules())
    if not listed and not as_json:
        tell("You have no rules. They go under [rules.allow], [rules.ask] and [rules.deny].")
    emit(as_json, list(map(asdict, listed)), table((rule.name, rule.pattern) for rule in listed))


@command("test")
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND")
@click.option("--read", "kind", flag_value="read", help="Try reading that path.")
@click.option("--edit", "kind", flag_value="edit", help="Try changing that path.")
@click.option("--fetch", "kind", flag_value="fetch", help="Try that URL, with no look-up.")
@click.option("--tool", "kind", flag_value="tool", help="Try the tool of that name.")
@click.option("--unattended", is_flag=True, help="As in an unattended task.")
@click.option("--project", default=".", metavar="DIR", help="Stands for the workspace.")
def _test(
    as_json: bool, words: tuple[str, ...], kind: Tried | None, unattended: bool, project: str
) -> None:
    """Say whether a command would be allowed, asked about or denied. Nothing is run.

    One word is taken as a whole shell line.
    """
    text = words[0] if len(words) == 1 else shlex.join(words)
    ruling = client().call(TryRules(kind or "command", text, absolute(project), unattended))
    emit(as_json, asdict(ruling), str(ruling))


assert isinstance(rules, click.Group)
rules.add_command(_test)
