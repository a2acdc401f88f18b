import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from quarterdeck.demo.session import demo_session
from quarterdeck.model.plan import Request
from quarterdeck.model.status import Status
from quarterdeck.protocol import commands
from quarterdeck.protocol.blocking import BlockingClient

EXPORT, PRICES, QUANTITIES = 1, 2, 3


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with demo_session(pace=0) as demo:
        yield demo
    assert not Path(demo.project).parent.exists()
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def client(demo):
    return BlockingClient(demo.home, env=demo.env)


def wait(client, task):
    return client.call(commands.Wait((task,)))[0]


def until_landed(client, task):
    with closing(client.stream(commands.Subscribe())) as updates:
        return next(t for u in updates for t in u.tasks if t.id == task and t.landed)


def test_the_story_plays_out(demo, client):
    export = until_landed(client, EXPORT)
    assert {p.id: p.attempts for p in export.packages} == {"rows": 1, "writer": 2, "docs": 1}
    assert "csv.writer" in Path(demo.project, "shop/export.py").read_text()
    assert export.scripted and export.checked

    assert wait(client, PRICES).status is Status.NEEDS_USER
    [approval] = client.call(commands.ListApprovals())
    assert "round_prices.py" in approval.summary
    client.call(commands.Answer(approval.id, allow=True))

    for task in (QUANTITIES, PRICES):
        assert not wait(client, task).landed
        assert client.call(commands.Land(task)).landed
    assert '"Teapot": 24.0' in Path(demo.project, "prices.json").read_text()
    cost = client.call(commands.GetCost())
    assert cost.ever.scripted == cost.total and cost.total.usd > 0


def test_the_operator_s_own_choices_get_sensible_results(demo, client):
    wait(client, PRICES)
    [approval] = client.call(commands.ListApprovals())
    client.call(commands.Answer(approval.id, allow=False))
    assert wait(client, PRICES).changed_files == ("scripts/round_prices.py",)

    plan = client.call(commands.MakePlan(Request("Add gift wrapping", demo.project)))
    task = wait(client, client.call(commands.Submit(plan)).id)
    [note] = task.changed_files
    assert task.status is Status.SUCCEEDED and note.startswith("notes/add-gift-wrapping")

    client.call(commands.Rework(task.id, "With a ribbon"))
    task = wait(client, task.id)
    assert task.status is Status.SUCCEEDED and len(task.changed_files) == 2


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_nothing_behind(tmp_path, ending):
    code = (
        "from quarterdeck.demo.session import demo_session\n"
        "with demo_session():\n"
        "    print('ready', flush=True)\n"
        "    input()\n"
    )
    env = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], env=env, **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        assert list(tmp_path.iterdir())
        process.send_signal(ending)
        assert process.wait() == 128 + ending
    assert list(tmp_path.iterdir()) == []
    folders = [p.info["cwd"] or "" for p in psutil.process_iter(["cwd"])]
    assert not any(folder.startswith(str(tmp_path)) for folder in folders)
