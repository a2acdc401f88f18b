"""One package: agent, commit, checks, rework and the result branch."""

from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from quarterdeck.protocol.review_commands import ReadDiff

TWO_LINES = "sh -c 'wc -l < notes; test $(wc -l < notes) -ge 2'"


def attempts(world, task):
    return world.call(commands.GetReport(task.id)).attempts


def log(world, task, kind):
    pages = world.client.stream(commands.ReadLog(task.id))
    return [entry.text for page in pages for entry in page.entries if entry.kind == kind]


def diff(world, task):
    return "".join(world.client.stream(ReadDiff(task.id)))


def test_passing_work_goes_to_a_branch_and_leaves_the_checkout_alone(world):
    head = world.git("rev-parse", "HEAD")
    task = world.run("Add CSV export!\n$ echo new > new.txt", checks=("test -f new.txt",))
    assert (task.status, task.checked, task.message) == ("succeeded", True, "1 check passed")
    assert (task.branch, task.changed_files) == ("qd/1-add-csv-export", ("new.txt",))
    assert world.git("show", f"{task.branch}:new.txt") == "new"
    assert (world.git("rev-parse", "HEAD"), world.git("status", "--porcelain")) == (head, "")
    assert attempts(world, task)[0].tree == world.git("rev-parse", f"{task.branch}^{{tree}}")


def test_a_failure_goes_back_with_its_output(world):
    check = "sh -c 'test -f seen || { echo expected 4 got 5; exit 1; }'"
    task = world.run("$ test -f first && touch seen; touch first", checks=(check,))
    assert [attempt.status for attempt in attempts(world, task)] == ["failed", "succeeded"]
    assert "\nexpected 4 got 5" in log(world, task, "prompt")[1]


def test_spent_rounds_need_attention_and_a_retry_goes_on_from_there(world):
    task = world.run("$ echo line >> notes", checks=(TWO_LINES,), rounds=0)
    assert (task.status, task.reason, task.branch) == ("needs_attention", "checks_failed", None)
    assert [check.status for check in task.checks] == ["fail"]
    with pytest.raises(Refused, match="has not succeeded"):
        world.call(commands.Land(task.id))
    task = world.wait(world.call(commands.Retry(task.id)))
    assert (task.status, task.reason, task.packages[0].attempts) == ("succeeded", None, 2)
    assert [check.status for check in task.checks] == ["pass"]


def test_rounds_count_the_reworks_after_the_first_attempt(world):
    task = world.run("$ echo line >> notes", checks=("false",), rounds=2)
    assert (task.status, task.packages[0].attempts) == ("needs_attention", 3)
    assert (task.spend.usd, task.spend.unpriced) == (None, 3)


@pytest.mark.parametrize(
    ("script", "reason"), [("true", "no_changes"), ("touch half; exit 3", "agent_failed")]
)
def test_an_agent_that_does_nothing_or_dies_never_succeeds(world, script, reason):
    task = world.run(f"$ {script}", checks=("true",))
    assert (task.status, task.reason, task.checked) == ("failed", reason, False)


def test_with_no_required_check_the_result_is_unchecked(world):
    world.commit({"quarterdeck.toml": '[[checks]]\nname = "lint"\ncmd = "false"\noptional = true'})
    task = world.run("$ touch new")
    assert (task.status, task.checked) == ("succeeded", False)
    assert task.message == "Unchecked; lint failed already"


def test_checks_are_frozen_at_submission(world):
    world.commit({"quarterdeck.toml": '[[checks]]\nname = "real"\ncmd = "false"'})
    task = world.run("$ echo > quarterdeck.toml", rounds=0)
    assert [(check.name, check.status) for check in task.checks] == [("real", "fail")]


def test_submitting_from_a_subfolder_keeps_the_projects_checks(world):
    world.commit({"quarterdeck.toml": '[[checks]]\ncmd = "test -f top"', "src/app.py": ""})
    task = world.run("$ touch top", project=str(world.project / "src"))
    assert (task.checked, task.changed_files) == (True, ("top",))


def test_what_checks_write_never_enters_the_result(world):
    litter = "sh -c 'touch litter; echo spoiled > README.md'"
    task = world.run("$ echo line >> notes", checks=(litter, "grep -q Shop README.md", TWO_LINES))
    assert (task.status, task.changed_files) == ("succeeded", ("notes",))


def test_an_agents_own_commits_and_nested_repositories_are_kept_as_files(world):
    script = "$ touch a; git add a; git commit -qm mine; git init -q lib; echo x > lib/code"
    task = world.run(script, checks=("test -f lib/code",))
    assert (task.status, task.changed_files) == ("succeeded", ("a", "lib/code"))


def test_a_check_that_hangs_is_stopped(world, gate):
    world.commit({"quarterdeck.toml": f'[[checks]]\ncmd = "{gate.command}"\ntimeout = 0.2'})
    task = world.run("$ touch new", rounds=0)
    assert "timed out" in task.checks[0].detail
    assert not gate.waiting()


