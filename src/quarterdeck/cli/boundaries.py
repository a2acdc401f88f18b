"""qd boundaries."""

import shutil
import textwrap

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import absolute, client, command, emit
from quarterdeck.model.boundary import Boundary
from quarterdeck.protocol.boundary_commands import GetBoundaries

_INDENT = 15


@command("boundaries")
@click.argument("agent", required=False)
@click.option("--project", default=".", metavar="DIR", help="The project whose tasks are meant.")
def boundaries(as_json: bool, agent: str | None, project: str) -> None:
    """Show what each agent, set-up and checks can read, write and reach, and what enforces it."""
    found = client().call(GetBoundaries(absolute(project), agent))
    emit(as_json, list(map(asdict, found)), "\n\n".join(map(_block, found)))


def _block(boundary: Boundary) -> str:
    lines = [boundary.name]
    for label, value in boundary.rows():
        lines += textwrap.wrap(
            value,
            max(shutil.get_terminal_size().columns, 40),
            initial_indent=f"  {label}".ljust(_INDENT),
            subsequent_indent=" " * _INDENT,
            break_long_words=False,
            break_on_hyphens=False,
        )
    return "\n".join(lines)
