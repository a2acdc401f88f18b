"""Terminals through the real daemon and the command line."""

import hashlib
import json
import random
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.model.terminal import MAX_INPUT_BYTES, MAX_TERMINALS, text_of
from quarterdeck.protocol import terminal_commands as commands
from quarterdeck.protocol.blocking import BlockingClient
from quarterdeck.protocol.commands import GetStatus, Role
from tests.support.world import QD
from tests.terminals.screens import open_script, until_ended, until_shown


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_shell_from_the_command_line(world):
    opened = world.qd_json("term", "open", "--size", "50x8", "sh")
    assert world.qd("term", "send", opened["id"], "--enter", "stty size; pwd -P").returncode == 0
    until_shown(world, opened["id"], "shop")
    lines = world.qd("term", "read", opened["id"]).stdout.splitlines()
    assert any(line.endswith("8 50") for line in lines) and len(lines) <= 8
    assert not world.call(GetStatus()).idle
    world.qd("term", "send", opened["id"], "-", stdin="exit 7\n")
    until_ended(world, opened["id"])
    assert "exit 7" in world.qd("term", "list").stdout and world.call(GetStatus()).idle
    assert "exit 7" in world.qd("term", "send", opened["id"], "x").stderr
    assert world.qd_json("term", "close", opened["id"])["exit_code"] == 7
    assert world.qd_json("term", "list") == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["open", "--", "no-such-program"], "no-such-program"),
        (["open", "--", "./README.md"], "README.md"),
        (["open", "--cwd", "missing"], "missing"),
        (["open", "--size", "wide"], "120x40"),
        (["open", "--size", "0x0"], "0x0"),
        (["read", "9"], "no terminal 9"),
        (["open", "--login"], "--agent"),
        (["open", "--agent", "sh"], "not an installed agent with an interface"),
        (["open", "--task", "9"], "9"),
        (["attach", "9"], "no terminal 9"),
    ],
)
def test_bad_input_is_refused_by_name(world, arguments, cause):
    done = world.qd("term", *arguments)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
    assert world.call(commands.ListTerminals()) == []


def test_a_file_that_cannot_be_executed_is_refused(world):
    (world.project / "junk").write_bytes(b"\0\1")
    (world.project / "junk").chmod(0o755)
    with pytest.raises(Refused, match="Exec format error"):
        world.call(commands.OpenTerminal(str(world.project), ("./junk",)))


def test_only_the_operator_has_terminals(world):
    orchestrator = BlockingClient(world.home, Role.ORCHESTRATOR, world.env)
    with pytest.raises(Refused):
        orchestrator.call(commands.OpenTerminal(str(world.project)))


def test_the_program_gets_a_clean_start(world):
    world.env |= {"MY_TOKEN": "kept", "TMUX": "outer", "COLUMNS": "7"}
    script = 'echo "$TERM $MY_TOKEN [$TMUX]"; yes | head -1; echo "$QUARTERDECK_HOME" done'
    shown = until_shown(world, open_script(world, script, columns=300).id, "done")
    assert shown.strip().splitlines() == ["xterm-256color kept []", "y", f"{world.home.root} done"]


def test_asking_again_with_the_same_id_opens_nothing(world):
    command = commands.OpenTerminal(str(world.project), ("cat",))
    assert world.client.call(command, "same") == world.client.call(command, "same")


def test_there_is_a_limit(world):
    for _ in range(MAX_TERMINALS):
        last = open_script(world, "exec cat")
    with pytest.raises(Refused, match="Close one"):
        open_script(world, "exec cat")
    world.call(commands.CloseTerminal(last.id))
    assert open_script(world, "exec cat").running


def test_each_line_is_kept_once_and_in_order_up_to_the_exit(world, core_name):
    opened = {
        name: open_script(world, f"seq -f '{name} %g' 500; kill -9 $$", core=core_name).id
        for name in ("left", "right")
    }
    for name, terminal in opened.items():
        assert until_ended(world, terminal).state == "signal 9"
        for size in [(30, 5), (100, 50), (80, 24)]:
            world.call(commands.ResizeTerminal(terminal, *size))
        pages = [world.call(commands.ReadScreen(terminal, top)) for top in range(0, 520, 24)]
        rows = {page.top + y: text_of(row) for page in pages for y, row in page.changed.items()}
        assert [row for row in rows.values() if row] == [f"{name} {n}" for n in range(1, 501)]


