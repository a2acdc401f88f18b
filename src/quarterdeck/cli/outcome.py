"""Printing where tasks stand, with the exit code that goes with it."""

from collections.abc import Sequence

from quarterdeck.cli import render
from quarterdeck.cli.common import print_json
from quarterdeck.model.status import Status
from quarterdeck.model.task import Task
from quarterdeck.model.text import plain
from quarterdeck.protocol import public

FAILED, NEEDS_USER = 1, 3


def print_tasks(as_json: bool, tasks: Sequence[Task], in_full: bool = False) -> None:
    if as_json:
        values = [public.task(task) for task in tasks]
        print_json(values if len(values) > 1 else values[0])
    elif in_full:
        print(plain("\n\n".join(map(render.task, tasks))))
    else:
        print(plain("\n".join(map(render.headline, tasks))))


def exit_code(tasks: Sequence[Task], must_land: bool = False) -> int:
    """A failure outranks a task that needs the operator."""
    for task in tasks:
        done = task.landed if must_land else task.status is Status.SUCCEEDED
        if task.status.ended and not done:
            return FAILED
    return NEEDS_USER if any(t.status is Status.NEEDS_USER or t.held for t in tasks) else 0
