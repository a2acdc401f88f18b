"""qd hosts."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import click

from quarterdeck.cli.common import command, emit, only_here, table
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.protocol import hosts as book
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import ListApprovals
from quarterdeck.protocol.remote import RemoteHome
from quarterdeck.system.paths import Home


@click.group("hosts", invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@click.pass_context
def hosts(context: click.Context, as_json: bool) -> None:
    """List the saved SSH hosts with their waiting approvals; add or remove one."""
    only_here("qd hosts")
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    local = Home.from_environment()
    with ThreadPoolExecutor(16) as pool:
        found = list(
            pool.map(_look, [RemoteHome(local, *each) for each in book.saved(local).items()])
        )
    rows = [(each["name"], each["ssh"], each["project"], _state(each)) for each in found]
    listing = table([("NAME", "SSH", "PROJECT", "STATE"), *rows])
    emit(as_json, found, listing if rows else "No host is saved. qd hosts add NAME saves one.")


@command("add")
@click.argument("name")
@click.option("--ssh", metavar="DESTINATION", help="What to give to ssh.  [default: NAME]")
@click.option("--qd", metavar="PATH", help="Where qd is there, if ssh does not find it.")
@click.option("--project", metavar="DIR", help="The folder there that stands for `.`.")
def add(as_json: bool, name: str, **values: str | None) -> None:
    """Save a host, or change one that is saved."""
    book.save(Home.from_environment(), name, **values)
    emit(as_json, {"name": name, "saved": True}, f"Saved {name}. qd --host {name} opens it.")


@command("remove")
@click.argument("name")
def remove(as_json: bool, name: str) -> None:
    """Forget a host. Nothing changes on it."""
    book.remove(Home.from_environment(), name)
    emit(as_json, {"name": name, "saved": False}, f"Removed {name}.")


def _look(home: RemoteHome) -> dict[str, Any]:
    home.may_prompt = False
    waiting = error = message = None
    try:
        waiting = len(BlockingClient(home, start=False).call(ListApprovals()))
    except QuarterdeckError as problem:
        error, message = problem.code, problem.message
    finally:
        home.hang_up()
    return {
        "name": home.name,
        "ssh": home.settings.ssh or home.name,
        "project": home.settings.project,
        "waiting": waiting,
        "error": error,
        "message": message,
        "banner": home.banner or None,
    }


def _state(host: dict[str, Any]) -> str:
    state: str = host["message"] or f"{host['waiting']} waiting."
    return state + f' Its shell prints "{host["banner"]}", which is skipped.' * bool(host["banner"])


hosts.add_command(add)
hosts.add_command(remove)
