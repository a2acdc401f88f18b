"""Stand-in programs that say what no real CLI can be made to."""

import asyncio
import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from quarterdeck.model.status import Halt, Reason
from tests.agents.driver import Recorder, converse

RESULT = {"type": "result", "result": "fine"}
IDLE = {"type": "system", "subtype": "session_state_changed", "state": "idle"}
BASH = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make"}}
CODEX_OPENING = """
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        print(json.dumps({"id": request["id"], "result": {"thread": {"id": "T"}}}))
    if request["method"] == "turn/start":
        break
"""
CODEX_END = {
    "method": "turn/completed",
    "params": {"threadId": "T", "turn": {"status": "completed"}},
}


def says(*messages):
    return "".join(f"print({json.dumps(message)!r})\n" for message in messages)


def run(world, protocol, code, host, prompt="hello", arguments=()):
    program = world.root / "agent.py"
    program.write_text(f"import json, os, sys\n{code}")
    argv = json.dumps([sys.executable, "-ISu", str(program), *arguments])
    world.configure(f'[agents.own]\nprotocol = "{protocol}"\nargv = {argv}')
    return converse(world, "own", prompt, host)


async def test_a_command_streams_text_of_any_length_however_it_is_cut(world):
    code = "for byte in 'é漢'.encode(): os.write(1, bytes([byte]))\nprint(input() * 4_000_000)"
    host = Recorder()
    end = await run(world, "command", code, host)
    assert end.failure is None and end.answer.endswith("hello")
    assert host.said == "é漢" + "hello" * 4_000_000 + "\n"


async def test_a_prompt_in_argv_is_one_word_and_no_option(world):
    code, prompt = "print(json.dumps([sys.argv[1:], sys.stdin.read()]))", "--force $(x) 'y'"
    end = await run(world, "command", code, Recorder(), prompt, ["{prompt}"])
    assert json.loads(end.answer) == [[f" {prompt}"], ""]
    with pytest.raises(Halt, match="too long for a command line"):
        await run(world, "command", code, Recorder(), "x" * 200_000, ["{prompt}"])


@pytest.mark.parametrize("protocol", ["command", "claude", "codex"])
async def test_an_exit_is_explained_by_the_end_of_stderr(world, protocol):
    code = "sys.stderr.write('noise ' * 100_000 + 'out of cheese'); sys.exit(7)"
    end = await run(world, protocol, code, Recorder(), prompt="unread " * 100_000)
    assert end.failure is Reason.AGENT_FAILED
    assert "status 7" in end.message and "out of cheese" in end.message and len(end.message) < 2200


@pytest.mark.parametrize(
    ("error", "result", "reason"),
    [
        ("", {"terminal_reason": "completed"}, None),
        ("", {"terminal_reason": "hook_stopped"}, Reason.AGENT_FAILED),
        ("cloud_credential_error", {"is_error": True}, Reason.LOGIN_REQUIRED),
    ],
)
async def test_claudes_rarer_endings(world, error, result, reason):
    moved = {"type": "system", "subtype": "model_refusal_fallback", "fallback_model": "other"}
    code = says(moved, {"type": "assistant", "error": error}, RESULT | result, IDLE)
    end = await run(world, "claude", code, host := Recorder())
    assert end.failure is reason and "moved to other" in host.notes[0]


async def test_an_answer_of_codex_can_come_in_parts(world):
    said = {"commentary": "Looking", "partial_answer": "One", "final_answer": "Two"}
    items = [{"type": "agentMessage", "id": k, "phase": k, "text": v} for k, v in said.items()]
    done = [{"method": "item/completed", "params": {"threadId": "T", "item": i}} for i in items]
    code = f"{CODEX_OPENING}{says(*done, CODEX_END)}sys.stdin.read()"
    assert (await run(world, "codex", code, Recorder())).answer == "One\n\nTwo"


async def test_malformed_lines_are_noted_and_skipped(world):
    junk = "os.write(1, b'{oops\\n\\xff\\xfe\\n[1]\\n' + b'[' * 100_000 + b'\\n' + b'x\\n' * 500)\n"
    host = Recorder()
    end = await run(world, "claude", junk + says(RESULT, IDLE), host)
    assert end.answer == "fine" and "{oops" in host.notes[0] and len(host.notes) < 20


@pytest.mark.parametrize("start", ["", '{"type":"user","text":"'])
async def test_a_huge_line_that_needs_no_reply_is_skipped(world, start):
    host = Recorder()
    code = f"print({start!r} + 'x' * 20_000_000)\n{says(RESULT, IDLE)}"
    end = await run(world, "claude", code, host)
    assert end.answer == "fine"
    assert host.notes == ["Skipped a line over the limit of 16 MiB from the agent."]


async def test_a_huge_request_ends_the_turn_instead_of_waiting(world):
    code = """print('{"id":0,"method":"' + 'x' * 20_000_000); sys.stdin.read()"""
    end = await run(world, "codex", code, Recorder())
    assert end.failure is Reason.AGENT_FAILED and "16 MiB" in end.message


@pytest.mark.parametrize(
    ("protocol", "request_", "withdrawal"),
    [
        (
            "claude",
            {"type": "control_request", "request_id": "r", "request": BASH},
            {"type": "control_cancel_request", "request_id": "r"},
        ),
        (
            "codex",
            {"id": 0, "method": "item/commandExecution/requestApproval", "params": {}},
            {"method": "serverRequest/resolved", "params": {"requestId": 0}},
        ),
    ],
)
async def test_an_agent_can_withdraw_its_request(world, protocol, request_, withdrawal):
    host = Recorder()
    code = says(request_, withdrawal) + "any('interrupt' in line for line in sys.stdin)"
    turn = asyncio.create_task(run(world, protocol, code, host))
    await host.withdrawn.wait()
    assert not turn.done()
    turn.cancel()
    await asyncio.wait([turn])


async def test_an_agent_that_ignores_the_interrupt_does_not_hold_up_a_cancel(world):
    host = Recorder()
    request = {"type": "control_request", "request_id": "r", "request": BASH}
    code = says(request) + "import signal; signal.pause()"
    turn = asyncio.create_task(run(world, "claude", code, host))
    await host.waiting.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn


KEYS = """message content event delta usage request input questions options response item turn
changes kind error id text type tokenUsage total last model_usage_since_last_result costUSD"""
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "x", "\ud800"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=6,
)
CLAUDE_TYPES = "system stream_event assistant user control_request control_response result"
CODEX_METHODS = """model/rerouted thread/tokenUsage/updated item/started item/completed error
item/agentMessage/delta item/fileChange/requestApproval item/tool/requestUserInput unheard/of
item/commandExecution/requestApproval item/permissions/requestApproval serverRequest/resolved"""


@pytest.mark.parametrize("protocol", ["claude", "codex"])
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(value=ANYTHING)
async def test_json_of_any_shape_is_survived(world, protocol, value):
    body = dict.fromkeys(KEYS.split(), value)
    if protocol == "claude":
        code = says(*(body | {"type": kind} for kind in CLAUDE_TYPES.split()), RESULT, IDLE)
    else:
        params = body | {"threadId": "T"}
        told = [{"method": method, "params": params} for method in CODEX_METHODS.split()]
        asked = [message | {"id": number} for number, message in enumerate(told)]
        code = CODEX_OPENING + says(*told, *asked, body, CODEX_END)
    host = Recorder(allow=[False] * 20, answers=["yes"] * 20)
    end = await run(world, protocol, code, host)
    assert end.failure is None
    assert "\ud800" not in "".join([host.said, *host.notes, *host.calls, *host.outputs])
