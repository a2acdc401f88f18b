"""Conversations with the real Claude Code and Codex, on the scripted model API."""

import base64
import shutil

import pytest

from quarterdeck.protocol import commands
from quarterdeck.protocol.message_commands import Interrupt, Send, SendNow
from tests.support.polling import eventually
from tests.support.real_agents import real_agent

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAA"
    "DUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)


@pytest.fixture(params=["claude", "codex"])
def agent(request, sandboxed):
    with real_agent(request.param, sandboxed) as agent:
        agent.start_daemon()
        yield agent


def test_a_message_steers_the_running_turn_and_a_follow_up_outlives_the_landing(agent, gate):
    world = agent.world
    (world.project / "shot.png").write_bytes(base64.b64decode(PIXEL))
    brief = f"Codeword heron.\n@@run {gate.command}\n@@write unsteered x"
    task = world.submit(brief, agent=agent.name, unattended=True, land=True)
    gate.reached()
    world.call(Send(task.id, "As in @shot.png\n@@write steered x"))
    world.until(task, lambda task: [m.receipt for m in task.messages] == ["sending"])
    gate.open()
    task = world.wait(task)
    assert (task.changed_files, task.messages[0].receipt) == (("steered",), "completed")
    assert "image/png" in agent.api.heard

    later = world.wait(world.call(Send(task.id, "@@write later x")))
    assert later.landed and later.packages[0].session == task.packages[0].session
    assert "heron" in agent.api.heard and later.messages[0].receipt == "completed"
    assert task.spend.tokens + later.spend.tokens == agent.api.served


@pytest.mark.parametrize("stop", ["now", "cancel", "kill"])
def test_a_message_held_behind_a_permission_is_neither_lost_nor_doubled(agent, stop):
    world = agent.world
    task = world.submit("@@run unheard-of", agent=agent.name)
    assert world.wait(task).reason == "approval"
    world.call(Send(task.id, "Codeword heron. @@write a x"))
    world.until(task, lambda task: [m.receipt for m in task.messages] == ["sending"])
    if stop == "now":
        world.call(SendNow(task.id, 1))
    elif stop == "cancel":
        assert world.call(commands.Cancel(task.id)).messages[0].receipt == "queued"
        world.call(commands.Retry(task.id))
    else:
        # An agent saves its conversation a moment after it speaks.
        eventually(
            lambda: any(b"unheard-of" in f.read_bytes() for f in agent.state.rglob("*.jsonl"))
        )
        world.kill_daemon()
        agent.start_daemon()
        assert world.wait(task).messages[0].receipt == "unknown"
        world.call(SendNow(task.id, 1))
    task = world.until(task, lambda task: task.status.ended)
    assert (task.changed_files, task.messages[0].receipt) == (("a",), "completed")
    assert agent.api.heard.count("heron") == 1


def test_an_interrupt_ends_only_the_turn_and_a_lost_conversation_is_not_replaced(agent, gate):
    world = agent.world
    task = world.submit(f"@@run {gate.command}", agent=agent.name, unattended=True)
    gate.reached()
    world.call(Interrupt(task.id))
    stopped = world.wait(task)
    assert stopped.reason == "turn_interrupted" and not gate.waiting()
    task = world.wait(world.call(Send(task.id, "@@write a x")))
    assert (task.status, task.packages[0].session) == ("succeeded", stopped.packages[0].session)

    for kept in [*agent.state.glob("projects"), *agent.state.glob("sessions")]:
        shutil.rmtree(kept)
    for kept in agent.state.glob("*.sqlite*"):
        kept.unlink()
    asked = len(agent.api.requests)
    task = world.wait(world.call(Send(task.id, "@@write b x")))
    assert (task.reason, task.messages[-1].receipt) == ("session_lost", "rejected")
    assert len(agent.api.requests) == asked


def test_a_message_in_doubt_after_a_crash_is_not_sent_again(agent):
    world = agent.world
    task = world.run("@@write a x", agent=agent.name)
    program = world.root / "bin" / agent.name
    real = program.read_text()
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    world.call(Send(task.id, "Codeword heron."))
    world.until(task, lambda task: [m.receipt for m in task.messages] == ["sending"])
    world.kill_daemon()
    program.write_text(real)
    agent.start_daemon()
    task = world.wait(world.call(commands.Retry(task.id)))
    assert task.messages[0].receipt == "unknown" and "heron" not in agent.api.heard


def test_one_login_lets_every_task_that_waited_for_it_go_on(agent):
    world = agent.world
    tasks = [world.submit("@@status 401", agent=agent.name) for _ in range(2)]
    assert [world.wait(task).status for task in tasks] == ["needs_user"] * 2
    first, second = world.call(commands.ListApprovals())
    assert (first.kind, first.agent) == ("login", agent.name)
    world.call(commands.SetPaused(True))
    world.call(commands.Answer(second.id, True))
    assert [world.call(commands.GetTask(task.id)).status for task in tasks] == ["queued"] * 2
    assert world.call(commands.ListApprovals()) == []


def test_an_unknown_model_lists_the_candidates(agent):
    task = agent.world.run("@@status 404", agent=agent.name, model="no-such-1")
    assert task.reason == "model_unavailable"
    assert {"claude": "haiku", "codex": "gpt-"}[agent.name] in task.message.partition("--model")[2]


def test_the_agent_s_own_plan_reaches_the_log(agent):
    calls = {
        "claude": '@@tool TaskCreate {"subject": "Read", "description": "It"}\n'
        '@@tool TaskUpdate {"taskId": "1", "status": "completed"}',
        "codex": '@@tool update_plan {"plan": [{"step": "Read", "status": "completed"}]}',
    }
    task = agent.world.run(f"{calls[agent.name]}\n@@say Done", agent=agent.name, read_only=True)
    log = agent.world.qd_json("log", task.id)
    assert [entry["text"] for entry in log if entry["kind"] == "plan"][-1:] == ["[x] Read"], log


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_an_acp_conversation_outlives_a_landing_and_an_undo(name, sandboxed):
    with real_agent(name, world := sandboxed) as agent:
        agent.start_daemon()
        options = {"agent": name, "unattended": True, "land": True}
        first = world.run("Codeword heron. @@run touch a", **options)
        later = world.wait(world.call(Send(first.id, "@@run touch b")))
        assert later.landed and "heron" in agent.api.heard, later.message
        world.qd_json("undo", later.id)
        last = world.wait(world.call(Send(first.id, "@@run touch c")))
        assert (last.id, last.changed_files) == (later.id, ("b", "c")), last.message
        assert last.packages[0].session == first.packages[0].session
