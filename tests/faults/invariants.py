"""What must hold whenever nothing runs. Each yields what is wrong, from the files themselves."""

import sqlite3
import subprocess
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

import msgspec
import psutil

from quarterdeck.model.task import Attempt, Task
from tests.faults.workload import OWN_FILES


class Evidence:
    def __init__(self, operator, database):
        self.operator, self.world = operator, operator.world
        self.rows = lambda sql: database.execute(sql).fetchall()
        self.tasks = {task.id: task for task in self._records("tasks", Task)}
        self.attempts = self._records("attempts", Attempt)
        self.runs = defaultdict(dict)  # by event, each run's package
        for line in (operator.witness / "runs").read_text().splitlines():
            event, package, run = line.split()
            self.runs[event][int(run)] = package
        self.ledger = self.rows(
            "SELECT task || '-' || package, attempt, input, nano, partial FROM ledger"
        )

    def _records(self, table, kind):
        rows = self.rows(f"SELECT record FROM {table}")
        return [msgspec.json.decode(record, type=kind) for (record,) in rows]


def no_acknowledged_task_is_lost(seen):
    operator, tasks = seen.operator, seen.tasks
    for number, title in operator.titles.items():
        task = tasks.get(number)
        if not task or task.title != title:
            yield f"task {number} ({title}) is gone"
        elif number in operator.landed and not task.landed:
            yield f"task {number} had landed, and is now {task.word}"
        elif number in operator.cancelled and task.status != "cancelled":
            yield f"task {number} was cancelled, and is now {task.word}"
    for title in _repeated(task.title for task in tasks.values()):
        yield f"{title} was queued twice"
    for task in tasks.values():
        if task.status.working:
            yield f"task {task.id} is still {task.word}"


def no_attempt_runs_twice(seen):
    for run, package in seen.runs["overlapped"].items():
        yield f"run {run} began while another agent worked on {package}"
    attempts = Counter(f"{each.task}-{each.package}" for each in seen.attempts if each.agent)
    for package, extra in (Counter(seen.runs["started"].values()) - attempts).items():
        yield f"{package} ran {extra} more times than it has attempts"
    for package, attempt in _repeated(row[:2] for row in seen.ledger):
        yield f"attempt {attempt} of {package} paid for two turns"
    for each in seen.attempts:
        if each.ended_at is None:
            yield f"attempt {each.number} of {each.task}-{each.package} was never closed"


def no_cost_is_booked_twice(seen):
    for run in _repeated(run for _, _, run, _, _ in seen.ledger if run):
        yield f"run {run} is booked twice"
    [(total,)] = seen.rows("SELECT total(nano) FROM ledger")
    [(daily,)] = seen.rows("SELECT total(nano) FROM daily_spend WHERE kind = 'all'")
    by_task = sum(task.spend.nano for task in seen.tasks.values())
    if not total == daily == by_task:
        yield f"the ledger has {total}, its days {daily} and the tasks {by_task}"


def no_cost_is_dropped(seen):
    """A run whose figures died with the daemon must be there too, as of unknown cost."""
    booked = {run for _, _, run, _, _ in seen.ledger}
    unknown = Counter(package for package, _, run, _, _ in seen.ledger if not run)
    unbooked = Counter(name for run, name in seen.runs["started"].items() if run not in booked)
    for package in unbooked - unknown:
        yield f"a run of {package} is not in the ledger"
    for run in seen.runs["answered"].keys() - booked:
        yield f"the tokens of run {run} were stored, and are not in the ledger"
    exact = {row[:2] for row in seen.ledger if row[2] == row[3] and not row[4]}
    for each in seen.attempts:
        if each.agent and each.commit and (f"{each.task}-{each.package}", each.number) not in exact:
            yield f"attempt {each.number} of task {each.task} finished and lacks its exact cost"
    if sum(row[3] or 0 for row in seen.ledger) < seen.operator.spent:
        yield "the total is lower than one that was shown"


def no_orphan_is_left(seen):
    for process in at_work_in(seen.world):
        yield f"process {process.pid} is left: {process.info['cmdline']}"


def the_checkout_is_intact(seen):
    world = seen.world
    status = world.git("--no-optional-locks", "status", "--short", "--branch")
    if status != "## main\n M README.md\n?? notes.txt":
        yield f"git status says {status!r}"
    for name, text in OWN_FILES.items():
        if (world.project / name).read_text() != text:
            yield f"the operator's {name} has changed"
    if locks := list(world.project.glob(".git/*.lock")):
        yield f"git is locked by {locks}"
    try:
        world.git("fsck", "--no-dangling")
    except subprocess.CalledProcessError as error:
        yield f"git fsck says {error.stdout}{error.stderr}"
    commits = Counter(world.git("log", "--format=%s").splitlines())
    branches = world.git("branch", "--list", "qd/*", "--format=%(refname:lstrip=3)").split()
    for number in _repeated(name.partition("-")[0] for name in branches):
        yield f"task {number} has two branches"
    for task in seen.tasks.values():
        if commits[task.title] != task.landed:
            yield f"task {task.id} is {task.word} and has {commits[task.title]} commits on main"
    if stray := set(world.git("ls-tree", "--name-only", "HEAD").split()) - {"work"} ^ {"README.md"}:
        yield f"main has gained or lost {stray}"


def no_work_is_lost(seen):
    for run, package in seen.runs["wrote"].items():
        task = seen.tasks.get(int(package.partition("-")[0]))
        if task and task.landed and task.id not in seen.operator.robbed:
            file = seen.world.project / "work" / package
            if not file.exists() or str(run) not in file.read_text().split():
                yield f"task {task.id} landed without the work of run {run}"


def the_database_is_intact(seen):
    yield from (problem for (problem,) in seen.rows("PRAGMA integrity_check") if problem != "ok")
    for (number,) in seen.rows("SELECT id FROM tasks EXCEPT SELECT task FROM plans"):
        yield f"task {number} has no plan"


def nothing_fails_unexplained(seen):
    yield from seen.operator.internal_errors


INVARIANTS = (
    no_acknowledged_task_is_lost,
    no_attempt_runs_twice,
    no_cost_is_booked_twice,
    no_cost_is_dropped,
    no_orphan_is_left,
    the_checkout_is_intact,
    no_work_is_lost,
    the_database_is_intact,
    nothing_fails_unexplained,
)


def violations(operator):
    """What is wrong, by invariant."""
    with closing(open_database(operator.world)) as database:
        database.execute("BEGIN")
        seen = Evidence(operator, database)
        return {each.__name__: wrong for each in INVARIANTS if (wrong := list(each(seen)))}


def open_database(world):
    path = Path(world.home.state, "quarterdeck.db")
    return sqlite3.connect(path, isolation_level=None, timeout=60)


def at_work_in(world):
    """Found by their folder, and so not in the way in which the daemon finds them."""
    return [
        process
        for process in psutil.process_iter(["cwd", "cmdline", "status"])
        if (process.info["cwd"] or "").startswith(f"{world.root}/")
        and process.info["status"] != psutil.STATUS_ZOMBIE
    ]


def _repeated(values):
    return [value for value, times in Counter(values).items() if times > 1]
