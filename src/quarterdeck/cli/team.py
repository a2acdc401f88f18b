"""qd roles, qd workflows, and what `plan` and `run` need for a team."""

import click
import msgspec

from quarterdeck.cli.common import absolute, client, command, emit, table, tell
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Part, Plan, Request
from quarterdeck.model.team import Choices
from quarterdeck.model.text import one_line
from quarterdeck.protocol.team_commands import AwaitProposal, GetChoices

_PROJECT = click.option(
    "--project", default=".", metavar="DIR", help="The project.  [default: here]"
)


@command("roles")
@_PROJECT
def roles(as_json: bool, project: str) -> None:
    """List the roles that a package can have."""
    choices = _choices(project)
    values = [{**msgspec.structs.asdict(r), "ready": choices.agents[r.mode]} for r in choices.roles]
    rows = [
        (r.name, r.mode, r.source, ", ".join(r.prefer) or "-", one_line(r.description))
        for r in choices.roles
    ]
    emit(as_json, values, table([("ROLE", "MODE", "FROM", "PREFERS", "DOES"), *rows]))


@command("workflows")
@_PROJECT
def workflows(as_json: bool, project: str) -> None:
    """List the saved teams that --workflow takes."""
    found = _choices(project).workflows
    rows = [
        (w.name, w.source, one_line(", ".join(p.id for p in w.parts), 30), one_line(w.description))
        for w in found
    ]
    values = [msgspec.structs.asdict(workflow) for workflow in found]
    emit(as_json, values, table([("WORKFLOW", "FROM", "PACKAGES", "DOES"), *rows]))


def proposed(request: Request, task: int) -> Request:
    return client().call(AwaitProposal(task)).applied_to(request)


def save_packages(plan: Plan, path: str) -> None:
    import tomlkit

    if plan.race or plan.request.branch:
        raise Refused("bad_option", "A packages file cannot hold a race or a branch to review.")
    packages = list(msgspec.to_builtins(plan.parts or (Part("main", plan.request.text),)))
    for package in packages:
        multiline = "\n" in package["brief"] and "\r" not in package["brief"]
        package["brief"] = tomlkit.string(package["brief"], multiline=multiline)
        for check in package.get("checks", ()):
            check["cmd"] = check.pop("argv")
    try:
        with open(path, "x", encoding="utf-8") as file:
            tomlkit.dump({"packages": packages}, file)
    except OSError as error:
        raise Refused("cannot_write", f"Cannot write {path}: {error.strerror}.") from None
    tell(f"Wrote {path}. Edit it, and give it to --packages.")


def _choices(project: str) -> Choices:
    choices = client().call(GetChoices(absolute(project)))
    for problem in choices.problems:
        tell(f"qd: {problem}")
    return choices
