"""Set-up, copies, ports, reuse and disk; working in place and only reading."""

import json
import os
import sys

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from quarterdeck.protocol.cost_commands import Prune
from quarterdeck.protocol.review_commands import ReadDiff
from tests.support.gate import Gate


def diff(world, task):
    return "".join(world.client.stream(ReadDiff(task.id)))


def test_parallel_tasks_get_their_env_file_set_up_and_ports_of_their_own(sandboxed):
    world, gates = sandboxed, [Gate(sandboxed.root, name) for name in "ab"]
    serve = (
        "import os, socket; open('.env'), open('built'); "
        "socket.create_server(('127.0.0.1', int(os.environ['PORT'])))"
    )
    settings = (
        f"setup = ['touch built']\n[[checks]]\ncmd = {json.dumps([sys.executable, '-c', serve])}"
    )
    world.commit({"quarterdeck.toml": settings, ".gitignore": ".env", ".worktreeinclude": ".env"})
    (world.project / ".env").write_text("KEY=dummy")
    tasks = [world.submit(f"$ echo $QD_PORT $QD_PORT_LAST > ports; {g.command}") for g in gates]
    gates[0].reached(), gates[1].reached()
    gates[0].open(), gates[1].open()
    tasks = [world.wait(task) for task in tasks]
    assert [(task.checked, task.changed_files) for task in tasks] == [(True, ("ports",))] * 2
    ranges = sorted(tuple(map(int, world.git("show", f"{t.branch}:ports").split())) for t in tasks)
    assert ranges[0][1] == ranges[0][0] + 9 < ranges[1][0]


def test_a_copied_file_is_not_committed_even_when_the_agent_unignores_it(world):
    world.commit({"quarterdeck.toml": "copy = ['.env']", ".gitignore": ".env"})
    (world.project / ".env").write_text("KEY=dummy")
    task = world.run("$ echo '!.env' > .gitignore", checks=("test -f .env",))
    assert (task.status, task.changed_files) == ("succeeded", (".gitignore",))


def test_an_edit_to_a_copied_file_is_undone_and_pointed_out(world):
    world.commit({"quarterdeck.toml": "copy = ['.env', 'same']", ".gitignore": ".env\nsame"})
    (world.project / ".env").write_text("KEY=dummy")
    (world.project / "same").touch()
    task = world.run("$ echo MORE=1 >> .env; touch new", checks=("sh -c '! grep MORE .env'",))
    assert task.status == "succeeded"
    [warning] = world.call(commands.GetReport(task.id)).attempts[0].findings.warnings
    assert (warning.kind, warning.path) == ("edited_copy", ".env")


def test_the_agents_files_in_a_folder_that_set_up_made_are_committed(world):
    world.commit({"quarterdeck.toml": "setup = ['mkdir -p gen/empty', 'touch gen/built']"})
    task = world.run("$ mkdir -p gen/empty; touch gen/mine gen/empty/too")
    assert task.changed_files == ("gen/empty/too", "gen/mine")


def test_set_up_runs_again_when_a_manifest_changes_and_its_failure_goes_back(world):
    setup = "setup = [['sh', '-c', '! grep bad requirements.txt && cp requirements.txt installed']]"
    world.commit({"quarterdeck.toml": f"{setup}\nchecks = []", "requirements.txt": "old"})
    script = "$ f=requirements.txt; grep -q bad $f && echo new > $f || echo bad > $f"
    task = world.run(script, checks=("grep -q new installed",))
    assert (task.status, task.changed_files) == ("succeeded", ("requirements.txt",))
    assert world.call(commands.GetReport(task.id)).attempts[0].checks[0].name == "set-up"


