"""`qd template`: saved tasks with parameters."""

from collections.abc import Sequence
from typing import Any

import click
import msgspec

from quarterdeck.cli import submit
from quarterdeck.cli.common import client, command, emit, table
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import Template
from quarterdeck.model.text import one_line
from quarterdeck.protocol import schedule_commands as commands


@command(cls=click.Group, invoke_without_command=True)
@click.pass_context
def template(context: click.Context, as_json: bool) -> None:
    """List the saved tasks. `qd run --template NAME --param KEY=VALUE` runs one."""
    if context.invoked_subcommand is None:
        saved = client().call(commands.ListTemplates())
        rows = [(t.name, ", ".join(t.parameters) or "-", one_line(t.request.text)) for t in saved]
        none = "There are no templates. See `qd template save --help`."
        words = table([("NAME", "PARAMETERS", "TEXT"), *rows]) if rows else none
        emit(as_json, [_public(each) for each in saved], words)
    elif as_json:
        raise click.UsageError(f"Options go after `{context.invoked_subcommand}`.")


@command
@click.argument("name")
@submit.request_options
@click.option("--overwrite", is_flag=True, help="Replace a template of that name.")
def save(name: str, overwrite: bool, as_json: bool, **options: Any) -> None:
    """Save TEXT and its options as NAME. Each {{word}} in TEXT is a parameter."""
    if options.pop("proposal") or options["project"] != ".":
        raise click.UsageError("--project and --proposal are given when a template is run.")
    saved = client().call(commands.SaveTemplate(name, submit.request_of(**options), overwrite))
    params = "".join(f" --param {each}=…" for each in saved.parameters)
    emit(as_json, _public(saved), f"Saved. Run it with: qd run --template {name}{params}")


@command
@click.argument("name")
def show(name: str, as_json: bool) -> None:
    """Show a template's options and text."""
    for saved in client().call(commands.ListTemplates()):
        if saved.name == name:
            options = [
                f"{k} = {msgspec.json.encode(v).decode()}" for k, v in _options(saved).items()
            ]
            return emit(as_json, _public(saved), "\n".join([*options, saved.request.text]))
    raise Refused("unknown_template", f"There is no template {name!r}. See `qd template`.")


@command
@click.argument("name")
def remove(name: str, as_json: bool) -> None:
    """Remove a template. Schedules that were made from it stay."""
    client().call(commands.RemoveTemplate(name))
    emit(as_json, {"removed": name}, f"The template {name} is removed.")


for _each in (save, show, remove):
    assert isinstance(template, click.Group)
    template.add_command(_each)


def filled(name: str, params: Sequence[str], request: Request) -> Request:
    values: dict[str, str] = {}
    for key, equals, value in (param.partition("=") for param in params):
        if not equals or key in values:
            problem = "is given twice" if equals else "has no value: write KEY=VALUE"
            raise Refused("bad_parameter", f"The parameter {key!r} {problem}.")
        values[key] = value
    return client().call(commands.FillTemplate(name, values, request))


def _options(saved: Template) -> dict[str, object]:
    options = msgspec.to_builtins(saved.request)
    return {name: value for name, value in options.items() if name not in ("text", "project")}


def _public(saved: Template) -> dict[str, object]:
    text = saved.request.text
    return {
        "name": saved.name,
        "parameters": saved.parameters,
        "text": text,
        "options": _options(saved),
    }
