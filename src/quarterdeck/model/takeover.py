"""When the operator may go on with a package's conversation in the agent's own interface."""

from quarterdeck.model.abilities import why_not_recheck
from quarterdeck.model.task import Package, Task


def why_not_take_over(task: Task, package: Package | None = None) -> str | None:
    """With no package, whether any of the task's can be taken over."""
    if problem := why_not_recheck(task):
        return problem
    packages = [each for each in task.parked or task.packages if package in (None, each)]
    if not packages:
        return f"only a package of task {task.id} that waits for you can be taken over now"
    if not any(each.workspace and each.session for each in packages):
        return f"task {task.id} has no conversation with an agent there to resume"
    return None
