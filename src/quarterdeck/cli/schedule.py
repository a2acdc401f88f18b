"""`qd schedule`, and what `qd run` does with a time or a file of tasks."""

from collections.abc import Sequence
from typing import Any

import click
from msgspec.structs import replace

from quarterdeck.cli import render, submit
from quarterdeck.cli.common import ID, absolute, client, command, emit, table, tell, text_argument
from quarterdeck.cli.outcome import exit_code
from quarterdeck.cli.progress import wait_for
from quarterdeck.cli.several import require_terminal
from quarterdeck.model.describe_many import shared_and_own
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.schedule import COLUMNS, ScheduleRow, When
from quarterdeck.model.text import count
from quarterdeck.protocol import public
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.protocol.commands import MakePlan


@command(cls=click.Group, invoke_without_command=True)
@click.pass_context
def schedule(context: click.Context, as_json: bool) -> None:
    """List the tasks that start at a time, in a window or on a cron line."""
    if context.invoked_subcommand is None:
        rows = client().call(commands.ListSchedules())
        none = "Nothing is scheduled. See `qd schedule add --help`."
        emit(as_json, [_public(row) for row in rows], _table(rows) if rows else none)
    elif as_json:
        raise click.UsageError(f"Options go after `{context.invoked_subcommand}`.")


@command
@submit.task_options
@click.pass_context
def add(context: click.Context, /, **options: Any) -> Any:
    """The same as `qd run` with --at, --window or --cron."""
    if all(options[kind] is None for kind in submit.WHENS):
        raise click.UsageError("Give --at, --window or --cron.")
    return context.invoke(submit.run, **options)


@command
@click.argument("id", type=ID)
def show(id: int, as_json: bool) -> None:
    """Show a schedule, and the plan that its runs are held to."""
    row = _find(id)
    emit(as_json, _public(row), f"{table(row.details)}\n\n{render.plan(row.plan)}")


@command
@click.argument("id", type=ID)
@submit.when_options
@click.option("--text", metavar="TEXT", help="Another task, with the same options.")
@click.option("--replan", is_flag=True, help="Plan it again, from this environment.")
@click.option("--yes", "-y", is_flag=True, help="Confirm the plan as shown.")
def edit(id: int, text: str | None, replan: bool, yes: bool, as_json: bool, **times: Any) -> None:
    """Change when a schedule runs, or what."""
    when, plan = submit.take_when(times), None
    if text is not None or replan:
        request = _find(id).plan.request
        request = request if text is None else replace(request, text=text_argument(text))
        plan = client().call(MakePlan(request))
        tell(render.plan(plan) + "\n")
        _ask(yes, "Save it?")
    elif not when:
        raise click.UsageError("Give --at, --window, --cron, --text or --replan.")
    _print(as_json, client().call(commands.EditSchedule(id, when, plan)))


@command
@click.argument("id", type=ID)
def pause(id: int, as_json: bool) -> None:
    """Start no more runs of a schedule."""
    _print(as_json, client().call(commands.EditSchedule(id, paused=True)))


@command
@click.argument("id", type=ID)
def resume(id: int, as_json: bool) -> None:
    """Go on with a paused schedule."""
    _print(as_json, client().call(commands.EditSchedule(id, paused=False)))


@command
@click.argument("id", type=ID)
def run(id: int, as_json: bool) -> None:
    """Run a schedule now."""
    task = client().call(commands.RunSchedule(id))
    emit(as_json, public.task(task), render.headline(task))


@command
@click.argument("id", type=ID)
def remove(id: int, as_json: bool) -> None:
    """Remove a schedule. Its tasks stay."""
    client().call(commands.RemoveSchedule(id))
    emit(as_json, {"removed": id}, f"Schedule {id} is removed.")


for _each in (add, show, edit, pause, resume, run, remove):
    assert isinstance(schedule, click.Group)
    schedule.add_command(_each)


def plan_file(file: str, shared: Request) -> tuple[tuple[Plan, ...], str]:
    """The plans, and how they are shown."""
    planned = client().call(commands.PlanFile(absolute(file), shared))
    rows, own = shared_and_own(planned)
    rows.append(("", ""))
    for each, differing in zip(planned, own, strict=True):
        rows += [(f"Line {each.line}", each.plan.title), *differing]
    return tuple(each.plan for each in planned), table(rows)


def run_file(
    file: str, shared: Request, when: When | None, yes: bool, wait: bool, as_json: bool
) -> int:
    words = explain(when) if when else ""
    plans, shown = plan_file(file, shared)
    tell(shown + "\n")
    if when:
        rows = confirm(plans, when, words, yes)
        emit(as_json, [_public(row) for row in rows], _table(rows))
        return 0
    _ask(yes, f"Run {count(len(plans), 'task')}?")
    tasks = client().call(commands.SubmitAll(plans))
    if wait:
        tasks = wait_for(*(task.id for task in tasks))
    emit(as_json, [public.task(task) for task in tasks], "\n".join(map(render.headline, tasks)))
    return exit_code(tasks, must_land=shared.land) if wait else 0


def run_later(plan: Plan, when: When, words: str, yes: bool, as_json: bool) -> None:
    tell(render.plan(plan) + "\n")
    _print(as_json, *confirm((plan,), when, words, yes))


def explain(when: When) -> str:
    return client().call(commands.ExplainWhen(when))


def confirm(plans: tuple[Plan, ...], when: When, words: str, yes: bool) -> list[ScheduleRow]:
    tell(f"Starts {words}.\nThe daemon must be running then: see `qd daemon install`.\n")
    _ask(yes, f"Schedule {count(len(plans), 'task')}?")
    return client().call(commands.AddSchedules(plans, when))


def _ask(yes: bool, question: str) -> None:
    if not yes:
        require_terminal()
        if not click.confirm(question, default=True, err=True):
            raise Refused("not_confirmed", "Nothing was changed.")


def _find(schedule_id: int) -> ScheduleRow:
    for row in client().call(commands.ListSchedules()):
        if row.id == schedule_id:
            return row
    raise Refused("unknown_schedule", f"There is no schedule {schedule_id}. See `qd schedule`.")


def _print(as_json: bool, row: ScheduleRow) -> None:
    emit(as_json, _public(row), _table([row]))


def _table(rows: Sequence[ScheduleRow]) -> str:
    return table([COLUMNS, *(row.cells for row in rows)])


def _public(row: ScheduleRow) -> dict[str, object]:
    names = ("id", "state", "next_at", "zone", "runs", "last_task")
    return {
        **{name: getattr(row, name) for name in names},
        "kind": row.when.kind,
        "when": row.when.text,
        "text": row.plan.request.text,
        "plan": public.plan(row.plan),
    }
