"""What every agent must do, shown with its real CLI. Those start slowly, so cases share a turn."""

import asyncio

import psutil
import pytest

from quarterdeck.agents.contract import Image, Step
from quarterdeck.model.money import Tokens
from quarterdeck.model.status import Reason
from tests.agents.driver import Recorder, talk
from tests.support.real_agents import CONTRACTED

pytestmark = pytest.mark.parametrize("agent", CONTRACTED, indirect=True)

NEVER_ASKS = {"dsh"}
EDITS_UNASKED = {"dsh", "kimi"}
COST_ONLY = {"opencode", "mimo"}
NO_USAGE = {"dsh", "kimi"}
SECOND_MODEL = {
    "claude": "claude-sonnet-5-6",
    "codex": "gpt-6.3-astra",
    "gemini": "gemini-3.8-flash",
    "opencode": "m2",
    "mimo": "m2",
    "dsh": "DeepSeek-V4-Pro",
    "grok": "m2",
}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="  # noqa: E501
PLANS = {
    "opencode": '@@tool todowrite {"todos": '
    '[{"content": "Look", "status": "in_progress", "priority": "low"}]}',
    "kimi": '@@tool TodoList {"todos": [{"title": "Look", "status": "in_progress"}]}',
}


def assert_exact_or_unknown(agent, host, replies):
    """A CLI's calls for a title or a memory go unreported, and `replies` leaves them out."""
    served = sum(replies, Tokens())
    if agent.name == "mimo":  # it forgets a call whose tool was denied
        assert not host.booked and 0 < host.unbooked[0].nano < served.total * 1000
    elif agent.name in COST_ONLY:
        assert [(u.tokens, u.nano) for u in host.booked] == [(Tokens(), served.total * 1000)]
    elif agent.name in NO_USAGE:
        assert (host.booked, host.unbooked) == ([], ())
    else:
        assert (host.tokens, host.unbooked) == (served, ())


async def test_edit_allow_deny_resume_and_usage(agent):
    project, api = agent.world.project, agent.api
    edits, runs = agent.name not in EDITS_UNASKED, agent.name not in NEVER_ASKS
    first = Recorder(allow=[True, False] * edits + [False, True] * runs)
    script = (
        f"@@write {project}/a.txt walrus"
        + f" @@write {project}/b.txt no" * edits
        + " @@run echo no | tee c.txt" * runs
        + " @@run echo out | tee d.txt @@say all done"
    )
    end = await talk(agent, script, first)

    assert (end.failure, end.answer) == (None, "all done"), end.message
    assert sorted(path.name for path in project.glob("*.txt")) == ["a.txt", "d.txt"]
    assert not first.allow
    if edits:
        write = first.permissions[0]
        assert (write.kind, write.paths) == ("edit", (str(project / "a.txt"),))
        assert "walrus" in write.detail
    if runs:
        command = first.permissions[-2]
        assert (command.kind, command.detail) == ("command", "echo no | tee c.txt")
        assert command.cwd in (None, str(project))
        assert agent.name == "codex" or "not today" in api.heard
    assert first.calls[0].endswith(" a.txt") and first.calls[-1] == "$ echo out | tee d.txt"
    assert "out" in first.outputs[-1] and first.said.endswith("all done")
    assert_exact_or_unknown(agent, first, api.replies)

    earlier, second = len(api.replies), Recorder(allow=[False])
    spent = sum(usage.nano or 0 for usage in (*first.booked, *first.unbooked))
    model = SECOND_MODEL.get(agent.name)
    script = "/again " + "@@run echo no | tee e.txt " * runs + "@@say again"
    end = await talk(agent, script, second, session=first.session_id, spent=spent, model=model)

    assert (end.answer, second.session_id) == ("again", first.session_id), end.message
    assert "all done" not in second.said and second.calls == ["$ echo no | tee e.txt"] * runs
    assert "walrus" in api.heard and not (project / "e.txt").exists()
    assert not model or api.requests[-1]["model"] == model.lower()
    assert_exact_or_unknown(agent, second, api.replies[earlier:])


async def test_cancel_leaves_no_survivor_and_a_conversation_to_resume(agent):
    project, host = agent.world.project, Recorder(allow=[True])
    running = asyncio.Event()
    listener = await asyncio.start_unix_server(
        lambda _, writer: (running.set(), writer.close()), project / "s"
    )
    knock = "import socket, time; socket.socket(socket.AF_UNIX).connect('s'); time.sleep(600)"
    (project / "walrus.py").write_text(knock)
    turn = asyncio.create_task(talk(agent, "@@run python3 walrus.py", host))
    async with listener:
        await asyncio.wait(
            [turn, asyncio.create_task(running.wait())], return_when="FIRST_COMPLETED"
        )
    assert not turn.done(), turn.result()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn

    everyone = psutil.process_iter(["cwd", "cmdline"])
    assert [p.info for p in everyone if p.info["cwd"] == str(project)] == []
    assert host.tokens.total <= agent.api.served.total
    end = await talk(agent, "@@say back", Recorder(), session=host.session_id)
    assert end.answer == "back" and "walrus.py" in agent.api.heard


async def test_read_only_with_no_sandbox_an_image_and_its_own_plan(agent):
    project, host = agent.world.project, Recorder(allow=[False])
    sees = agent.name in ("claude", "codex", "gemini", "opencode", "mimo", "kimi", "copilot")
    script = f"Look. {PLANS.get(agent.name, '')} @@write {project}/a.txt no @@say seen"
    images = (Image("image/png", PIXEL),) * sees
    end = await talk(agent, script, host, sandboxed=False, read_only=True, images=images)

    assert (end.failure, end.answer) == (None, "seen"), end.message
    assert not (project / "a.txt").exists()
    assert (PIXEL in agent.api.heard) == sees
    assert agent.name not in PLANS or host.steps == [Step("Look", "active")]


async def test_a_rejected_key(agent):
    end = await talk(agent, "@@status 401", Recorder())
    assert end.failure is Reason.LOGIN_REQUIRED, end


async def test_a_rate_limit(agent):
    agent.without_retries()
    passing = f"@@status 429 {int(agent.name == 'qwen')}"  # Qwen takes no wait of 0 seconds
    script = "@@limit" if agent.name in ("claude", "codex", "gemini") else passing
    end = await talk(agent, script, Recorder())
    assert end.failure is Reason.USAGE_LIMIT, end


async def test_a_lost_conversation_is_not_replaced_by_a_new_one(agent):
    host = Recorder()
    session = "ses_" * (agent.name in COST_ONLY) + "01a2d741-ad76-7700-9dc5-e24bf443d73d"
    end = await talk(agent, "hello", host, session=session)
    assert end.failure is Reason.SESSION_LOST, end
    assert not agent.api.requests and host.session_id is None