def test_checks_do_not_pass_on_a_package_that_was_installed_and_not_declared(world):
    setup = "setup = [['sh', '-c', 'mkdir -p .venv; cd .venv; xargs touch < ../requirements.txt']]"
    files = {".gitignore": ".venv/", "requirements.txt": "old\n"}
    world.commit({"quarterdeck.toml": f"{setup}\nchecks = []", **files})
    checks = ("test -f .venv/new",)
    task = world.run("$ touch code .venv/new", checks=checks, rounds=0)
    assert task.status == "needs_attention" and "Declare there" in task.packages[0].feedback
    assert world.run("$ touch .venv/new; echo new >> requirements.txt", checks=checks).checked
    cached = world.run("$ mkdir .venv/__pycache__; touch code .venv/__pycache__/old.pyc")
    assert world.qd("log", cached.id).stdout.count("Set-up:") == 1


def test_a_branch_checked_out_in_a_worktree_is_never_moved(world):
    task = world.run("$ touch new")
    workspace = task.packages[0].workspace
    world.git("switch", "-qc", "mine", cwd=workspace)
    world.git("commit", "-qm", "Mine", "--allow-empty", cwd=workspace)
    tip = world.git("rev-parse", "mine")
    assert world.qd_json("gc", task.id)["worktrees"] == []
    assert world.git("rev-parse", "mine") == tip


def test_a_search_path_into_the_checkout_leads_to_the_worktree(world):
    world.commit({"lib/shop.py": "VALUE = 1\n"})
    world.env["PYTHONPATH"] = str(world.project / "lib")
    check = f"{sys.executable} -c 'import shop; assert shop.VALUE == 2'"
    assert world.run("$ echo 'VALUE = 2' > lib/shop.py", checks=(check,)).status == "succeeded"


def test_a_landed_worktree_is_reused_and_nothing_of_its_task_carries_over(world):
    world.commit({".gitignore": "*.log", "gone": ""})
    first = world.run("$ touch kept secret.log; ls -i README.md > inode", land=True)
    assert first.landed and len(world.git("worktree", "list").splitlines()) == 1
    assert world.call(commands.GetDisk()).spare_bytes > 0
    world.git("rm", "-q", "gone")
    world.git("commit", "-qm", "Remove")
    second = world.run("$ ls -i README.md | cmp - inode; ls > listing")
    listing = world.git("show", f"{second.branch}:listing").split()
    assert (listing, second.changed_files) == (
        ["README.md", "inode", "kept", "listing"],
        ("listing",),
    )


def test_disk_use_is_shown_landed_trees_go_and_unlanded_ones_stay(world):
    world.commit({".gitignore": "*.out"})
    script = "head -c 2000000 /dev/urandom > big.out"
    landed = [world.run(f"$ touch f{n}; {script}", land=True) for n in range(3)]
    kept = world.run(f"$ echo draft > unfinished; {script}; test -f {world.root}/mended")
    use = world.qd_json("gc")
    assert [task.packages[0].workspace for task in landed] == [None] * 3
    assert [(each["task"], each["bytes"] > 2e6) for each in use["worktrees"]] == [(kept.id, True)]
    assert use["spare_bytes"] == 0

    assert world.qd_json("gc", kept.id)["freed_bytes"] > 2e6
    assert not os.path.exists(kept.packages[0].workspace) and "+draft" in diff(world, kept)
    [recovery] = world.git("for-each-ref", "--format=%(refname)", "refs/**/*.recovery/*").split()
    assert world.git("show", f"{recovery}:unfinished") == "draft"
    (world.root / "mended").touch()
    assert world.wait(world.call(commands.Retry(kept.id))).changed_files == ("unfinished",)


def test_nothing_starts_while_the_disk_is_nearly_full(world):
    world.configure("min_free_mb = 1000000000")
    task = world.submit("$ touch new")
    task = world.until(task, lambda task: task.reason == "disk_full")
    assert (task.status, task.started_at) == ("queued", None)
    world.configure()
    assert world.wait(task).status == "succeeded"