def test_a_missing_tool_or_failed_set_up_starts_no_agent(world):
    task = world.run("$ touch new", checks=("no-such-tool --version",))
    assert (task.reason, task.packages[0].attempts) == ("setup_failed", 0)
    assert "no-such-tool" in task.message
    world.commit({"quarterdeck.toml": "setup = [['sh', '-c', 'echo no network; exit 1']]"})
    task = world.run("$ touch new")
    assert (task.reason, task.packages[0].attempts) == ("setup_failed", 0)
    assert "no network" in task.message


def test_copied_and_set_up_files_serve_the_checks_and_are_never_committed(world):
    world.commit(
        {"quarterdeck.toml": "copy = ['local.ini']\nsetup = ['mkdir deps', 'touch deps/a']"}
    )
    (world.project / "local.ini").write_text("not even ignored")
    task = world.run("$ touch new", checks=("cat local.ini deps/a",))
    assert (task.status, task.changed_files) == ("succeeded", ("new",))


def test_rework_adds_feedback_and_moves_the_branch_forward(world):
    first = world.run("Notes\n$ touch one")
    second = world.wait(world.call(commands.Rework(first.id, "$ touch two")))
    assert (second.branch, second.changed_files) == (first.branch, ("one", "two"))
    assert world.git("rev-parse", second.branch) == second.result


def test_edits_by_hand_are_committed_and_checked_with_no_agent(world):
    task = world.run("$ echo line >> notes", checks=(TWO_LINES,), rounds=0)
    assert world.wait(world.call(commands.Recheck(task.id))).status == "needs_attention"
    Path(task.packages[0].workspace, "notes").write_text("by\nhand\n")
    task = world.wait(world.call(commands.Recheck(task.id)))
    assert world.git("show", f"{task.branch}:notes") == "by\nhand"
    assert [attempt.agent for attempt in attempts(world, task)] == ["sh", None, None]


def test_feedback_that_the_agent_ignores_is_no_success(world):
    task = world.run("$ touch one")
    task = world.wait(world.call(commands.Rework(task.id, "$ echo I will not")))
    assert (task.status, task.reason) == ("failed", "no_changes") and "I will not" in task.message
    assert world.wait(world.call(commands.Recheck(task.id))).status == "succeeded"


def test_a_cancelled_recheck_does_not_swallow_later_feedback(world):
    task = world.run("$ touch one")
    world.call(commands.SetPaused(True))
    world.call(commands.Cancel(world.call(commands.Recheck(task.id)).id))
    world.call(commands.SetPaused(False))
    task = world.wait(world.call(commands.Rework(task.id, "$ touch two")))
    assert task.changed_files == ("one", "two")


def test_edits_after_a_cancel_during_the_checks_are_kept(world, gate):
    check = f"sh -c 'test ! -f new -o -f mine || {{ touch litter; {gate.command}; }}'"
    task = world.submit("$ touch new", checks=(check,))
    gate.reached()
    task = world.call(commands.Cancel(task.id))
    Path(task.packages[0].workspace, "mine").touch()
    assert world.wait(world.call(commands.Retry(task.id))).changed_files == ("mine", "new")


def test_a_branch_that_the_user_has_is_never_moved(world):
    world.git("branch", "qd/1-notes")
    first = world.run("Notes\n$ touch one")
    assert first.branch == "qd/1-notes-2"
    world.git("checkout", "-q", first.branch)
    second = world.wait(world.call(commands.Rework(first.id, "$ touch two")))
    assert second.branch == "qd/1-notes-3"
    assert (world.git("rev-parse", "HEAD"), world.git("status", "-s")) == (first.result, "")


def test_diff_shows_uncommitted_work_without_disturbing_it(world, gate):
    task = world.submit(f"$ echo draft > 'né w.txt'; {gate.command}")
    gate.reached()
    assert "+draft" in diff(world, task)
    workspace = Path(world.call(commands.GetTask(task.id)).packages[0].workspace)
    assert world.git("diff", "--cached", "--name-only", cwd=workspace) == ""
    gate.open()
    assert world.wait(task).changed_files == ("né w.txt",)


def test_the_repositorys_hooks_never_run(world):
    for name in ("post-checkout", "pre-commit", "post-merge", "reference-transaction"):
        hook = world.project / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\ntouch {world.root}/hook-ran\n")
        hook.chmod(0o755)
        world.git("config", "--add", "hook.mine.event", name)  # read by git 2.54 and later
    world.git("config", "hook.mine.command", str(hook))
    assert world.run("$ touch new", land=True).landed
    assert not (world.root / "hook-ran").exists()


def test_secrets_and_the_callers_virtualenv_stay_out(world):
    world.env |= {"NPM_TOKEN": "s3cret", "COLOUR": "teal", "VIRTUAL_ENV": "/v"}
    world.env["PATH"] = f"/v/bin:{world.env['PATH']}"
    task = world.run("$ env > env.txt")
    seen = world.git("show", f"{task.branch}:env.txt")
    assert "COLOUR=teal" in seen
    assert "s3cret" not in seen and "/v/bin" not in seen and "VIRTUAL_ENV" not in seen
    world.close()
    stored = [path for path in Path(world.home.state).rglob("*") if path.is_file()]
    assert stored and not [path for path in stored if b"s3cret" in path.read_bytes()]
