"""qd init."""

import click

from quarterdeck.cli.common import absolute, client, command, emit
from quarterdeck.protocol.init_commands import InitProject


@command("init")
@click.option("--project", default=".", metavar="DIR", help="The project.  [default: here]")
def init(as_json: bool, project: str) -> None:
    """Write a quarterdeck.toml with the project's set-up and checks."""
    path = client().call(InitProject(absolute(project)))
    emit(as_json, {"path": path}, f"Wrote {path}. Look it over and commit it.")
