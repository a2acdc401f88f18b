from contextlib import closing

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Request
from quarterdeck.model.schedule import When
from quarterdeck.protocol import schedule_commands as commands
from quarterdeck.protocol.commands import ListTasks, Ping

YES = ("--native", "--yes")


def test_a_time_fires_once_though_the_daemon_is_killed_and_replaced(world):
    world.call(commands.AddSchedules((world.plan("$ touch a"),), When("at", "+1s")))
    world.kill_daemon()
    world.call(Ping())  # unlike a stream, a call gets past a daemon that is still dying
    with closing(world.client.stream(commands.WatchSchedules())) as lists:
        next(rows for rows in lists if rows[0].last_word in ("succeeded", "interrupted"))
    world.call(commands.AddSchedules((world.plan("$ touch b"),), When("cron", "@yearly")))
    world.client.shut_down(only_if_idle=True)
    listed = [(row["id"], row["state"], row["runs"]) for row in world.qd_json("schedule")]
    assert listed == [(2, "active", 0), (1, "done", 1)]
    assert [task.schedule for task in world.call(ListTasks())] == [1]


def test_a_schedule_is_added_edited_paused_run_and_removed(world):
    added = world.qd("run", "$ touch a", "--cron", "0 3 1 1 *", *YES)
    assert "-01-01 03:00" in added.stdout
    assert "qd daemon install" in added.stderr
    edited = world.qd_json("schedule", "edit", 1, "--cron", "@yearly", "--text", "$ touch b", "-y")
    assert (edited["when"], edited["text"]) == ("@yearly", "$ touch b")
    assert world.qd_json("schedule", "pause", 1)["state"] == "paused"
    task = world.qd_json("schedule", "run", 1)
    assert world.qd_json("wait", task["id"])["changed_files"] == ["b"]
    assert "the last was task 1 succeeded" in world.qd("schedule", "show", 1).stdout
    world.qd_json("schedule", "remove", 1)
    world.client.shut_down()
    assert world.qd_json("schedule", "add", "Later", "--at", "+1d", *YES)["id"] == 2


def test_a_template_keeps_its_options_and_its_values_stay_text(world):
    world.qd_json("template", "save", "bump", "Bump {{package}} to {{ to }}", "--rounds", 1)
    value = r"{{to}} \1 $(id) [b] a=b"
    params = ("--param", f"package={value}", "--param", "to=2")
    plan = world.qd_json("plan", "--template", "bump", *params, "--native")
    assert (plan["packages"][0]["brief"], plan["rounds"]) == (f"Bump {value} to 2", 1)
    with pytest.raises(Refused, match="no parameter pakage, and needs a value for package and to"):
        world.call(commands.FillTemplate("bump", {"pakage": "x"}, Request("", "")))
    with pytest.raises(Refused, match="bump already"):
        world.call(commands.SaveTemplate("bump", Request("Other", "")))
    with pytest.raises(Refused, match="holds a secret"):
        world.call(commands.SaveTemplate("key", Request("Use ghp_" + "a1B2c3" * 6, "")))


def test_all_the_tasks_of_a_file_are_shown_and_queued(world):
    world.call(commands.SaveTemplate("touch", Request("$ touch {{name}}", "")))
    (file := world.root / "tasks.toml").write_text(
        '[[task]]\ntext = """\n$ touch a\n[[task]]\n"""\n\n'
        '[[task]]\ntemplate = "touch"\nparams = { name = "b" }\nrounds = 1\n'
    )
    unconfirmed = world.qd("run", "--from", file, "--native")
    shown = " ".join(unconfirmed.stderr.split())
    assert "Line 1 $ touch a Limits 2 rework" in shown
    assert "Line 7 $ touch b Limits 1 rework" in shown
    assert shown.count("Sandbox NONE") == 1
    assert not world.call(ListTasks())
    tasks = world.qd_json("run", "--from", file, "--wait", *YES)
    assert [task["changed_files"] for task in tasks] == [["a"], ["b"]]
    (file := world.root / "tasks.txt").write_bytes(b"\xef\xbb\xbf# Tonight\r\n#12 hangs\r\n\r\nTwo")
    rows = world.qd_json("run", "--from", file, "--at", "+1d", *YES)
    assert [row["text"] for row in rows] == ["#12 hangs", "Two"]


def test_a_bad_task_names_its_line_and_nothing_is_queued(world):
    file, shared = world.root / "tasks.toml", Request("", str(world.project), native=True)
    for second, cause in {
        'text = "b"\nagent = "nobody"': "line 3: .*nobody",
        'text = "b"\nland = true': "line 3: no key `land`",
        'text = "b"\nrounds = "two"': "line 3: .*rounds",
        'template = "gone"': "line 3: There is no template 'gone'",
        'text = " "': "line 3: The task is empty",
        "text = b": "line 4",
    }.items():
        file.write_text(f'[[task]]\ntext = "a"\n[[task]]\n{second}\n')
        with pytest.raises(Refused, match=cause):
            world.call(commands.PlanFile(str(file), shared))
    with pytest.raises(Refused, match="Nothing was queued"):
        world.call(commands.SubmitAll((world.plan("One"), world.plan("Two", budget=0))))
    assert not world.call(ListTasks())
