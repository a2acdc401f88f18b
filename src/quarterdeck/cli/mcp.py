"""qd mcp: the server, and registering it."""

from collections.abc import Sequence

import click

from quarterdeck.cli.common import client, command, emit, only_here, table
from quarterdeck.model.registration import Registration
from quarterdeck.protocol.mcp_commands import ListRegistrations, Register, Unregister
from quarterdeck.system.paths import Home


@click.group("mcp", invoke_without_command=True)
@click.pass_context
def mcp(context: click.Context) -> None:
    """Let a lead agent delegate. Alone, this serves MCP on standard input and output."""
    if not context.invoked_subcommand:
        only_here("qd mcp", "Have the lead agent start it as: ssh HOST qd mcp")
        import asyncio

        from quarterdeck.mcp.server import serve

        asyncio.run(serve(Home.from_environment()))


@command("install")
@click.argument("agent")
def install(as_json: bool, agent: str) -> None:
    """Register the server, and a skill on how to delegate, with AGENT."""
    done = client().call(Register(agent))
    emit(as_json, done, f"{_table([done])}\nStart {agent} anew to use it.")


@command("uninstall")
@click.argument("agent", required=False)
@click.option("--all", "everyone", is_flag=True, help="Undo every registration.")
def uninstall(as_json: bool, agent: str | None, everyone: bool) -> None:
    """Remove them from AGENT. What you have edited stays."""
    if everyone == (agent is not None):
        raise click.UsageError("Give either AGENT or --all.")
    done = client().call(Unregister(agent))
    emit(as_json, done, _table(done) or "Nothing was registered.")


@command("status")
def status(as_json: bool) -> None:
    """Show which agents have them."""
    found = client().call(ListRegistrations())
    emit(as_json, found, _table(found))


def _table(found: Sequence[Registration]) -> str:
    return table((each.agent, *row) for each in found for row in each.rows)


for _subcommand in (install, uninstall, status):
    mcp.add_command(_subcommand)
