"""qd verify, land, undo, pr, gc."""

from typing import Any

import click
from msgspec import to_builtins

from quarterdeck.cli import render, several
from quarterdeck.cli.common import ID, absolute, client, command, emit, home, tell
from quarterdeck.cli.config import ask_for_trust
from quarterdeck.cli.outcome import FAILED, NEEDS_USER, exit_code, print_tasks
from quarterdeck.cli.progress import progress, wait_for
from quarterdeck.model.disk import RECLAIMING
from quarterdeck.model.errors import Refused
from quarterdeck.model.task import Task, Verdict
from quarterdeck.protocol import commands, public
from quarterdeck.protocol.remote import new_command_id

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

    def judge() -> Verdict:
        with progress("Verifying", name := new_command_id(home())):
            return client().call(asked, name)

    try:
        verdict = judge()
    except Refused as refusal:
        if refusal.code != "untrusted":
            raise
        task = client().call(commands.GetTask(asked.task)) if asked.task else None
        ask_for_trust(task.project if task else asked.project, yes)
        verdict = judge()
    emit(as_json, public.verdict(verdict), render.verdict(verdict))
    return 0 if verdict.passed else FAILED


@command("land")
@several.ids
@several.yes
@_into
@click.option("--keep-commits", is_flag=True, help="One commit for each attempt, not one in all.")
def land(
    as_json: bool, tasks: tuple[int, ...], yes: bool, into: str | None, keep_commits: bool
) -> int:
    """Put the checked results of tasks on their branch, oldest first."""

    def land_one(task: int) -> Task:
        with progress(f"Landing task {task}", task):
            after = client().call(commands.Land(task, into, keep_commits))
        if after.settled:
            return after
        tell(after.message)
        if client().call(commands.GetStatus()).paused:
            tell("The queue is paused: `qd resume` lets it go on.")
            return after
        return wait_for(task)[0]

    if tasks[1:]:
        return several.account("land", several.for_each("land", tasks, land_one, yes), as_json)
    print_tasks(as_json, [after := land_one(tasks[0])])
    return exit_code([after], must_land=True) if after.settled else NEEDS_USER


@command("undo")
@_task
def undo(as_json: bool, task: int) -> None:
    """Revert a landed task with a new commit."""
    with progress(f"Undoing task {task}", task):
        undone = client().call(commands.Undo(task))
    print_tasks(as_json, [undone])


@command("pr")
@_task
@_into
@click.option("--remote", metavar="NAME", help="Where to push.  [default: as git would]")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
def pull_request(
    as_json: bool, task: int, into: str | None, remote: str | None, draft: bool
) -> None:
    """Push a task's branch and open a pull request with its report, by `gh`."""
    with progress(f"Pull request for task {task}", task):
        offered = client().call(commands.OpenPullRequest(task, into, remote, draft))
    emit(as_json, public.task(offered), offered.pull_request or "")


@command("gc")
@click.argument("tasks", type=ID, nargs=-1, metavar="[ID]...")
@click.option("--dry-run", is_flag=True, help="Only show the disk use.")
def reclaim(as_json: bool, tasks: tuple[int, ...], dry_run: bool) -> None:
    """Remove landed worktrees, landed branches and caches, or the named tasks' worktrees."""
    with progress("Disk", RECLAIMING):
        use = client().call(commands.GetDisk() if dry_run else commands.Reclaim(tasks))
    done = {"freed_bytes": use.freed_bytes, "deleted_branches": use.deleted_branches}
    emit(as_json, to_builtins(use) | done, render.disk(use))
