"""Only a tree that passed lands, and nothing of the user's is touched on the way."""

import subprocess
from pathlib import Path

import pytest

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.protocol import commands


def land(world, task, **options):
    return world.wait(world.call(commands.Land(task.id, **options)))


def counted(world, check="true"):
    """A check, and how often it has run."""
    runs = world.root / "runs"
    return (f"sh -c 'echo >> {runs}; {check}'",), lambda: len(runs.read_text())


def test_staged_unstaged_and_untracked_changes_survive(world):
    world.commit({"staged": "old", "unstaged": "old"})
    checks, runs = counted(world)
    task = world.run("Add a file\n$ touch new", checks=checks)
    for name in ("staged", "unstaged", "untracked"):
        (world.project / name).write_text("mine")
    world.git("add", "staged")
    before = world.git("status", "--porcelain")
    assert land(world, task).landed
    assert world.git("status", "--porcelain") == before
    assert world.git("show", "--format=%s", "--name-only").split("\n") == ["Add a file", "", "new"]
    assert runs() == 2  # on the base, and on the change
    with pytest.raises(Refused, match="already landed"):
        land(world, task)


@pytest.mark.parametrize("name", ["README.md", "untracked", "ignored"])
def test_a_file_in_the_way_is_named_and_kept_whatever_the_git_settings(world, name):
    world.git("config", "merge.autoStash", "true")
    task = world.run(f"$ echo agent > {name}")
    (world.project / ".git/info/exclude").write_text("ignored\n")
    (world.project / name).write_text("mine")
    task = land(world, task)
    assert (task.status, task.landed, task.reason) == ("succeeded", False, "landing_blocked")
    assert (world.project / name).read_text() == "mine"
    [approval] = world.call(commands.ListApprovals())
    assert approval.kind == "landing" and name in approval.summary

    (world.project / name).unlink()
    world.git("checkout", "--", ".")
    world.call(commands.Answer(approval.id, allow=True))
    assert world.wait(task).landed and world.call(commands.ListApprovals()) == []


def test_a_moved_branch_is_checked_again_as_merged(world):
    checks, runs = counted(world)
    task = world.run("$ touch new", checks=checks)
    world.commit({"other": ""})
    assert land(world, task).landed and runs() == 3
    verdict = world.call(commands.GetReport(task.id)).attempts[-1]
    assert (verdict.status, verdict.tree) == ("succeeded", world.git("rev-parse", "HEAD^{tree}"))
    assert len(world.git("worktree", "list").splitlines()) == 1


def test_a_merged_tree_that_fails_does_not_land(world):
    task = world.run("$ touch new", checks=("test ! -f other",), rounds=0)
    world.commit({"other": ""})
    head = world.git("rev-parse", "HEAD")
    task = land(world, task)
    assert (task.landed, task.reason) == (False, "checks_failed")
    assert world.git("rev-parse", "HEAD") == head


def test_a_conflict_goes_back_to_the_agent_and_then_lands(world):
    script = "$ grep -q '<<<' README.md && echo both > README.md || echo agent > README.md"
    task = world.run(script)
    world.commit({"README.md": "user\n", "other": ""})
    task = land(world, task)
    assert (task.landed, task.changed_files) == (True, ("README.md",))
    assert (world.project / "README.md").read_text() == "both\n"


def test_with_no_rounds_a_conflict_waits_and_the_checkout_has_no_markers(world):
    task = world.run("$ echo agent > README.md", rounds=0)
    world.commit({"README.md": "user\n"})
    task = land(world, task)
    assert (task.status, task.landed, task.reason) == ("succeeded", False, "conflict")
    assert "README.md" in task.message and world.git("status", "--porcelain") == ""


def test_a_commit_made_during_the_check_is_not_overtaken(world, gate):
    check = f"sh -c 'test ! -f first -o -f second || {gate.command}'"
    task = world.submit(f"$ touch new; {gate.command}", checks=(check,), land=True)
    gate.reached()
    world.commit({"first": ""})
    gate.open()
    world.until(task, lambda task: task.message == "Checking the merged result")
    gate.reached()
    world.commit({"second": ""})
    gate.open()
    assert world.wait(task).landed
    assert world.git("ls-files").split() == ["README.md", "first", "new", "second"]


