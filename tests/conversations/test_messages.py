"""Messages to an agent that cannot be steered, and packages that wait for the operator."""

from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quarterdeck.model.errors import Refused
from quarterdeck.model.log import LogEntry
from quarterdeck.model.models import is_mismatch
from quarterdeck.protocol import commands
from quarterdeck.protocol.message_commands import (
    EditMessage,
    Interrupt,
    Send,
    SendNow,
    WithdrawMessage,
)
from quarterdeck.protocol.terminal_commands import CloseTerminal, OpenInWorktree
from quarterdeck.store.log_search import LogSearch
from tests.agents.test_stand_in_agents import declare


def once(gate):
    """A brief that waits at the gate the first time only: the stand-in is given it each turn."""
    return f"$ test -e first || {{ touch first; {gate.command}; }}"


def receipts(task):
    return [message.receipt for message in task.messages]


def test_queued_messages_can_be_edited_and_withdrawn_and_follow_the_turn(world, gate):
    task = world.submit(once(gate))
    gate.reached()
    for name in ("one", "two", "three"):
        assert receipts(world.call(Send(task.id, f"$ touch {name}")))[-1] == "queued"
    world.call(EditMessage(task.id, 1, "$ touch edited"))
    world.call(WithdrawMessage(task.id, 2))
    gate.open()
    task = world.wait(task)
    assert task.changed_files == ("edited", "first", "three")
    assert receipts(task) == ["completed", "withdrawn", "completed"]
    assert task.packages[0].attempts == 1
    with pytest.raises(Refused, match="completed, not queued"):
        world.call(EditMessage(task.id, 1, "too late"))


def test_send_now_cuts_the_turn_short(world, gate):
    task = world.submit(once(gate))
    gate.reached()
    world.call(Send(task.id, "$ touch urgent"))
    world.call(SendNow(task.id, 1))
    assert not gate.waiting()
    task = world.wait(task)
    assert (task.status, task.changed_files) == ("succeeded", ("first", "urgent"))


def test_an_interrupted_task_waits_without_a_slot_and_across_a_restart(world, gate):
    world.configure("concurrency = 1")
    task = world.submit(once(gate))
    gate.reached()
    world.call(Interrupt(task.id))
    waiting = world.qd_json("wait", task.id, code=3)
    assert waiting["reason"] == "turn_interrupted" and not gate.waiting()
    assert world.run("$ touch other").status == "succeeded"
    world.kill_daemon()
    assert [item["kind"] for item in world.qd_json("approvals")] == ["stopped"]
    done = world.qd_json("send", task.id, "$ touch later", "--wait")
    assert done["changed_files"] == ["first", "later"] and world.qd_json("approvals") == []


def test_denying_a_stopped_turn_cancels_it_and_keeps_the_work(world, gate):
    task = world.submit(once(gate))
    gate.reached()
    world.qd_json("interrupt", task.id)
    world.wait(task)
    world.qd_json("deny", 1)
    task = world.until(task, lambda task: task.status.ended)
    assert task.status == "cancelled" and Path(task.packages[0].workspace, "first").exists()
    assert "no agent of task 1 is at work" in world.qd("interrupt", task.id).stderr.lower()


def test_a_message_that_comes_during_the_checks_is_acted_on_before_landing(world, gate):
    check = f"sh -c 'test -e late || ! test -e a || {gate.command}'"
    task = world.submit("$ touch a", checks=(check,), land=True)
    gate.reached()
    world.call(Send(task.id, "$ touch late"))
    gate.open()
    assert world.wait(task).landed and (world.project / "late").exists()


def test_a_landed_task_goes_on_as_a_new_one_in_the_same_folder(world):
    first = world.run("$ pwd > a", land=True)
    second = world.qd_json("send", first.id, "$ pwd > b", "--wait")
    assert (second["id"], second["continues"], second["landed"]) == (2, 1, True)
    assert (world.project / "a").read_text() == (world.project / "b").read_text()
    assert world.qd_json("send", first.id, "$ touch c", "--wait")["continues"] == 2


def test_a_withdrawn_follow_up_runs_no_agent(world):
    kept, landed = world.run("$ echo once >> a"), world.run("$ echo once >> b", land=True)
    asked = world.run("$ echo forty-two", read_only=True)
    world.call(commands.SetPaused(True))
    tasks = [world.call(Send(task.id, "$ touch withdrawn")) for task in (kept, landed, asked)]
    for task in tasks:
        world.call(WithdrawMessage(task.id, 1))
    world.call(commands.SetPaused(False))
    kept, later, asked = map(world.wait, tasks)
    assert world.git("show", f"{kept.branch}:a") == "once" and kept.status == "succeeded"
    assert (asked.status, asked.answer) == ("succeeded", "forty-two")
    assert (later.status, later.changed_files) == ("cancelled", ())
    assert world.wait(world.call(Send(landed.id, "$ touch c"))).changed_files == ("c",)


def test_an_edited_follow_up_to_a_landed_task_replaces_the_first_words(world):
    first = world.run("$ touch a", land=True)
    world.call(commands.SetPaused(True))
    later = world.call(Send(first.id, "$ touch wrong"))
    world.call(EditMessage(later.id, 1, "$ touch right"))
    world.call(commands.SetPaused(False))
    assert world.wait(later).changed_files == ("right",)


