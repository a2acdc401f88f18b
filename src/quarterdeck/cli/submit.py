"""qd plan, qd run."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeVar

import click

from quarterdeck.cli import render
from quarterdeck.cli.common import (
    ID,
    absolute,
    client,
    command,
    emit,
    local_path,
    tell,
    text_argument,
)
from quarterdeck.cli.outcome import exit_code, print_tasks
from quarterdeck.cli.progress import progress, wait_for
from quarterdeck.cli.several import require_terminal
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.schedule import When
from quarterdeck.model.task import Task
from quarterdeck.protocol import commands, public

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.argument("text", required=False),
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
)
WHENS: tuple[Literal["at", "window", "cron"], ...] = ("at", "window", "cron")
_WHEN_OPTIONS = (
    click.option("--at", metavar="TIME", help="Start at 02:30, at 2030-01-31 02:30, or in +90m."),
    click.option("--window", metavar="HOURS", help="Start within 22:00-06:00, or off-peak."),
    click.option("--cron", metavar="LINE", help="Run again and again, as in '0 3 * * mon-fri'."),
)
_RUN_OPTIONS = (
    click.option("--edit", "-e", is_flag=True, help="Write or finish TEXT in $VISUAL or $EDITOR."),
    click.option("--template", metavar="NAME", help="In place of TEXT: one of `qd template`."),
    click.option("--param", multiple=True, metavar="KEY=VALUE", help="For the template."),
    click.option("--from", "file", metavar="FILE", help="In place of TEXT: a file of many tasks."),
    click.option("--wait", is_flag=True, help="With run: return when it ends or needs you."),
    click.option("--yes", "-y", is_flag=True, help="Confirm the plan as shown."),
)


def _with(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def declare(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return declare


request_options, when_options = _with(*_OPTIONS), _with(*_WHEN_OPTIONS)
task_options = _with(*_OPTIONS, *_WHEN_OPTIONS, *_RUN_OPTIONS)


@command("plan")
@task_options
@click.option("--save", metavar="FILE", help="Write its packages to a new file, for --packages.")
def plan(as_json: bool, wait: bool, yes: bool, save: str | None, **options: Any) -> None:
    """Show what running TEXT would do. `-` reads TEXT from standard input."""
    if save is not None and os.path.lexists(local_path(save)):
        raise Refused("exists", f"{save} exists already. Remove it, or choose another name.")
    with _written(options, keep=True):
        _show_plan(as_json, yes, save, options)


def _show_plan(as_json: bool, yes: bool, save: str | None, options: dict[str, Any]) -> None:
    if when := take_when(options):
        from quarterdeck.cli.schedule import explain

        tell(f"Starts {explain(when)}.\n")
    if many := _take_file(options):
        from quarterdeck.cli.schedule import plan_file

        if save is not None:
            raise click.UsageError("--save cannot be used with --from.")
        plans, shown = plan_file(*many)
        emit(as_json, [public.plan(each) for each in plans], shown)
        return
    made = _make_plan(yes, **options)
    if save is not None:
        from quarterdeck.cli.team import save_packages

        save_packages(made, local_path(save))
    emit(as_json, public.plan(made), render.plan(made))


@command("run")
@task_options
def run(as_json: bool, wait: bool, yes: bool, **options: Any) -> int:
    """Show the plan for TEXT, confirm it and queue it.

    `-` reads TEXT from standard input. With no TEXT, $VISUAL or $EDITOR opens.
    """
    when = take_when(options)
    if when and wait:
        raise click.UsageError(f"--wait cannot be used with --{when.kind}.")
    with _written(options):
        if (many := _take_file(options)) or when:
            from quarterdeck.cli import schedule

            if many:
                return schedule.run_file(*many, when, yes, wait, as_json)
            assert when
            words = schedule.explain(when)  # a bad time is refused before an architect is paid
            schedule.run_later(_make_plan(yes, **options), when, words, yes, as_json)
            return 0
        made = _make_plan(yes, **options)
        task = _confirmed(made, yes, "Run it?")
    if not wait:
        print_tasks(as_json, [task])
        return 0
    tell(f"Task {task.id} is queued. Ctrl+C stops the waiting, not the task.")
    tasks = wait_for(task.id)
    print_tasks(as_json, tasks, in_full=True)
    return exit_code(tasks, must_land=made.request.land)


def take_when(options: dict[str, Any]) -> When | None:
    given = [When(kind, text) for kind in WHENS if (text := options.pop(kind)) is not None]
    if len(given) > 1:
        raise click.UsageError("Give only one of --at, --window and --cron.")
    return given[0] if given else None


@contextmanager
def _written(options: dict[str, Any], keep: bool = False) -> Iterator[None]:
    """TEXT comes from the editor with --edit, and on a terminal if there is none."""
    asked, text = options.pop("edit"), options["text"]
    elsewhere = text == "-" or options["template"] is not None or options["file"] is not None
    if asked and elsewhere:
        raise click.UsageError("--edit cannot be used with -, --template or --from.")
    if asked or (text is None and not elsewhere and sys.stdin.isatty()):
        from quarterdeck.cli.brief import edited

        with edited(absolute(options["project"]), text or "", keep) as options["text"]:
            yield
    else:
        yield


def _take_file(options: dict[str, Any]) -> tuple[str, Request] | None:
    """The file of tasks, if there is one, and the options that they share."""
    if sum(options[name] is not None for name in ("text", "template", "file")) != 1:
        raise click.UsageError("Give one of TEXT, --template and --from.")
    if options["param"] and options["template"] is None:
        raise click.UsageError("--param needs --template.")
    if (file := options.pop("file")) is None:
        return None
    if options.pop("proposal"):
        raise click.UsageError("--proposal cannot be used with --from.")
    del options["template"], options["param"]
    return file, request_of(**options)


def _confirmed(made: Plan, yes: bool, question: str) -> Task:
    tell(render.plan(made) + "\n")
    if not yes:
        require_terminal()
        over = bool(made.outlook and made.outlook.short and not made.request.over_budget)
        economy = made.outlook and made.outlook.economy is not None
        if economy and click.confirm("See the economy plan?", default=True, err=True):
            cheaper = commands.MakePlan(made.request.economical())
            return _confirmed(client().call(cheaper), yes, question)
        if not click.confirm("Run it over budget?" if over else question, not over, err=True):
            raise Refused("not_confirmed", "Nothing was queued.")
        made = made.over_budget() if over else made
    return client().call(commands.Submit(made))


def request_of(
    text: str | None, project: str, packages_file: str | None, race: str | None, **options: Any
) -> Request:
    return Request(
        text_argument(text or ""),
        absolute(project),
        packages_file=None if packages_file is None else absolute(packages_file),
        race=() if race is None else tuple(race.split(",")),
        **options,
    )


def _make_plan(
    yes: bool, proposal: int | None, template: str | None, param: tuple[str, ...], **options: Any
) -> Plan:
    request = request_of(**options)
    if template is not None:
        from quarterdeck.cli.template import filled

        request = filled(template, param, request)
    if request.architect and not proposal:
        made = client().call(commands.MakePlan(request))
        proposal = _confirmed(made, yes, "Ask the architect?").id
        tell(f"Task {proposal} is the architect's. After Ctrl+C, go on with --proposal {proposal}.")
    if proposal:
        from quarterdeck.cli.team import proposed

        with progress("The architect", proposal, or_status=True):
            request = proposed(request, proposal)
    with progress("Planning"):
        return client().call(commands.MakePlan(request))
