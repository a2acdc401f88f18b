"""The commands, their JSON and their exit codes, as a script sees them."""

import subprocess
import sys
from pathlib import Path

import pytest

RUN = ("--yes", "--native")


def test_a_task_from_plan_to_landing(world):
    text = "Add CSV export\n$ echo id > export.csv; echo wrote it"
    options = ("--check", "test -f export.csv", "--native")
    plan = world.qd_json("plan", text, *options)
    assert (plan["target"], plan["checks"][0]["cmd"]) == ("main", ["test", "-f", "export.csv"])
    assert world.qd_json("list") == []
    assert world.qd_json("run", text, *options, "--yes")["status"] == "queued"

    task = world.qd_json("wait", 1)
    expected = {
        "id": 1,
        "status": "succeeded",
        "reason": None,
        "message": "1 check passed",
        "branch": "qd/1-add-csv-export",
        "checked": True,
        "landed": False,
        "changed_files": ["export.csv"],
        "cost_usd": None,
        "usage": {"input": 0, "cache_read": 0, "cache_write": 0, "output": 0},
    }
    assert expected.items() <= task.items()
    assert {"name": "test", "status": "pass"}.items() <= task["checks"][0].items()
    package = {"id": "main", "status": "succeeded", "agent": "sh", "attempts": 1}
    assert package.items() <= task["packages"][0].items()
    assert world.qd_json("list") == [task] == [world.qd_json("show", 1)]
    assert world.qd_json("wait", 1, 1) == [task, task]

    assert "\nwrote it\n" in world.qd("log", 1, "-f").stdout
    assert "wrote it\n" in [entry["text"] for entry in world.qd_json("log", 1)]
    assert world.qd_json("diff", 1)["diff"] == world.qd("diff", 1).stdout
    assert "+id" in world.qd("diff", 1).stdout
    assert "## main, attempt 1: succeeded" in world.qd("report", 1).stdout
    assert world.qd_json("report", 1)["attempts"][0]["checks"][0]["status"] == "pass"
    cost = world.qd_json("cost")
    assert (cost["api_usd"], cost["subscription_usd"], cost["unpriced"]) == (0, 0, 1)
    assert world.qd_json("land", 1)["landed"]
    assert "✓ landed" in world.qd("list").stdout


def test_exit_codes_follow_the_outcome(world):
    assert world.qd_json("run", "$ exit 1", *RUN, "--wait", code=1)["reason"] == "agent_failed"
    blocked = world.qd_json("run", "$ touch x", *RUN, "--after", 1, "--wait", code=3)
    assert blocked["status"] == "needs_user"
    assert world.qd_json("cancel", 2)["status"] == "cancelled"
    assert world.qd_json("wait", 2, code=1)["status"] == "cancelled"
    assert world.qd_json("retry", 1, "--wait", code=1)["packages"][0]["attempts"] == 2
    world.qd_json("run", "$ echo agent > README.md", *RUN, "--wait")
    assert world.qd_json("rework", 3, "$ touch more", "--wait")["changed_files"][1] == "more"
    (world.project / "README.md").write_text("mine")
    assert not world.qd_json("land", 3, code=1)["landed"]
    [approval] = world.qd_json("approvals")
    assert (approval["task"], approval["kind"]) == (3, "landing")
    assert world.qd_json("deny", approval["id"])["outcome"] == "denied"
    assert "already denied" in world.qd_json("allow", approval["id"], code=2)["message"]


def test_the_daemon_and_the_queue_are_steered(world):
    assert world.qd_json("daemon", "status", code=4)["error"] == "not_running"
    assert world.qd_json("daemon", "start")["pid"] == world.qd_json("daemon", "status")["pid"]
    assert world.qd_json("pause") == {"paused": True}
    world.qd("run", "-", *RUN, stdin="\ufeffFrom a pipe\r\n$ touch x\r\n")
    task = world.qd_json("priority", 1, -2)
    assert (task["title"], task["status"], task["priority"]) == ("From a pipe", "queued", -2)
    world.qd_json("resume")
    assert world.qd_json("wait", 1)["changed_files"] == ["x"]
    assert [world.qd_json("daemon", "stop")["stopped"] for _ in "12"] == [True, False]


