"""How checks are run, compared with the base, reported and acted on."""

import json
import sys

from quarterdeck.protocol import commands
from tests.support.gate import Gate

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"


def attempts(world, task):
    return world.call(commands.GetReport(task.id)).attempts


def test_results_tell_fixed_from_passed_already_and_broken(world):
    checks = ("test -f new", "true", "false", "test ! -f new")
    task = world.run("$ touch new", checks=checks, rounds=0)
    assert [check.comparison for check in task.checks] == [
        *("fixed by this change", "passed already", "failed already", "broken by this change")
    ]
    assert task.status == "needs_attention"


def test_the_base_is_checked_once_for_each_tree(world):
    runs = world.root / "runs"
    check = f"sh -c 'test -f new || echo >> {runs}'"
    for _ in range(2):
        world.run("$ touch new", checks=(check,))
    assert runs.read_text() == "\n"
    world.commit({"other": ""})
    world.run("$ touch new", checks=(check,))
    assert runs.read_text() == "\n\n"


def test_two_run_at_once_and_results_keep_their_declared_order(world):
    gates = [Gate(world.root, name) for name in "abc"]
    checks = tuple(f"sh -c 'test ! -f new || {gate.command}'" for gate in gates)
    task = world.submit("$ touch new", checks=checks)
    gates[0].reached(), gates[1].reached()
    assert not gates[2].waiting()
    for position in (1, 2, 0):
        gates[position].open()
    assert [check.command for check in world.wait(task).checks] == list(checks)


def test_a_formatter_among_the_checks_cannot_pass_the_others(world):
    world.commit({"quarterdeck.toml": "check_concurrency = 1"})
    checks = ("sh -c 'echo tidy > README.md'", "grep -q tidy README.md")
    task = world.run("$ touch new", checks=checks, rounds=0)
    assert [check.status for check in task.checks] == ["pass", "fail"]


def test_a_test_run_that_ran_no_test_fails(world):
    test = "import pytest\n@pytest.mark.skip\ndef test_it(): pass\n"
    world.commit({"test_it.py": test})
    task = world.run("$ touch new", checks=(PYTEST,), replace_checks=True, rounds=0)
    assert (task.checks[0].status, task.checks[0].detail) == ("fail", "it ran no test")


def test_a_check_that_cannot_start_is_found_before_any_agent_runs(sandboxed):
    sandboxed.commit({"check": "#!/no/such/interpreter\n"})
    (sandboxed.project / "check").chmod(0o755)
    sandboxed.git("commit", "-qam", "Mode")
    for check in ("./check", "./missing"):
        task = sandboxed.run("$ touch new", checks=(check,))
        assert (task.reason, task.packages[0].attempts) == ("setup_failed", 0)


def test_a_derived_check_that_failed_already_only_warns_while_it_is_no_worse(world):
    old = "def test_old(): assert False\n"
    world.commit({"Makefile": f"test:\n\t@{PYTEST}\n", "test_old.py": old})
    assert [check.derived for check in world.plan("Look").checks] == [True]
    task = world.run("$ touch new", rounds=0)
    assert (task.status, task.checked) == ("succeeded", False) and "failed already" in task.message
    world.commit({"other": ""})
    assert world.call(commands.Land(task.id)).landed
    task = world.run("$ echo 'def test_new(): assert False' > test_new.py", rounds=0)
    assert task.status == "needs_attention"


def test_rounds_that_make_no_progress_stop_early(world):
    task = world.run("$ touch same", checks=("false",), rounds=9)
    assert task.packages[0].attempts == 2 and "changed nothing" in task.message
    world.commit({"test_it.py": "def test_it(): assert False\n"})
    task = world.run("$ echo >> churn", checks=(PYTEST,), replace_checks=True, rounds=9)
    assert task.packages[0].attempts == 3 and "same failures" in task.message


