"""qd verify, land, undo, pr, gc."""

from typing import Any

import click
from msgspec import to_builtins

from quarterdeck.cli import render
from quarterdeck.cli.common import ID, absolute, client, command, emit, tell
from quarterdeck.cli.config import ask_for_trust
from quarterdeck.cli.outcome import FAILED, NEEDS_USER, exit_code, print_tasks
from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands, public

_task = click.argument("task", type=ID, metavar="ID")
_into = click.option("--into", metavar="BRANCH", help="Another branch than the one it began on.")


@command("verify")
@click.argument("task", type=ID, metavar="[ID]", required=False)
@click.option("--project", default=".", metavar="DIR", help="The project.  [default: here]")
@click.option("--base", metavar="REF|ID", help="Compare with a commit, or with a task's start.")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="Add a check (no shell).")
@click.option("--replace-checks", is_flag=True, help="Run only those given with --check.")
@click.option("--native", is_flag=True, help="Run with no sandbox.")
@click.option("--yes", "-y", is_flag=True, help="Trust the project's new or changed commands.")
def verify(as_json: bool, project: str, yes: bool, **options: Any) -> int:
    """Run the checks with no agent, on a task's work or on your files as they are."""
    asked = commands.Verify(absolute(project), **options)
    try:
        verdict = client().call(asked)
    except Refused as refusal:
        if refusal.code != "untrusted":
            raise
        task = client().call(commands.GetTask(asked.task)) if asked.task else None
        ask_for_trust(task.project if task else asked.project, yes)
        verdict = client().call(asked)
    emit(as_json, public.verdict(verdict), render.verdict(verdict))
    return 0 if verdict.passed else FAILED


@command("land")
@_task
@_into
@click.option("--keep-commits", is_flag=True, help="One commit for each attempt, not one in all.")
def land(as_json: bool, task: int, into: str | None, keep_commits: bool) -> int:
    """Put a task's checked result on its branch."""
    tasks = [client().call(commands.Land(task, into, keep_commits))]
    if not tasks[0].settled:
        tell(tasks[0].message)
        if client().call(commands.GetStatus()).paused:
            tell("The queue is paused: `qd resume` lets it go on.")
            print_tasks(as_json, tasks)
            return NEEDS_USER
        tasks = client().call(commands.Wait((task,)))
    print_tasks(as_json, tasks)
    return exit_code(tasks, must_land=True)


@command("undo")
@_task
def undo(as_json: bool, task: int) -> None:
    """Revert a landed task with a new commit."""
    print_tasks(as_json, [client().call(commands.Undo(task))])


@command("pr")
@_task
@_into
@click.option("--remote", metavar="NAME", help="Where to push.  [default: as git would]")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
def pull_request(
    as_json: bool, task: int, into: str | None, remote: str | None, draft: bool
) -> None:
    """Push a task's branch and open a pull request with its report, by `gh`."""
    offered = client().call(commands.OpenPullRequest(task, into, remote, draft))
    emit(as_json, public.task(offered), offered.pull_request or "")


@command("gc")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@click.option("--dry-run", is_flag=True, help="Only show the disk use.")
def reclaim(as_json: bool, tasks: tuple[int, ...], dry_run: bool) -> None:
    """Remove landed worktrees and caches, or the named tasks' worktrees. No work is lost."""
    use = client().call(commands.GetDisk() if dry_run else commands.Reclaim(tasks))
    emit(as_json, to_builtins(use) | {"freed_bytes": use.freed_bytes}, render.disk(use))