def test_bad_input_is_refused_by_name_and_queues_nothing(world):
    (world.root / "link").symlink_to(world.user_home)
    (world.root / "plain").mkdir()
    world.git("init", "-q", str(world.root / "unborn"))
    refusals = {
        ("run", "text", "--native"): "--yes",
        ("run", " \n", *RUN): "task is empty",
        ("run", "text", *RUN, "--agent", "ghost"): "ghost",
        ("run", "text", *RUN, "--model", "big"): "model",
        ("run", "text", *RUN, "--project", "../gone"): f"{world.root}/gone does not exist",
        ("run", "text", *RUN, "--project", "README.md"): "not a folder",
        ("run", "text", *RUN, "--project", "../link"): "your home folder",
        ("run", "text", *RUN, "--project", "/"): "root of a drive",
        ("run", "text", *RUN, "--project", "/usr"): "system folder",
        ("run", "text", *RUN, "--project", "../plain"): "not in a git repository",
        ("run", "text", *RUN, "--project", "../unborn"): "no commit",
        ("run", "text", *RUN, "--check", "make && make test"): "without a shell",
        ("run", "text", *RUN, "--check", "echo 'open"): "No closing quotation",
        ("run", "text", *RUN, "--rounds", "-1"): "--rounds",
        ("run", "text", *RUN, "--timeout", "nan"): "--timeout",
        ("run", "text", *RUN, "--priority", "9" * 30): "too large",
        ("run", "text", *RUN, "--after", "7"): "no task 7",
        ("run", "text", *RUN, "--packages", "none.toml"): "none.toml does not exist",
        ("run", "bad \udcff byte", *RUN): "UTF-8",
        ("show", "99"): "no task 99",
        ("log", "abc"): "abc",
        ("allow", "5"): "no approval 5",
    }
    for arguments, cause in refusals.items():
        done = world.qd(*arguments)
        assert (done.returncode, done.stdout) == (2, ""), arguments
        assert cause in done.stderr and "Traceback" not in done.stderr, done.stderr
    assert world.qd_json("list") == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[[checks]\n", "line 1"),
        (b"[[check]]\ncmd = 'true'", "`check`"),
        (b"[[checks]]\ncmd = 5", "checks.1.cmd"),
        ("setup = []".encode("utf-16"), "UTF-8"),
        (b"copy = ['../secret']", "../secret"),
    ],
)
def test_broken_project_settings_stop_new_work(world, content, cause):
    (world.project / "quarterdeck.toml").write_bytes(content)
    assert cause in world.qd_json("run", "text", *RUN, code=2)["message"]


def test_settings_as_windows_saves_them_read_the_same(world):
    (world.project / "quarterdeck.toml").write_bytes(b"\xef\xbb\xbf[[checks]]\r\ncmd = 'true'\r\n")
    assert world.qd_json("plan", "text", "--native")["checks"][0]["cmd"] == ["true"]


def test_queued_work_goes_on_while_the_users_settings_are_broken(world):
    world.qd("pause")
    world.qd("run", "$ touch x", *RUN)
    Path(world.home.config_file).write_text("concurrency =")
    assert "line 1, column 14" in world.qd_json("run", "text", *RUN, code=2)["message"]
    world.qd("resume")
    assert world.qd_json("wait", 1)["status"] == "succeeded"


def test_foreign_text_never_reaches_the_terminal_as_an_escape(world):
    text = "\x1b]0;title\x07Hi \x1b[2J\n$ printf '\\033[31mred' | tee \"$(printf 'a\\033b')\""
    world.qd("run", text, *RUN, "--wait")
    for arguments in (["list"], ["show", 1], ["log", 1], ["report", 1]):
        output = world.qd(*arguments).stdout
        assert "Hi" in output and "\x1b" not in output


def test_the_cli_loads_neither_textual_nor_asyncio(world):
    world.qd("daemon", "start")
    for arguments in (["list"], ["cost"], ["--help"], ["plan", "text", "--native"]):
        command = [sys.executable, "-X", "importtime", "-m", "quarterdeck", *arguments]
        done = subprocess.run(command, env=world.env, cwd=world.project, capture_output=True)
        assert done.returncode == 0 and b" click" in done.stderr
        assert not [name for name in (b" textual", b" rich", b" asyncio") if name in done.stderr]
