"""`qd --host` through a real sshd."""

import json
import subprocess

import pytest
from msgspec.structs import replace

from quarterdeck.model.errors import Unreachable
from quarterdeck.protocol import commands, hosts, ssh, terminal_commands
from quarterdeck.protocol.blocking import BlockingClient
from tests.support.world import QD
from tests.terminals.outer import Outer


def test_a_task_runs_there_in_its_environment_after_one_login(world, far):
    far.profile.write_text("echo 'Welcome to far'\n")
    text = '$ echo "$WHOSE ${ONLY_NEAR:-unsent}" > whose.txt'
    done = world.qd("--host", "far", "run", "--yes", "--wait", text)
    assert done.returncode == 0, done.stderr
    assert far.git("show", f"{far.call(commands.GetTask(1)).branch}:whose.txt") == "far unsent"
    assert far.wire.logins == 1
    assert world.qd("daemon", "status").returncode == 4
    (listed,) = world.qd_json("hosts")
    assert (listed["waiting"], listed["banner"]) == (0, "Welcome to far")


def test_paths_are_the_hosts_and_so_is_the_doctor(world, far):
    (far.user_home / "shop").symlink_to(far.project)
    done = world.qd("--host", "far", "plan", "--project", "~/shop", "--save", "here.toml", "Go")
    assert done.returncode == 0, done.stderr
    assert (world.project / "here.toml").exists()
    done = world.qd("--host", "far", "plan", "--packages", "here.toml", "Go")
    assert f"{far.project}/here.toml" in done.stderr
    findings = world.qd("--host", "far", "doctor", "--json").stdout
    assert far.home.root in findings
    assert world.home.root not in findings


def test_waiting_outlives_a_cut_link(world, far, gate):
    argv = [QD, "--host", "far", "run", "--yes", "--wait", f"$ {gate.command}; touch done"]
    with subprocess.Popen(argv, env=world.env, stderr=subprocess.PIPE, text=True) as waiting:
        assert any("is queued" in line for line in waiting.stderr)
        gate.reached()
        far.wire.cut()
        gate.open()
        assert waiting.wait() == 0
    assert [task.changed_files for task in far.call(commands.ListTasks())] == [("done",)]
    assert far.wire.logins == 2


def test_a_command_whose_reply_is_lost_in_silence_happens_once(world, far):
    home = hosts.find(world.home, "far")
    client = BlockingClient(home)
    plan = far.plan("$ touch once")
    for command in commands.Submit(plan), terminal_commands.OpenTerminal("/", ("cat",)):
        client.call(commands.Ping())
        home.spare["operator"].settimeout(0.3)
        far.wire.deafen()
        assert client.call(command).id == 1
    home.hang_up()
    assert far.wire.logins == 3
    assert len(far.call(commands.ListTasks())) == 1
    assert len(far.call(terminal_commands.ListTerminals())) == 1


def test_a_passphrase_is_asked_once_and_a_terminal_attaches(world, far):
    far.call(
        terminal_commands.OpenTerminal("/", ("sh", "-c", "echo ready; read a; echo $a$a; cat"))
    )
    far.lock_key("open sesame")
    with Outer([QD, "--host", "far", "term", "attach", "1"], world.env, world.project) as outer:
        outer.shows("Enter passphrase")
        outer.send(b"open sesame\n")
        outer.shows("ready")
        outer.send(b"tom\r")
        outer.shows("tomtom")
    assert far.wire.logins == 1
    assert world.qd_json("hosts")[0]["error"] == "login_failed"


def test_each_failure_names_its_cause(world, far, monkeypatch):
    def failure(**settings):
        home = hosts.find(world.home, "far")
        home.settings = replace(home.settings, **settings)
        with pytest.raises(Unreachable) as raised:
            BlockingClient(home).call(commands.Ping())
        return raised.value.message

    assert "qd hosts add far --qd" in failure(qd=f"~/no such; touch {far.root}/ran")
    assert not (far.root / "ran").exists()
    with monkeypatch.context() as patch:
        patch.setattr(ssh, "__version__", "99.0")
        assert "and this is 99.0. Install the same version" in failure()
    far.profile.write_text("printf '\\033[31mChoose a menu item\\n'; exit\n")
    assert 'The shell on far printed "Choose a menu item"' in failure()
    far.wire.down = True
    assert "ssh cannot reach far" in failure()
    assert far.qd("daemon", "status").returncode == 4


def test_a_bad_name_and_what_can_only_work_here_are_refused_before_ssh(world, far):
    for name in "-oProxyCommand=true", "a;b", "":
        assert world.qd_json(f"--host={name}", "list", code=2)["error"] == "bad_host"
    for words in ("daemon", "install"), ("agents", "login", "sh"), ("demo",), ("mcp",):
        assert "does not work with --host" in world.qd("--host", "far", *words).stderr
    assert far.wire.logins == 0


def test_an_agent_that_runs_the_relay_stays_a_worker(world):
    script = world.root / "as_agent.py"
    script.write_text(
        "import subprocess, msgspec\n"
        "from quarterdeck import __version__\n"
        "from quarterdeck.protocol import commands, relay, wire\n"
        f"far = subprocess.Popen([{QD!r}, 'daemon', 'relay'], stdin=-1, stdout=-1, bufsize=0)\n"
        "far.stdin.write(msgspec.json.encode(relay.Wish(__version__)) + b'\\n')\n"
        "far.stdout.readline()\n"
        "far.stdin.write(wire.ask('1', commands.SetPaused(True)))\n"
        "open('reply', 'w').write(repr(far.stdout.read(4096)))\n"
    )
    python = QD.removesuffix("qd") + "python"
    task = world.run(f"$ QUARTERDECK_HOME={world.home.root} {python} {script}")
    assert "`worker` may not use SetPaused" in world.git("show", f"{task.branch}:reply")


def test_hosts_are_saved_changed_and_removed(world):
    world.qd_json("hosts", "add", "a.b", "--ssh", "me@build")
    world.qd_json("hosts", "add", "a.b", "--qd", "~/bin/qd")
    line = ssh.command_line(hosts.find(world.home, "a.b"))
    assert line[-3:] == ["--", "me@build", "~/bin/qd daemon relay"]
    assert world.qd("hosts", "add", "c", "--ssh=-v").returncode == 2
    world.qd_json("hosts", "remove", "a.b")
    assert json.loads(world.qd("hosts", "--json").stdout) == []