def test_a_resize_reaches_the_program(world):
    terminal = open_script(world, "trap 'stty size' WINCH; echo ready; while :; do read x; done")
    until_shown(world, terminal.id, "ready")
    world.call(commands.ResizeTerminal(terminal.id, 33, 11))
    until_shown(world, terminal.id, "11 33")


def test_a_query_is_answered_with_nobody_watching(world, core_name):
    script = r"stty raw -echo; printf '\033[2;3H\033[6n'; head -c 6 > reply"
    until_ended(world, open_script(world, script, core=core_name).id)
    assert (world.project / "reply").read_bytes() == b"\x1b[2;3R"


def test_only_changed_rows_are_sent(world, core_name):
    terminal = open_script(world, "echo first; exec cat", core=core_name).id
    until_shown(world, terminal, "first")
    with closing(world.client.stream(commands.WatchScreen(terminal))) as frames:
        assert len(next(frames).changed) == 40
        world.call(commands.SendBytes(terminal, b"x"))
        frame = next(frames)
        assert (list(frame.changed), frame.cursor.x) == ([1], 1)
        world.call(commands.CloseTerminal(terminal))
        assert list(frames) == []


def test_a_paste_waits_for_a_program_that_is_not_reading_yet(world):
    text = "a line\r\r" * 100_000
    script = f"stty raw -echo; mkfifo go; echo ready; cat go; head -c {len(text)} | sha256sum"
    terminal = open_script(world, script).id
    until_shown(world, terminal, "ready")
    world.call(commands.SendPaste(terminal, text))
    with pytest.raises(Refused, match="Nothing was sent"):
        world.call(commands.SendBytes(terminal, bytes(MAX_INPUT_BYTES)))
    (world.project / "go").write_text("")
    assert hashlib.sha256(text.encode()).hexdigest() in until_shown(world, terminal, " -")


def test_a_task_runs_beside_a_flood_that_a_stalled_client_is_watching(world, core_name):
    flood = open_script(world, "exec yes flooding", core=core_name)
    with closing(world.client.stream(commands.WatchScreen(flood.id))) as frames:
        next(frames)
        assert world.run("$ echo new > new.txt").status == "succeeded"
    world.call(commands.SendBytes(flood.id, b"\x03"))
    assert until_ended(world, flood.id).state == "signal 2"


def test_closing_ends_a_program_that_ignores_signals_and_its_offspring(world):
    terminal = open_script(world, "trap '' HUP TERM; sleep 600 & echo $! ready; wait")
    child = int(until_shown(world, terminal.id, "ready").split()[0])
    assert world.call(commands.CloseTerminal(terminal.id)).state == "signal 9"
    assert gone(terminal.pid) and gone(child)


def test_stopping_the_daemon_ends_its_terminals_and_leaves_nothing_on_disk(world):
    terminal = open_script(world, "exec cat")
    world.call(commands.SendBytes(terminal.id, b"hunter2\r"))
    until_shown(world, terminal.id, "hunter2\nhunter2")
    world.client.shut_down()
    assert gone(terminal.pid)
    files = [path for path in Path(world.home.root).rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)
    [history] = [path for path in files if path.name == "history.jsonl"]
    last = json.loads(history.read_text().splitlines()[-1])
    assert last.keys() == {"argv", "cwd", "opened_at", "ended_at", "exit_code"} and last["ended_at"]


def test_the_next_daemon_ends_what_ignored_the_hang_up_of_a_killed_one(world):
    terminal = open_script(world, "trap '' HUP; sleep 600 & echo $! ready; wait")
    child = int(until_shown(world, terminal.id, "ready").split()[0])
    world.kill_daemon()
    assert not gone(child)
    world.call(GetStatus())
    world.client.shut_down()
    assert gone(child) and gone(terminal.pid)


def test_qd_in_a_terminal_is_an_operator_while_an_agent_runs(world):
    world.until_logged(world.submit("$ echo started; sleep 600"), "started")
    terminal = open_script(world, f"{QD} term list; echo status $?")
    assert "\nstatus 0" in until_shown(world, terminal.id, "\nstatus ")