def test_into_carries_only_the_tasks_change_and_leaves_the_checkout(world):
    world.git("branch", "release")
    world.commit({"unreleased": ""})
    task = world.run("$ touch new")
    for name in ("nowhere", "main~1", "--force"):
        with pytest.raises(Refused, match="no branch"):
            land(world, task, into=name)
    assert land(world, task, into="release").landed
    assert world.git("ls-tree", "--name-only", "release").split() == ["README.md", "new"]
    assert not (world.project / "new").exists()


def test_a_branch_in_mid_rebase_is_left_alone(world):
    world.commit({"second": ""})
    task = world.run("$ touch new")
    with pytest.raises(subprocess.CalledProcessError):
        world.git("rebase", "--exec", "false", "HEAD~1")
    tip = world.git("rev-parse", "main")
    assert "rebase is in progress" in land(world, task).message
    assert world.git("rev-parse", "main") == tip


def test_the_operators_own_edits_are_never_silently_left_out(world):
    task = world.run("$ touch new")
    workspace = Path(task.packages[0].workspace)
    (workspace / "afterthought").touch()
    assert "edited after the checks" in land(world, task).message
    task = world.wait(world.call(commands.Recheck(task.id)))
    world.git("checkout", "-q", task.branch)
    world.commit({"fix": ""})
    world.git("checkout", "-q", "main")
    assert "has commits of yours" in land(world, task).message
    task = land(world, world.wait(world.call(commands.Recheck(task.id))))
    assert task.landed and not workspace.exists()
    assert world.git("ls-files").split() == ["README.md", "afterthought", "fix", "new"]


def test_a_commit_on_the_results_branch_is_neither_left_out_of_a_push_nor_of_a_rework(world):
    task = world.run("$ touch new")
    world.git("checkout", "-q", task.branch)
    world.commit({"fix": ""})
    world.git("checkout", "-q", "main")
    assert "has commits of yours" in world.qd_json("pr", task.id, code=2)["message"]
    reworked = world.wait(world.call(commands.Rework(task.id, "$ touch more")))
    assert (reworked.branch, reworked.changed_files) == (task.branch, ("fix", "more", "new"))


def test_a_lone_packages_own_checks_judge_the_merged_tree(world):
    (file := world.root / "packages.toml").write_text(
        '[[packages]]\nid = "a"\nbrief = "$ touch new"\nchecks = ["test ! -f clash"]\n'
    )
    task = world.run("One part", packages_file=str(file), rounds=0)
    world.commit({"clash": ""})
    assert land(world, task).reason == "checks_failed"


@pytest.mark.parametrize("change", ["printf 'b\\0' > data", "rm data"])
def test_a_conflict_with_no_markers_never_drops_a_side_unseen(world, change):
    world.commit({"data": "a\0"})
    task = world.run(f"$ test -f mine || {change}; touch mine")
    world.commit({"data": "c\0"})
    task = land(world, task)
    assert (task.status, task.checks[0].name) == ("needs_attention", "merge")
    assert land(world, world.wait(world.call(commands.Recheck(task.id)))).landed


def test_a_change_to_its_own_judge_stops_an_automatic_landing_until_the_operator_looks(world):
    world.commit({"check.sh": "exit 1\n"})
    task = world.run("$ echo true > check.sh", checks=("sh check.sh",), land=True)
    assert (task.word, task.reason, task.flags[0].path) == ("not landed", "flagged", "check.sh")
    assert world.qd("wait", task.id).returncode == 3
    [approval] = world.call(commands.ListApprovals())
    assert "check.sh" in approval.detail
    world.call(commands.Answer(approval.id, allow=True))
    assert world.wait(task).landed


def test_a_task_lands_only_where_its_predecessor_has(world):
    world.git("branch", "other")
    first = world.run("$ touch one")
    second = world.run("$ cp one two", after=(first.id,))
    assert land(world, first, into="other").landed
    assert "not on main" in land(world, second).message


def test_keeping_commits_gives_one_for_each_attempt_on_a_moved_branch(world):
    task = world.run("$ echo line >> notes", checks=("sh -c 'test $(wc -l < notes) = 2'",))
    world.commit({"other": ""})
    assert land(world, task, keep_commits=True).landed
    assert world.git("log", "-3", "--format=%b").split("\n\n")[:2] == [
        "Package main, attempt 2.",
        "Package main, attempt 1.",
    ]
    world.call(commands.Undo(task.id))
    assert world.git("ls-files").split() == ["README.md", "other"]


