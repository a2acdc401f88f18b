"""One command for several tasks: one question, then an account of each."""

import sys
from collections.abc import Callable, Sequence

import click

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, client, emit, tell
from quarterdeck.cli.outcome import FAILED
from quarterdeck.model import batch
from quarterdeck.model.errors import QuarterdeckError, Refused, Unreachable
from quarterdeck.model.task import Task
from quarterdeck.model.text import count, visible
from quarterdeck.protocol import public
from quarterdeck.protocol.commands import GetTask

ids = click.argument("tasks", type=ID, nargs=-1, required=True, metavar="ID...")
yes = click.option("--yes", "-y", is_flag=True, help="With several ids: do not ask first.")


def require_terminal() -> None:
    if not sys.stdin.isatty():
        raise Refused("needs_confirmation", "There is no terminal to ask on: confirm with --yes.")


def for_each(
    verb: batch.Verb, task_ids: Sequence[int], act: Callable[[int], Task], confirmed: bool
) -> list[batch.Outcome]:
    """In the order of the ids. One that names no task is refused before anything is done."""
    tasks = [client().call(GetTask(each)) for each in dict.fromkeys(task_ids)]
    outcomes = [outcome for task in tasks if (outcome := batch.left_out(verb, task))]
    chosen = batch.in_order(verb, (task for task in tasks if not batch.left_out(verb, task)))
    if chosen and not confirmed:
        _confirm(verb, chosen, outcomes)
    for at, task in enumerate(chosen):
        try:
            if verb == "land" and client().call(GetTask(task.id)).result != task.result:
                raise Refused("not_now", "It changed meanwhile. Look at it again.")
            outcomes.append(batch.answered(verb, act(task.id)))
        except Unreachable as error:
            outcomes += [batch.refused(task.id, error), *batch.not_tried(chosen[at + 1 :])]
            break
        except QuarterdeckError as error:
            outcomes.append(batch.refused(task.id, error))
    return sorted(outcomes, key=lambda outcome: task_ids.index(outcome.id))


def account(verb: batch.Verb, outcomes: Sequence[batch.Outcome], as_json: bool) -> int:
    values = [
        (public.task(each.task) if each.task else {"id": each.id})
        | ({"error": each.code, "message": each.problem} if each.code else {})
        for each in outcomes
    ]
    done = (render.headline(each.task) for each in outcomes if each.task and not each.code)
    emit(as_json, values, "\n".join(done))
    sys.stdout.flush()
    tell("\n".join([*batch.problems(outcomes), batch.headline(verb, outcomes)]))
    return FAILED if any(each.code for each in outcomes) else 0


def _confirm(verb: batch.Verb, tasks: Sequence[Task], left_out: Sequence[batch.Outcome]) -> None:
    require_terminal()
    flags = [
        f"Task {task.id} changes what judges it: {visible(str(flag))}"
        for task in tasks
        for flag in (task.flags if verb == "land" else ())
    ]
    listed = render.task_list(sorted(tasks, key=lambda task: task.id))
    tell("\n".join([listed, *flags, *(f"Left out. {each}" for each in batch.problems(left_out))]))
    if not click.confirm(f"{verb.capitalize()} {count(len(tasks), 'task')}?", err=True):
        raise Refused("not_confirmed", "Nothing was done.")