def test_a_terminal_in_a_worktree_keeps_agents_out_of_it(world):
    task = world.run("$ echo draft > note.txt", checks=("false",), rounds=0)
    assert "no conversation" in world.qd("term", "open", "--task", task.id, "--take-over").stderr
    opened = world.qd_json("term", "open", "--task", task.id, "cat", "note.txt", "-")
    until_shown(world, opened["id"], "draft")
    assert "Close the terminal" in world.qd("retry", task.id).stderr
    world.call(commands.CloseTerminal(opened["id"]))
    assert world.qd("retry", task.id).returncode == 0


def test_a_worktree_with_a_terminal_in_it_outlasts_landing_and_gc(world):
    task = world.run("$ echo draft > note.txt")
    worktree = Path(task.packages[0].workspace)
    terminal = open_script(world, f"cd {worktree}; echo moved; exec cat")
    until_shown(world, terminal.id, "moved")
    assert world.qd("land", task.id).returncode == world.qd("gc").returncode == 0
    assert (worktree / "note.txt").exists()
    world.call(commands.CloseTerminal(terminal.id))
    assert world.qd("gc").returncode == 0
    assert not worktree.exists()


def test_a_tab_follows_the_job_in_the_foreground_and_the_title_set_under_it(world, core_name):
    shell = world.qd_json("term", "open", "--core", core_name, "sh")["id"]
    for keys, name in [
        (r"printf '\033]2;prompt\007'" + "\r", "prompt"),
        ("sleep 600\r", "sleep"),
        ("\x03", "prompt"),
    ]:
        world.call(commands.SendBytes(shell, keys.encode()))
        with closing(world.client.stream(commands.WatchTerminals())) as lists:
            assert any(terminal.name == name for (terminal,) in lists)


def test_a_terminal_cannot_show_itself(world):
    terminal = open_script(world, f"{QD} term attach 1; read go; exec {QD}")
    until_shown(world, terminal.id, "cannot show itself")
    world.call(commands.SendBytes(terminal.id, b"\r"))
    assert "1:sh" not in until_shown(world, terminal.id, "No tasks yet")


def test_the_core_is_a_setting_and_scrollback_and_names_have_commands(world):
    world.configure('terminal.core = "pyte"')
    opened = world.qd_json("term", "open", "--size", "10x3", "seq", "10000000001", "10000000009")
    assert until_ended(world, opened["id"]).core == "pyte"
    lines = world.qd_json("term", "read", "--all", opened["id"])["lines"]
    assert lines == [f"1{n:010}" for n in range(1, 10)]
    assert world.qd_json("term", "rename", opened["id"], "a\x1b[31m\nb")["label"] == "a"


@pytest.mark.parametrize("seed", [1, 2])
def test_random_bytes_never_crash_the_daemon(world, core_name, seed):
    pick, daemon = random.Random(seed), world.call(GetStatus()).pid
    starts = [
        b"\x1b[",
        b"\x1b[?",
        b"\x1b[>",
        b"\x1b]",
        b"\x1b]2;",
        b"\x1bP",
        b"\x1b_G",
        b"\x1b",
        b"",
    ]
    noise = b"".join(
        pick.choice(starts)
        + b";".join(b"%d" % pick.choice([0, 1, 2, 6, 47, 1049, 99999]) for _ in range(n % 3))
        + pick.choice([pick.randbytes(pick.randrange(9)), bytes([pick.randrange(64, 127)])])
        for n in range(8000)
    )
    (world.project / "noise").write_bytes(noise + b"\x18\x1b\\\x1bcsurvived")
    terminal = open_script(world, "stty -echo; read go; cat noise; exec sleep 600", core=core_name)
    with closing(world.client.stream(commands.WatchScreen(terminal.id))) as frames:
        world.call(commands.SendBytes(terminal.id, b"\r"))
        while "survived" not in map(text_of, next(frames).changed.values()):
            world.call(
                commands.ResizeTerminal(terminal.id, pick.randint(9, 99), pick.randint(1, 50))
            )
            assert next(world.client.stream(commands.HoldTranscript(terminal.id))).lines
    assert world.call(GetStatus()).pid == daemon
    assert "Traceback" not in Path(world.home.daemon_log).read_text()
