"""Only a tree that passed lands, and nothing of the user's is touched on the way."""

import subprocess

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands


def land(world, task, **options):
    return world.call(commands.Land(task.id, **options))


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
    assert runs() == 1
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
    assert land(world, task).landed and runs() == 2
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


def test_stray_work_in_a_removed_worktree_can_be_recovered(world):
    task = world.run("$ touch new")
    workspace = world.root / task.packages[0].workspace
    (workspace / "afterthought").write_text("keep me")
    assert land(world, task).landed and not workspace.exists()
    refs = world.git("for-each-ref", "--format=%(refname)", "refs/quarterdeck").split()
    [recovery] = [ref for ref in refs if "recovery" in ref]
    assert world.git("show", f"{recovery}:afterthought") == "keep me"


def test_with_no_git_identity_it_still_lands(world):
    (world.user_home / ".gitconfig").unlink()
    assert world.run("$ touch new", land=True).landed
    assert world.git("log", "-1", "--format=%an") == "Quarterdeck"