def test_a_check_does_not_pass_on_ignored_files_that_will_not_land(world):
    world.commit({".gitignore": "lib/\n"})
    task = world.run("$ mkdir -p lib; touch lib/code new", checks=("test -f lib/code",), rounds=1)
    assert task.status == "needs_attention"
    assert [attempt.findings.ignored for attempt in attempts(world, task)] == [("lib/",)] * 2
    assert (world.root / task.packages[0].workspace / "lib/code").exists()


def test_sources_of_checks_take_precedence_in_order(world):
    def argv(**options):
        return [check.argv[-1] for check in world.plan("Look", **options).checks]

    world.commit({"Makefile": "test:\n\ttrue\n"})
    assert argv(checks=("echo given",)) == ["test", "given"]
    world.configure(f"[[projects.'{world.project}'.checks]]\ncmd = 'echo user'")
    assert argv() == ["user"]
    acceptance = {"checks": [{"name": "a", "cmd": ["echo", "acceptance"]}]}
    world.commit({".tianshu-mcp/acceptance.json": f"// ours\n{json.dumps(acceptance)}"})
    assert argv() == ["acceptance"]
    world.commit({"quarterdeck.toml": "[[checks]]\ncmd = 'echo project'"})
    assert argv(checks=("echo given",)) == ["project", "given"]
    assert argv(checks=("echo given",), replace_checks=True) == ["given"]


def test_a_project_may_accept_a_task_that_changes_nothing(world):
    world.commit({"quarterdeck.toml": "require_changes = false"})
    assert world.run("$ true", checks=("true",)).status == "succeeded"


def test_the_plan_points_out_files_that_do_not_exist(world):
    assert world.plan("Update README.md and src/missing.py").notes == (
        "The task names files that do not exist: src/missing.py.",
    )


def test_a_rounds_report_has_changes_and_warnings_and_marks_old_failures(world):
    script = (
        "$ test -f app.py && touch ok; echo '# TODO: later' > app.py; git mv README.md NEW.md || :"
    )
    task = world.run(script, checks=("test -f ok",))
    last = world.qd_json("report", task.id, "--round", 2)["attempts"][0]
    assert (last["diffstat"], last["changed_files"]) == (
        "3 files, +1 -0",
        ["NEW.md", "app.py", "ok"],
    )
    assert [(warning["path"], warning["line"]) for warning in last["warnings"]] == [("app.py", 1)]
    report = world.qd("report", task.id).stdout
    assert report.index("attempt 2: succeeded") < report.index("attempt 1: failed (superseded)")
    assert "README.md -> NEW.md" in report and "fixed by this change" in report


def test_verify_checks_uncommitted_files_and_changes_none(world):
    (world.project / "draft.py").write_text("# TODO: finish\n")
    before = world.git("status", "--porcelain"), world.git("for-each-ref")
    checks = ("--check", "test -f draft.py", "--check", "touch litter", "--native")
    verdict = world.qd_json("verify", *checks)
    assert [check["comparison"] for check in verdict["checks"]] == [
        *("fixed by this change", "passed already")
    ]
    assert (verdict["changed_files"], len(verdict["warnings"])) == (["draft.py"], 1)
    assert (world.git("status", "--porcelain"), world.git("for-each-ref")) == before
    assert "false: fail" in world.qd("verify", "--check", "false", "--native").stdout
    assert world.qd_json("verify", "--native", code=2)["error"] == "no_checks"
    assert world.qd_json("verify", *checks, "--base", "--all", code=2)["error"] == "bad_base"


def test_verify_takes_a_task_a_base_or_a_folder_that_is_no_repository(world):
    task = world.run("$ touch new", checks=("test -f new",))
    verdict = world.qd_json("verify", task.id, "--check", "false", code=1)
    assert [check["status"] for check in verdict["checks"]] == ["pass", "fail"]
    assert world.wait(task) == task
    world.commit({"later": ""})
    for base in (task.id, "HEAD~1"):
        verdict = world.qd_json("verify", "--check", "true", "--native", "--base", base)
        assert verdict["changed_files"] == ["later"]
    (world.root / "plain").mkdir()
    (world.root / "plain/file").touch()
    assert world.qd_json("verify", "--project", "../plain", "--check", "cat file", "--native")[
        "passed"
    ]
