"""Deleting the branches of landed results, which say nothing that their target does not."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable

from quarterdeck.engine.run import Context, TaskRun
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.task import Task
from quarterdeck.system.environment import Environment
from quarterdeck.workspace.git import GitError
from quarterdeck.workspace.repository import Repository

PAGE = 500


def is_spent(task: Task) -> bool:
    """A pull request may still be open on its branch."""
    return bool(task.landed and task.status.ended and task.branch and not task.pull_request)


async def delete_all(context: Context, env: Environment) -> int:
    database, before, deleted = context.state.database, None, 0
    await database.flushed()
    while page := await database.newest_tasks(PAGE, before):
        deleted += await delete(context, page, env)
        before = page[-1].id
    return deleted


async def delete(context: Context, tasks: Iterable[Task], env: Environment) -> int:
    """How many went. Their commits stay, under refs/quarterdeck/."""
    projects: defaultdict[str, list[Task]] = defaultdict(list)
    for task in filter(is_spent, tasks):
        projects[task.project].append(task)
    deleted = 0
    for project, landed in projects.items():
        try:
            plan = await context.state.plan(landed[0].id)
            if os.path.isdir(plan.git_dir):
                repository = await TaskRun(context, landed[0].id, plan, env).repository()
                listing = await repository.git.text("branch", "--format=%(refname:lstrip=2)")
                there = set(listing.split("\n"))
                for task in (each for each in landed if each.branch in there):
                    deleted += await _delete(repository, context.state.tasks.get(task.id, task))
        except (QuarterdeckError, OSError):
            logging.getLogger(__name__).exception("Cannot delete landed branches in %s", project)
    return deleted


async def _delete(repository: Repository, task: Task) -> bool:
    if not (is_spent(task) and task.branch and task.landing):
        return False
    target = await repository.tip(task.landing.into)
    if not target or not await repository.contains(target, task.landing.commit):
        return False
    if await repository.tip(task.branch) != task.result:
        return False
    try:
        await repository.git.run("branch", "--delete", "--force", "--", task.branch)
    except GitError:  # it is checked out, or being rebased or bisected
        return False
    return True