def test_in_place_works_on_a_dirty_checkout_and_commits_or_stashes_nothing(sandboxed):
    world = sandboxed
    (world.project / "README.md").write_text("mine\n")
    (world.project / "staged").touch()
    world.git("add", "staged")
    git_state = ("for-each-ref",), ("diff", "--cached"), ("count-objects",)
    before = [world.git(*question) for question in git_state]
    checks = ("sh -c 'date +%N > litter; test $(wc -l < README.md) = 3'",)
    task = world.run("$ echo agent >> README.md", in_place=True, checks=checks)
    assert (task.status, task.branch, task.changed_files) == ("succeeded", None, ("README.md",))
    assert (world.project / "README.md").read_text() == "mine\nagent\nagent\n"
    assert "\n mine\n+agent\n+agent\n" in diff(world, task)
    assert [world.git(*question) for question in git_state] == before
    with pytest.raises(Refused, match="in place"):
        world.call(commands.Land(task.id))
    assert world.run("$ true", in_place=True).reason == "no_changes"


def test_in_place_serves_a_plain_folder_one_task_at_a_time(world, gate):
    folder = world.root / "plain"
    world.git("init", "-q", str(folder / "inner"))
    options = {"project": str(folder), "in_place": True}
    first = world.submit(f"$ touch inner/one; {gate.command}", **options)
    second = world.submit("$ cp inner/one two", **options)
    gate.reached()
    assert world.run("$ touch elsewhere").status == "succeeded"
    assert world.call(commands.GetTask(second.id)).status == "queued"
    gate.open()
    assert [world.wait(task).changed_files for task in (first, second)] == [
        ("inner/one",),
        ("two",),
    ]
    assert sorted(os.listdir(folder)) == ["inner", "two"] and (folder / "inner/.git").is_dir()


@pytest.mark.parametrize("in_place", [False, True])
def test_read_only_gives_an_answer_and_can_write_nothing(sandboxed, in_place):
    sandboxed.commit({"quarterdeck.toml": "setup = ['false']\n[[checks]]\ncmd = 'false'"})
    script = "$ touch new 2>/dev/null || cat README.md"
    task = sandboxed.run(script, read_only=True, in_place=in_place)
    assert (task.status, task.answer, task.branch) == ("succeeded", "# Shop", None)
    assert (
        sandboxed.git("status", "-s") == "" and sandboxed.call(commands.GetDisk()).worktrees == ()
    )
    task = sandboxed.wait(sandboxed.call(commands.Rework(task.id, "$ echo more")))
    assert task.answer.endswith("more")


def test_modes_that_contradict_each_other_are_refused(world):
    for options in ({"in_place": True, "land": True}, {"read_only": True, "checks": ("true",)}):
        with pytest.raises(Refused, match="cannot be used with"):
            world.plan("Look", **options)
    with pytest.raises(Refused, match="nothing can keep sh"):
        world.plan("Look", read_only=True, in_place=True)


def test_gc_and_prune_delete_only_branches_that_hold_nothing_but_a_landing(world):
    def branches():
        return set(world.git("branch", "--list", "qd/*", "--format=%(refname:short)").split())

    plain, moved, in_use, lost = (world.run(f"$ touch f{n}", land=True) for n in range(4))
    world.git("reset", "-q", "--hard", "HEAD~")
    unlanded = world.run("$ touch g")
    world.git("branch", "-f", moved.branch, "main")
    world.git("switch", "-q", in_use.branch)
    kept = {task.branch for task in (moved, lost, unlanded)}
    assert "Deleted the branch of 1 landed task." in world.qd("gc").stdout
    assert branches() == kept | {in_use.branch}

    world.git("switch", "-q", "main")
    world.git("reflog", "expire", "--expire=now", "--all")
    world.git("gc", "-q", "--prune=now")
    assert "f0" in diff(world, plain)
    world.call(commands.Undo(plain.id))
    assert world.git("rev-parse", plain.branch) == plain.result
    world.call(Prune(0, dry_run=True))
    assert in_use.branch in branches()
    assert in_use.id in world.call(Prune(0))
    assert branches() == kept | {plain.branch}
