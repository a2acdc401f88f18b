"""The states that people's repositories are really in."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from tests.support.needs import need


def lands(world, script="$ echo text > new", **options):
    task = world.run(script, land=True, **options)
    assert task.landed, task.message
    return task


def test_with_no_commit_it_says_how_to_go_on_and_in_place_works(world):
    world.git("init", "-q", str(folder := world.root / "unborn"))
    with pytest.raises(Refused, match=r"git commit.*--in-place"):
        world.plan("Start", project=str(folder))
    assert world.run("$ touch new", project=str(folder), in_place=True).changed_files == ("new",)


@pytest.mark.parametrize("state", ["detached", "mid-rebase"])
def test_with_no_branch_it_runs_and_lands_where_it_is_told(world, state):
    world.commit({"second": ""})
    world.git("branch", "other")
    if state == "detached":
        world.git("checkout", "-q", "--detach")
    else:
        with pytest.raises(subprocess.CalledProcessError):
            world.git("rebase", "--exec", "false", "HEAD~1")
    task = world.run("$ touch new")
    with pytest.raises(Refused, match="--into"):
        world.call(commands.Land(task.id))
    assert world.call(commands.Land(task.id, "other")).landed


def test_a_shallow_clone(world):
    world.commit({"second": ""})
    world.git("clone", "-q", "--depth=1", world.project.as_uri(), str(world.root / "shallow"))
    world.project = world.root / "shallow"
    task = world.run("$ touch new")
    world.commit({"moved": ""})
    assert world.call(commands.Land(task.id)).landed


def test_a_project_in_a_subfolder_of_a_linked_worktree_with_spaces_and_cjk(sandboxed):
    world, linked = sandboxed, sandboxed.root / "我的 项目"
    world.commit({"应用 app/quarterdeck.toml": "[[checks]]\ncmd = ['test', '-f', '新 文件']"})
    world.git("worktree", "add", "-q", "-b", "功能", str(linked))
    task = lands(
        world, "导出 数据\n$ git status; touch '新 文件'", project=str(linked / "应用 app")
    )
    assert (task.branch, task.changed_files) == ("qd/1-导出-数据", ("应用 app/新 文件",))
    assert (linked / "应用 app/新 文件").exists() and not (
        world.project / "应用 app/新 文件"
    ).exists()


def test_sha256_and_reftable(sandboxed):
    world = sandboxed
    world.project = world.root / "modern"
    world.env["GIT_DEFAULT_REF_FORMAT"] = "reftable"  # read by git 2.45 and later
    world.git("init", "-q", "--object-format=sha256", str(world.project), cwd=world.root)
    world.commit({"first": ""})
    task = world.run("$ touch new; git add new; git commit -m Mine; git log -2 | grep Change")
    assert task.status == "succeeded", task.message
    world.git("revert", "--no-commit", "HEAD")
    assert "A revert is in progress" in world.call(commands.Land(task.id)).message
    world.git("revert", "--abort")
    assert len(world.call(commands.Land(task.id)).landing.commit) == 64


def test_a_sparse_checkout_gives_the_agent_every_file(world):
    world.commit({"a/one": "", "b/two": ""})
    world.git("sparse-checkout", "set", "a")
    assert lands(world, "$ cp b/two b/three").changed_files == ("b/three",)
    assert not (world.project / "b").exists()


def test_a_file_name_that_is_not_utf8(world):
    assert len(lands(world, "$ touch \"$(printf 'caf\\351')\"").changed_files) == 1


def test_submodules_can_be_read_and_a_change_to_one_is_never_dropped(world):
    library = world.root / "library"
    world.git("clone", "-q", str(world.project), str(library))
    world.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", str(library), "lib")
    world.git("commit", "-qm", "Add a submodule")
    task = world.run("$ cp lib/README.md copy", checks=("test -f lib/README.md",))
    world.commit({"moved": ""})
    assert world.call(commands.Land(task.id)).changed_files == ("copy",)
    assert world.git("status", "-s") == "" and (world.project / "copy").exists()
    task = world.run("$ echo changed > lib/README.md; touch new")
    assert task.status == "failed" and "lib is a submodule" in task.message


def test_large_file_storage(sandboxed):
    need("git-lfs")
    world = sandboxed
    world.git("lfs", "install")
    world.git("lfs", "track", "*.bin")
    world.commit({"old.bin": "old data"})
    world.git("add", ".gitattributes")
    world.git("commit", "-qm", "Track")
    lands(world, "$ cat old.bin old.bin > new.bin; git status", checks=("grep -q data new.bin",))
    assert (world.project / "new.bin").read_text() == "old dataold data"
    assert "oid sha256:" in world.git("show", "HEAD:new.bin")


def test_a_filter_that_fails_stops_the_task_with_its_cause(world):
    world.commit({".gitattributes": "README.md filter=vault"})
    world.git("config", "filter.vault.smudge", "echo the vault is locked >&2; false")
    world.git("config", "filter.vault.clean", "cat")
    world.git("config", "filter.vault.required", "true")
    task = world.run("$ touch new")
    assert task.reason == "setup_failed" and "vault is locked" in task.message
    assert len(world.git("worktree", "list").splitlines()) == 1


def test_the_landed_commit_is_signed_or_does_not_land(world):
    key = world.root / "key"
    for name, value in {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": 1}.items():
        world.git("config", name, str(value))
    task = world.run("$ touch new", land=True)
    assert task.reason == "landing_blocked" and str(key) in task.message
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    assert world.call(commands.Land(task.id)).landed
    assert "BEGIN SSH SIGNATURE" in world.git("cat-file", "commit", "HEAD")


TRACKED, NEW = ["a", "b", "dir/c"], ["n", "dir/n", "x.local", "sub/n", "sub"]
SETTINGS = [
    *(("merge.autoStash", "true"), ("merge.ff", "false"), ("core.autocrlf", "true")),
    *(("branch.main.mergeOptions", "--squash"), ("status.showUntrackedFiles", "no")),
]
user_states = st.dictionaries(
    st.sampled_from(TRACKED + NEW[:4]),
    st.sampled_from(["written", "staged", "staged and written", "hidden", "ignored"]),
    max_size=4,
)
agent_changes = st.dictionaries(
    st.sampled_from(TRACKED + NEW), st.sampled_from(["write", "delete"]), min_size=1, max_size=3
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(user_states, agent_changes, st.lists(st.sampled_from(SETTINGS), unique=True))
def test_landing_on_any_state_of_the_checkout_loses_no_byte(world, mine, changes, git_settings):
    world.project = world.root / f"shop{len(list(world.root.iterdir()))}"
    world.git("init", "-q", "-b", "main", str(world.project), cwd=world.root)
    world.commit(dict.fromkeys(TRACKED, "committed\n"))
    steps = [
        f"rm -rf {name}"
        + (f"; mkdir -p $(dirname {name}) && echo agent > {name} || :" * (how == "write"))
        for name, how in changes.items()
    ]
    task = world.run(f"$ touch marker; {'; '.join(steps)}")
    for name, state in mine.items():
        path = Path(world.project, name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"my first {name}\n")
        if state.startswith("staged"):
            world.git("add", "-f", name)
        if state == "staged and written":
            path.write_text(f"my second {name}\n")
        if state == "hidden" and name in TRACKED:
            world.git("update-index", "--assume-unchanged", name)
        if state == "ignored":
            with open(world.project / ".git/info/exclude", "a") as exclude:
                exclude.write(f"/{name}\n")
    for setting in git_settings:
        world.git("config", *setting)

    def what_is_mine():
        staged = {n: world.git("show", f":{n}") for n, s in mine.items() if s.startswith("staged")}
        return staged, {name: Path(world.project, name).read_bytes() for name in mine}

    before, head = what_is_mine(), world.git("rev-parse", "HEAD")
    task = world.call(commands.Land(task.id))
    assert what_is_mine() == before and world.git("stash", "list") == ""
    assert (world.project / "marker").exists() == task.landed
    assert world.git("rev-parse", "HEAD") == (task.landing.commit if task.landed else head)
    in_the_way = [name for name in mine if {name, name.partition("/")[0]} & set(task.changed_files)]
    assert task.landed or any(name.partition("/")[0] in task.message for name in in_the_way)