def test_a_stopped_task_is_rechecked_as_the_operator_left_it(world, gate):
    task = world.submit(f"$ {gate.command}", land=True)
    gate.reached()
    world.call(Interrupt(task.id))
    folder = world.wait(task).packages[0].workspace
    shell = world.call(OpenInWorktree(task.id, None, False, ("cat",), 80, 24))
    with pytest.raises(Refused, match="Close the terminal"):
        world.call(Send(task.id, "$ touch b"))
    Path(folder, "mine").touch()
    task = world.wait(world.call(commands.Recheck(task.id)))
    assert (task.status, task.changed_files, task.landed) == ("succeeded", ("mine",), False)
    assert world.call(commands.ListApprovals()) == []
    world.call(CloseTerminal(shell.id))


def test_a_message_just_after_an_interrupt_is_not_left_waiting(world, gate):
    task = world.submit(once(gate))
    gate.reached()
    world.call(Interrupt(task.id))
    world.call(Send(task.id, "$ touch next"))
    assert world.wait(task).changed_files == ("first", "next")


def test_in_a_team_the_package_must_be_clear_and_a_finished_one_goes_again(world, gate):
    briefs = {"a": "$ touch a", "b": once(gate)}
    team = "".join(f'[[packages]]\nid = "{k}"\nbrief = "{v}"\n' for k, v in briefs.items())
    world.commit({"team.toml": team})
    task = world.submit("Team", packages_file=str(world.project / "team.toml"))
    gate.reached()
    world.until(task, lambda task: task.package("a").status == "succeeded")
    world.call(Send(task.id, "$ touch more", "a"))
    gate.open()
    assert world.wait(task).changed_files == ("a", "first", "more")
    with pytest.raises(Refused, match="--package: a, b"):
        world.call(Send(task.id, "Who?"))


def test_files_are_attached_as_they_were_when_sent(world, gate):
    (world.project / "notes 1.txt").write_bytes(b"\xef\xbb\xbf$ touch from-notes\n")
    task = world.submit(once(gate))
    gate.reached()
    sent = world.call(Send(task.id, 'See @"notes 1.txt", not @pytest.fixture or me@README.md'))
    assert [each.name for each in sent.messages[0].attachments] == ["notes 1.txt"]
    (world.project / "notes 1.txt").write_text("$ touch changed\n")
    gate.open()
    assert world.wait(task).changed_files == ("first", "from-notes")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (".env", b"KEY=1", "holds secrets"),
        ("big.txt", b"x" * 300_000, "over the limit"),
        ("wide.txt", "text".encode("utf-16"), "neither UTF-8"),
        ("shot.png", b"\x89PNG", "cannot be sent an image"),
        ("gone.png", None, "no such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_attached_is_refused_by_name(world, name, content, cause):
    if content:
        (world.project / name).write_bytes(content)
    with pytest.raises(Refused, match=cause):
        world.plan(f"Look at @{name}.")


def test_a_hand_off_waits_is_checked_and_comes_back_with_its_failures(world):
    task = world.run("Add b", agent="handoff", checks=("test -e b",))
    assert (task.status, task.reason) == ("needs_user", "hand_off")
    [item] = world.call(commands.ListApprovals())
    folder, brief = (Path(line.split(maxsplit=1)[1]) for line in item.detail.split("\n")[:2])
    assert brief.read_text().startswith("Add b") and "test -e b" in brief.read_text()
    (folder / "a").touch()
    world.kill_daemon()
    assert world.qd_json("continue", task.id, "--wait", code=3)["reason"] == "hand_off"
    assert "fails its checks" in brief.read_text()
    (folder / "b").touch()
    done = world.qd_json("continue", task.id, "--wait")
    assert (done["changed_files"], done["checked"], done["cost_usd"]) == (["a", "b"], True, None)


@pytest.mark.parametrize("option", [{"read_only": True}, {"model": "x"}, {"effort": "low"}])
def test_an_option_that_a_hand_off_cannot_honour_is_refused(world, option):
    with pytest.raises(Refused, match="handoff cannot"):
        world.plan("Look", agent="handoff", **option)


@pytest.mark.parametrize(
    ("requested", "reported", "expected"),
    [
        ("opus", ["claude-haiku-4-5", "claude-opus-5-6"], False),
        ("claude-opus-5-6[1m]", ["claude-opus-5-6-20261001"], False),
        ("vendor/m1", ["m1"], False),
        ("m1", [], False),
        ("opus", ["claude-haiku-4-5"], True),
        ("gpt-6", ["gpt-6-mini"], True),
    ],
)
def test_a_mismatch_is_told_from_another_spelling(requested, reported, expected):
    assert is_mismatch(requested, reported) is expected


@given(st.text("abB \n", max_size=60), st.lists(st.integers(0, 60), max_size=8))
def test_a_search_finds_the_same_lines_however_speech_was_cut(speech, cuts):
    edges = [0, *sorted(cuts), len(speech)]
    search = LogSearch("ab")
    for start, end in pairwise(edges):
        search.feed([(start, LogEntry(0, "main", "text", speech[start:end]))])
        search.feed([(start, LogEntry(0, "other", "tool", "b"))])
    wanted = [line.strip() for line in speech.split("\n") if "ab" in line.lower()]
    assert sorted(hit.line for hit in search.hits()) == sorted(wanted)


def test_a_message_that_never_left_stays_queued(world):
    declare(world, "version = 2")
    world.call(commands.SetPaused(True))
    task = world.call(Send(world.submit("Go", agent="own").id, "And this"))
    world.call(commands.SetPaused(False))
    task = world.wait(task)
    assert (task.reason, receipts(task)) == ("agent_failed", ["queued"])
