"""The short fault run, and that each of its invariants can fail."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from quarterdeck.protocol import commands
from tests.faults import endurance, invariants
from tests.faults.injection import OTHERS
from tests.faults.workload import Operator
from tests.support.needs import missing, need

ONE_ROW = "WHERE id = (SELECT max(id) FROM ledger)"
BOOK_AGAIN = f"""
    CREATE TEMP TABLE again AS SELECT * FROM ledger {ONE_ROW};
    UPDATE again SET id = NULL, attempt = 9;
    INSERT INTO ledger SELECT * FROM again
"""
SPOIL_AN_INDEX = """
    PRAGMA writable_schema = ON;
    UPDATE sqlite_master SET sql = replace(sql, '(at)', '(key)') WHERE name = 'baselines_by_age'
"""


def test_every_kind_of_fault_is_survived():
    if subprocess.run([need("unshare"), "--mount", "--map-root-user", "true"]).returncode:
        missing("no mount namespace can be made here")
    argv = [sys.executable, "-m", "tests.faults", "--kills=6", "--others=1"]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for hit in ("6 kill_daemon", *(f"1 {fault.__name__}" for fault in OTHERS)):
        assert hit in done.stdout


def test_each_invariant_notices_its_own_fault(world, tmp_path_factory):
    operator = Operator(world, world.root / "witness", seed=1)
    world.call(commands.Ping())
    endurance.use_once(operator)
    world.close()
    assert invariants.violations(operator) == {}
    whole = shutil.copytree(world.root, tmp_path_factory.mktemp("kept") / "all", ignore=_bell)
    [work, *_] = world.git("ls-files", "work").split()
    strays = []

    def sql(script):
        with closing(invariants.open_database(world)) as database:
            database.executescript(script)

    def run_again():
        with open(operator.witness / "runs", "a") as runs:
            runs.write(f"started {Path(work).name} 1\n")

    def stray():
        strays.append(subprocess.Popen("cat", cwd=world.project, stdin=subprocess.PIPE))

    for invariant, spoil in {
        "no_acknowledged_task_is_lost": lambda: sql("DELETE FROM tasks"),
        "no_attempt_runs_twice": run_again,
        "no_cost_is_booked_twice": lambda: sql(BOOK_AGAIN),
        "no_cost_is_dropped": lambda: sql(
            f"DROP TRIGGER ledger_is_never_cut; DELETE FROM ledger {ONE_ROW}"
        ),
        "no_orphan_is_left": stray,
        "the_checkout_is_intact": lambda: (world.project / "notes.txt").write_text("Changed"),
        "no_work_is_lost": lambda: world.commit({work: ""}),
        "the_database_is_intact": lambda: sql(SPOIL_AN_INDEX),
        "nothing_fails_unexplained": lambda: operator.internal_errors.append("KeyError"),
    }.items():
        spoil()
        assert invariant in invariants.violations(operator)
        while strays:
            strays.pop().communicate()
        operator.internal_errors.clear()
        shutil.rmtree(world.root)
        shutil.copytree(whole, world.root)
    assert invariants.violations(operator) == {}


def test_the_endurance_run_notices_a_leak_and_not_a_cache():
    filling = [endurance.Size(min(40 + n, 60), 14, 5) for n in range(100)]
    leaking = [endurance.Size(40 + n / 10, 14 + n // 50, 5 + n // 10) for n in range(100)]
    assert not any(endurance.growth(filling).values())
    assert all(by > endurance.ALLOWED_GROWTH[k] for k, by in endurance.growth(leaking).items())


def _bell(folder, names):
    return ["bell"]
