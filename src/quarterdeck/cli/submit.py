"""qd plan, qd run."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import click

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, absolute, client, command, emit, tell, text_argument
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, public

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.argument("text"),
    click.option("--project", default=".", metavar="DIR", help="The project.  [default: here]"),
    click.option("--agent", metavar="ID", help="The agent that does the work."),
    click.option("--model", metavar="NAME", help="A model other than the agent's own choice."),
    click.option(
        "--effort", type=click.Choice(["low", "medium", "high"]), help="How hard it thinks."
    ),
    click.option(
        "--preset",
        type=click.Choice(["economy", "balanced", "quality"]),
        help="What the router favours.",
    ),
    click.option("--check", "checks", multiple=True, metavar="CMD", help="Add a check (no shell)."),
    click.option("--replace-checks", is_flag=True, help="Run only those given with --check."),
    click.option("--rounds", type=int, metavar="N", help="Rework rounds after the first attempt."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Limit on working time."),
    click.option("--budget", type=float, metavar="USD", help="The most API money for the task."),
    click.option("--over-budget", is_flag=True, help="Run it even if a budget is spent."),
    click.option("--priority", type=int, default=0, metavar="N", help="Higher starts first."),
    click.option("--after", type=ID, multiple=True, help="Start from that task's work."),
    click.option(
        "--packages", "packages_file", metavar="FILE", help="A graph of packages, in TOML."
    ),
    click.option("--team", is_flag=True, help="Split it into packages, by its own structure."),
    click.option("--architect", is_flag=True, help="Pay an agent to propose the packages."),
    click.option("--proposal", type=ID, help="Take the packages of that architect's task."),
    click.option("--workflow", metavar="NAME", help="One of `qd workflows`, or none."),
    click.option("--branch", metavar="NAME", help="The branch to review."),
    click.option("--race", metavar="A,B", help="Give it to each AGENT or AGENT:MODEL."),
    click.option("--compare", is_flag=True, help="With --race: let all finish, and pick one."),
    click.option("--unattended", is_flag=True, help="Allow every command inside the sandbox."),
    click.option("--land", is_flag=True, help="Land it as soon as it succeeds."),
    click.option("--keep-commits", is_flag=True, help="Land one commit for each attempt."),
    click.option("--in-place", is_flag=True, help="Work in the folder itself; commit nothing."),
    click.option("--read-only", is_flag=True, help="Change nothing, and give an answer."),
    click.option("--native", is_flag=True, help="Run with no sandbox."),
    click.option("--wait", is_flag=True, help="With run: return when it ends or needs you."),
    click.option("--yes", "-y", is_flag=True, help="Confirm the plan as shown."),
)


def _task_options(function: F) -> F:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


@command("plan")
@_task_options
@click.option("--save", metavar="FILE", help="Write its packages to a new file, for --packages.")
def plan(as_json: bool, wait: bool, yes: bool, save: str | None, **options: Any) -> None:
    """Show what running TEXT would do. `-` reads TEXT from standard input."""
    if save is not None and os.path.lexists(absolute(save)):
        raise Refused("exists", f"{save} exists already. Remove it, or choose another name.")
    made = _make_plan(yes, **options)
    if save is not None:
        from quarterdeck.cli.team import save_packages

        save_packages(made, absolute(save))
    emit(as_json, public.plan(made), render.plan(made))


@command("run")
@_task_options
def run(as_json: bool, wait: bool, yes: bool, **options: Any) -> int:
    """Show the plan for TEXT, confirm it and queue it. `-` reads TEXT from standard input."""
    made = _make_plan(yes, **options)
    task = _confirmed(made, yes, "Run it?")
    if not wait:
        print_tasks(as_json, [task])
        return 0
    tell(f"Task {task.id} is queued. Ctrl+C stops the waiting, not the task.")
    tasks = client().call(commands.Wait((task.id,)))
    print_tasks(as_json, tasks, in_full=True)
    return exit_code(tasks, must_land=made.request.land)


def _confirmed(made: Plan, yes: bool, question: str) -> Task:
    tell(render.plan(made) + "\n")
    if not yes:
        if not sys.stdin.isatty():
            raise Refused(
                "needs_confirmation", "There is no terminal to ask on: confirm with --yes."
            )
        over = bool(made.outlook and made.outlook.short and not made.request.over_budget)
        economy = made.outlook and made.outlook.economy is not None
        if economy and click.confirm("See the economy plan?", default=True, err=True):
            cheaper = commands.MakePlan(made.request.economical())
            return _confirmed(client().call(cheaper), yes, question)
        if not click.confirm("Run it over budget?" if over else question, not over, err=True):
            raise Refused("not_confirmed", "Nothing was queued.")
        made = made.over_budget() if over else made
    return client().call(commands.Submit(made))


def _make_plan(
    yes: bool,
    text: str,
    project: str,
    packages_file: str | None,
    race: str | None,
    proposal: int | None,
    **options: Any,
) -> Plan:
    request = Request(
        text_argument(text),
        absolute(project),
        packages_file=None if packages_file is None else absolute(packages_file),
        race=() if race is None else tuple(race.split(",")),
        **options,
    )
    if request.architect and not proposal:
        made = client().call(commands.MakePlan(request))
        proposal = _confirmed(made, yes, "Ask the architect?").id
        tell(f"Task {proposal} is the architect's. After Ctrl+C, go on with --proposal {proposal}.")
    if proposal:
        from quarterdeck.cli.team import proposed

        request = proposed(request, proposal)
    return client().call(commands.MakePlan(request))
