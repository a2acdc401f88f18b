"""`qd config`: each setting with its source, changing one, and trusting a project's commands."""

import sys
from typing import Any

import click
from msgspec.structs import asdict

from quarterdeck.cli.common import absolute, client, command, emit, table, tell
from quarterdeck.cli.screen import key_problems
from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Overview, ProjectCommands, Setting
from quarterdeck.model.text import one_line, visible
from quarterdeck.protocol.settings_commands import ChangeSetting, GetSettings, TrustCommands

_PROJECT = click.option(
    "--project", default=".", metavar="DIR", help="The project.  [default: here]"
)
_IN_PROJECT = click.option(
    "--project", "in_project", is_flag=True, help="In the quarterdeck.toml of DIR, or of here."
)
_FOLDER = click.argument("folder", metavar="[DIR]", required=False)
_WIDEST_VALUE = 44


@click.group("config", invoke_without_command=True)
@_PROJECT
@click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
@click.pass_context
def config(context: click.Context, project: str, as_json: bool) -> int | None:
    """Show each setting's value and source; change one; trust a project's commands."""
    if context.invoked_subcommand:
        given = {"as_json": as_json, "project": project, "folder": project}
        context.default_map = {context.invoked_subcommand: given | {"in_project": project != "."}}
        return None
    overview = client().call(GetSettings(absolute(project)))
    settings = [each for each in overview.settings if not each.pattern]
    rows = [
        (visible(each.key), one_line(each.written, _WIDEST_VALUE) or "-", each.source)
        for each in settings
    ]
    lines = [table([("KEY", "VALUE", "SOURCE"), *rows]), "", f"global:  {overview.file}"]
    lines += [f"project: {overview.project_file}"] * bool(overview.project_file)
    if (commands := overview.commands) and commands.standing != "trusted":
        lines += ["", f"Not trusted ({commands.standing}); `qd config trust` trusts them:"]
        lines += commands.lines
    public = {
        "file": overview.file,
        "project_file": overview.project_file,
        "settings": [_public(each) for each in settings],
        "problems": [asdict(each) | {"message": each.message} for each in overview.problems],
        "commands": commands and _public_commands(commands),
    }
    emit(as_json, public, "\n".join(lines))
    return _tell_problems(overview)


@command("get")
@click.argument("key")
@_PROJECT
def get(as_json: bool, key: str, project: str) -> None:
    """Print one setting's value as TOML."""
    overview = client().call(GetSettings(absolute(project)))
    _tell_problems(overview)
    if not (found := _find(overview, key)):
        raise Refused("bad_setting", f"`{key}` is not among those that `qd config` lists.")
    emit(as_json, _public(found), found.written)


@command("set", context_settings={"ignore_unknown_options": True})
@click.argument("key")
@click.argument("value")
@_FOLDER
@_IN_PROJECT
def set_value(**options: Any) -> None:
    """Set KEY, keeping the file's comments. VALUE is TOML, but text needs no quotes."""
    _change(**options)


@command("unset")
@click.argument("key")
@_FOLDER
@_IN_PROJECT
def unset(**options: Any) -> None:
    """Remove KEY from the file."""
    _change(value=None, **options)


@command("trust")
@_PROJECT
def trust(as_json: bool, project: str) -> None:
    """Trust the project's set-up, copies and checks as they now are, and print them."""
    folder = absolute(project)
    overview = client().call(GetSettings(folder))
    if _tell_problems(overview):
        raise Refused("bad_settings", "Nothing was trusted.")
    if not (shown := overview.commands):
        return emit(as_json, None, "The project declares no commands, so none needs trust.")
    commands = client().call(TrustCommands(folder, shown.declared)).commands or shown
    text = "\n".join([f"Trusted, from {shown.file}:", *shown.lines])
    return emit(as_json, _public_commands(commands), text)


for _each in (get, set_value, unset, trust):
    config.add_command(_each)


def ask_for_trust(project: str, yes: bool) -> None:
    """For a command that the daemon refused as `untrusted`."""
    if not (shown := client().call(GetSettings(project)).commands):
        return
    tell("\n".join([f"The commands of {shown.file} are {shown.standing}:", *shown.lines]))
    if not yes and not sys.stdin.isatty():
        raise Refused("untrusted", "There is no terminal to ask on: trust them with --yes.")
    if not yes and not click.confirm("Trust and run them?", err=True):
        raise Refused("not_confirmed", "Nothing was run.")
    client().call(TrustCommands(project, shown.declared))


def _change(
    as_json: bool, key: str, value: str | None, folder: str | None, in_project: bool
) -> None:
    if folder not in (None, ".") and not in_project:
        raise click.UsageError("There is one argument too many. Quote a value that has spaces.")
    scope: Any = "project" if in_project else "global"
    overview = client().call(ChangeSetting(absolute(folder or "."), scope, key, value))
    file, now = overview.project_file if in_project else overview.file, _find(overview, key)
    text = f"{'Unset' if value is None else 'Set'} {key} in {file}."
    if now:
        text += f" It is now {now.written or 'unset'} ({now.source})."
    emit(as_json, _public(now) if now else {"key": key, "file": file}, text)
    _tell_problems(overview)
    if key.startswith("keys"):  # not refused: two keys are swapped one at a time
        for problem in key_problems():
            tell(problem)


def _find(overview: Overview, key: str) -> Setting | None:
    return next((each for each in overview.settings if each.key == key), None)


def _tell_problems(overview: Overview) -> int:
    """1 while new work waits."""
    for problem in overview.problems:
        tell(f"qd: {problem.message}" + " New work waits until that is mended." * problem.critical)
    return int(any(problem.critical for problem in overview.problems))


def _public(setting: Setting) -> dict[str, Any]:
    return {name: getattr(setting, name) for name in ("key", "value", "source", "file", "help")}


def _public_commands(commands: ProjectCommands) -> dict[str, Any]:
    return {"file": commands.file, "standing": commands.standing, "lines": commands.lines}