def test_undo_reverts_with_a_new_commit_and_the_task_can_land_again(world):
    task = world.run("Add\n$ echo a > new", land=True)
    world.commit({"later": ""})
    (world.project / "new").write_text("mine")
    with pytest.raises(QuarterdeckError, match="uncommitted new"):
        world.call(commands.Undo(task.id))
    world.git("checkout", "new")
    assert world.qd_json("undo", task.id)["landed"] is False
    assert world.git("log", "--format=%s").split("\n")[:3] == ['Revert "Add"', "Change", "Add"]
    assert world.git("ls-files").split() == ["README.md", "later"]
    assert world.qd("undo", task.id).returncode == 2
    assert land(world, task).landed
    world.commit({"new": "changed since"})
    with pytest.raises(QuarterdeckError, match="Later commits changed new"):
        world.call(commands.Undo(task.id))


def test_undo_does_not_claim_to_revert_what_was_merged_by_hand(world):
    task = world.run("$ touch new")
    assert "own branch" in world.qd_json("land", task.id, "--into", task.branch, code=2)["message"]
    world.git("merge", "-q", task.branch)
    assert land(world, task).landed
    assert "had the change before" in world.qd("undo", task.id).stderr


def test_an_agent_that_commits_and_exits_at_once_lands_only_what_passed(world):
    script = "$ touch new; git add new; git commit -qm Done"
    failed = world.run(script, checks=("sh -c 'test ! -f new'",), land=True, rounds=0)
    assert (failed.reason, world.git("ls-files")) == ("checks_failed", "README.md")
    task = world.run(script, checks=("test -f new",), land=True)
    [attempt] = world.call(commands.GetReport(task.id)).attempts
    assert task.landed and attempt.tree == world.git("rev-parse", "main^{tree}")


def test_sixteen_tasks_started_at_once_all_land_on_a_moving_branch(world):
    world.configure("concurrency = 16")
    world.call(commands.SetPaused(True))
    ids = tuple(world.submit(f"$ touch f{n}", checks=("true",), land=True).id for n in range(16))
    world.call(commands.SetPaused(False))
    tasks = world.call(commands.Wait(ids))
    assert [task.landed for task in tasks] == [True] * 16
    assert len(world.git("ls-files").split()) == 17 and world.git("status", "-s") == ""
    for task in tasks:
        tested = [attempt.tree for attempt in world.call(commands.GetReport(task.id)).attempts]
        assert world.git("rev-parse", f"{task.landing.commit}^{{tree}}") in tested


def test_a_pull_request_is_pushed_and_opened_with_the_report(world):
    task = world.run("--Add CSV\n$ touch new", checks=("true",))
    tools = world.root / "tools"
    tools.mkdir()
    (tools / "gh").write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$@" "$GH_TOKEN" > {tools}/argv; cat > {tools}/body\n'
        "echo http://localhost/pull/7\n"
    )
    (tools / "gh").chmod(0o755)
    world.env |= {"PATH": f"{tools}:{world.env['PATH']}", "GH_TOKEN": "dummy"}
    assert "no remote origin" in world.qd_json("pr", task.id, code=2)["message"]
    world.git("init", "-q", "--bare", str(world.root / "remote"))
    world.git("remote", "add", "origin", str(world.root / "remote"))
    assert world.qd_json("pr", task.id)["pull_request"] == "http://localhost/pull/7"
    assert world.git("rev-parse", task.branch, cwd=world.root / "remote") == task.result
    assert (tools / "argv").read_text().splitlines() == [
        *("pr", "create", f"--head={task.branch}", "--base=main", "--title=--Add CSV"),
        *("--body-file=-", "dummy"),
    ]
    assert "true: pass" in (tools / "body").read_text()


def test_with_no_git_identity_it_still_lands(world):
    (world.user_home / ".gitconfig").unlink()
    assert world.run("$ touch new", land=True).landed
    assert world.git("log", "-1", "--format=%an") == "Quarterdeck"
