"""ACP and headless agents, played by small programs: how one is added, and how one misbehaves."""

import asyncio
import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings

from quarterdeck.agents import acp
from quarterdeck.agents.contract import Image, Step
from quarterdeck.agents.vendor import VENDORS, read_vendors
from quarterdeck.model.errors import Refused
from quarterdeck.model.money import Tokens, Usage
from quarterdeck.model.status import Reason, Status
from tests.agents.driver import Recorder, converse
from tests.agents.test_unruly_agents import ANYTHING

# It runs `on_prompt`, and keeps all that it is sent in a file beside itself.
ACP_AGENT = """
import json, sys
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def hear():
    line = sys.stdin.readline() or sys.exit()
    with open(sys.argv[0] + ".heard", "a") as heard: heard.write(line)
    return json.loads(line)
def update(kind, /, **fields):
    send(method="session/update",
         params={"sessionId": "S", "update": {"sessionUpdate": kind, **fields}})
def say(text): update("agent_message_chunk", content={"type": "text", "text": text})
def ask(kinds=("allow_always", "allow_once", "reject_once"), **call):
    options = [{"kind": kind, "optionId": str(n)} for n, kind in enumerate(kinds)]
    send(id="r", method="session/request_permission", params={"toolCall": call, "options": options})
    return hear()["result"]["outcome"].get("optionId")
def select(category, *values):
    return {"id": category, "category": category, "options": [{"value": v} for v in values]}
offers = {"loadSession": True, "promptCapabilities": {"image": True}}
session = {"sessionId": "S",
           "configOptions": [select("model", "a/big", "a/small"), select("thought_level", "low")]}
version, stop, extra = 1, "end_turn", {}
def on_prompt(): say("fine")
CODE
while True:
    request = hear()
    method, result = request.get("method"), session
    if method == "initialize": result = {"protocolVersion": version, "agentCapabilities": offers}
    if method == "session/load": say("replayed")
    if method == "session/prompt":
        on_prompt()
        result = {"stopReason": stop, **extra}
    send(id=request.get("id"), result=result)
"""

DATA_FILE = """
name = "Walrus"
protocol = "acp"
program = "walrus"
source.npm = "walrus"
state = [{ folder = "~/.walrus" }]
launch.always.mode = "careful"
acp.tokens.scope = "prompt"
"""


def install(world, name, code):
    program = world.user_home / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!{sys.executable} -IS\n{code}")
    program.chmod(0o755)
    world.env["PATH"] = f"{program.parent}:{world.env['PATH']}"
    return program


def declare(world, code=""):
    install(world, "walrus", ACP_AGENT.replace("CODE", code))
    world.configure('[agents.own]\nprotocol = "acp"\nargv = ["walrus"]')


def run(world, code, host, **options):
    declare(world, code)
    return converse(world, "own", "hello", host, **options)


def heard(world, method):
    lines = (world.user_home / "bin/walrus.heard").read_text().splitlines()
    return [m["params"] for m in map(json.loads, lines) if m.get("method") == method]


def test_one_settings_table_adds_an_agent(world):
    edit = 'toolCallId="1", kind="edit", title="Write", locations=[{"path": "a.txt"}]'
    declare(world, f"def on_prompt(): ask({edit}) == '1' and open('a.txt', 'w'); say('Written')")
    assert (
        "own asks only where its own settings say so" in world.plan("Go", agent="own").permissions
    )
    task = world.run("Write it", agent="own")
    assert (task.status, task.changed_files) == (Status.SUCCEEDED, ("a.txt",))
    assert task.packages[0].session == "S" and task.spend.usd is None


async def test_retries_at_a_rate_limit_are_noted_and_are_no_answer(world, monkeypatch):
    retry = "Model request failed; retrying (attempt 2) · in 1s · rate_limit · 429"
    install(world, "kimi", ACP_AGENT.replace("CODE", f"def on_prompt(): say('\\n\\n{retry}')"))
    host = Recorder()
    assert (await converse(world, "kimi", "hello", host)).failure
    assert (host.notes, host.said, host.session_id) == ([retry], "", None)

    monkeypatch.setattr(acp, "QUIET_SECONDS", 0)
    install(world, "qwen", ACP_AGENT.replace("CODE", "def on_prompt(): hear()"))
    noted = asyncio.get_running_loop().create_future()
    host.note = noted.set_result
    turn = asyncio.create_task(converse(world, "qwen", "hello", host))
    assert "rate limit" in await noted
    turn.cancel()
    await asyncio.wait([turn])


async def test_one_data_file_adds_an_agent(world, monkeypatch):
    (world.root / "walrus.toml").write_text(DATA_FILE)
    monkeypatch.setitem(VENDORS, "walrus", read_vendors(world.root)["walrus"])
    usage = {"inputTokens": 10, "cachedReadTokens": 4, "outputTokens": 2, "totalTokens": 15}
    install(world, "walrus", ACP_AGENT.replace("CODE", f"extra = {{'usage': {usage}}}"))
    host, image = Recorder(), Image("image/png", "AAAA")
    options = {"model": "big", "effort": "low", "session": "S", "images": (image,)}
    end = await converse(world, "walrus", "hello", host, **options)

    assert (end.answer, host.said, host.session_id) == ("fine", "fine", "S")
    assert [(u.tokens, u.nano, u.model) for u in host.booked] == [(Tokens(6, 4, 0, 5), None, "big")]
    assert [p["value"] for p in heard(world, "session/set_config_option")] == ["a/big", "low"]
    assert heard(world, "session/set_mode")[0]["modeId"] == "careful"
    picture = {"type": "image", "mimeType": "image/png", "data": "AAAA"}
    assert heard(world, "session/prompt")[0]["prompt"][1] == picture


@pytest.mark.parametrize(
    ("code", "options", "reason", "words"),
    [
        ("version = 2", {}, Reason.AGENT_FAILED, "version 2"),
        ("session = {}", {}, Reason.AGENT_FAILED, "no conversation"),
        ("", {"model": "huge"}, Reason.MODEL_UNAVAILABLE, "a/big, a/small"),
        ("", {"effort": "high"}, Reason.AGENT_FAILED, "It offers: low"),
        ("", {"session": "T"}, Reason.SESSION_LOST, "another one"),
        ("offers = {}", {"session": "S"}, Reason.SESSION_LOST, "keeps no conversations"),
        ("offers = {}", {"images": (Image("image/png", ""),)}, Reason.AGENT_FAILED, "no images"),
    ],
)
async def test_what_it_cannot_honour_stops_the_turn_before_the_prompt(
    world, code, options, reason, words
):
    host = Recorder()
    end = await run(world, code, host, **options)
    assert end.failure is reason and words in end.message
    assert heard(world, "session/prompt") == [] and host.session_id is None


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def on_prompt(): pass", "without a word or an action"),
        ("stop = 'max_tokens'", "'max_tokens'"),
        ("def on_prompt(): say('half'); sys.exit('out of cheese')", "out of cheese"),
        ("def on_prompt(): ask(['allow_always'], rawInput={'a': 1})", "each of 30 prompts"),
    ],
)
async def test_an_end_is_not_a_success(world, code, words):
    end = await run(world, code, Recorder())
    assert end.failure is Reason.AGENT_FAILED and words in end.message


async def test_a_request_is_merged_with_its_call_and_shows_all_that_it_would_allow(world):
    code = """
def on_prompt():
    global on_prompt
    update("tool_call", toolCallId="1", kind="execute", rawInput={"command": "ls", "cwd": "/etc"})
    update("tool_call", toolCallId="2", kind="execute", rawInput={"command": "ls", "env": "A=1"})
    update("tool_call", toolCallId="3", kind="edit", locations=[{"path": "a"}],
           rawInput={"files": [{"filePath": "a", "movePath": "/b"}]})
    say(str([ask(toolCallId=n, title="", rawInput={}) for n in "123"]))
    on_prompt = lambda: say("understood")
"""
    host = Recorder(allow=[True, False, True])
    end = await run(world, code, host)

    plain, with_variables, move = host.permissions
    assert (plain.kind, plain.detail, plain.cwd) == ("command", "ls", "/etc")
    assert with_variables.kind == "other" and "A=1" in with_variables.detail
    assert move.paths == (str(world.project / "a"), "/b")
    assert host.said.startswith("['1', '2', '1']") and end.answer == "understood"
    assert "not today" in heard(world, "session/prompt")[1]["prompt"][0]["text"]


async def test_words_that_trail_the_end_of_the_turn_belong_to_the_answer(world, monkeypatch):
    (world.root / "walrus.toml").write_text(f"{DATA_FILE}acp.trails = true")
    monkeypatch.setitem(VENDORS, "walrus", read_vendors(world.root)["walrus"])
    code = "def on_prompt(): send(id=request['id'], result={'stopReason': stop}); say('late')"
    install(world, "walrus", ACP_AGENT.replace("CODE", code))
    assert (await converse(world, "walrus", "hello", Recorder())).answer == "late"


async def test_a_read_only_turn_refuses_an_edit_unasked(world):
    host = Recorder()
    code = "def on_prompt(): say(ask(toolCallId='1', kind='delete', rawInput={'all': True}))"
    end = await run(world, code, host, read_only=True)
    assert (end.answer, host.permissions) == ("2", [])


async def test_its_plan_is_passed_on_and_its_cost_counts_from_what_is_booked(world):
    code = """
def on_prompt():
    update("plan", entries=[{"content": "Look", "status": "in_progress"}])
    update("usage_update", used=9, size=99, cost={"amount": 0.5, "currency": "USD"})
    say("fine")
extra = {"usage": {"inputTokens": 7}}
"""
    host = Recorder()
    await run(world, code, host, session="S", spent=200_000_000)
    assert host.steps == [Step("Look", "active")]
    assert host.booked == [Usage(nano=300_000_000)]


async def test_a_cancel_answers_the_open_request(world):
    host = Recorder()
    code = """
def on_prompt():
    send(id="r", method="session/request_permission",
         params={"toolCall": {"rawInput": {"a": 1}}, "options": [{"kind": "allow_once"}]})
    hear(), hear()
"""
    turn = asyncio.create_task(run(world, code, host))
    await host.waiting.wait()
    turn.cancel()
    await asyncio.wait([turn])
    *_, cancel, answer = (world.user_home / "bin/walrus.heard").read_text().splitlines()
    assert "session/cancel" in cancel and '"cancelled"' in answer and host.withdrawn.is_set()


KEYS = "content text toolCallId title kind status rawInput locations entries cost messageId"
UPDATES = "agent_message_chunk agent_thought_chunk tool_call tool_call_update plan usage_update new"


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(value=ANYTHING)
async def test_json_of_any_shape_is_survived(world, value):
    code = f"""
body = dict.fromkeys({KEYS.split()}, json.loads({json.dumps(value)!r}))
def on_prompt():
    global on_prompt
    print("not JSON")
    for kind in {UPDATES.split()}: send(method="session/update", params={{
        "sessionId": "S", "update": {{"sessionUpdate": kind, **body}}}})
    send(id=0, method="fs/read_text_file", params=body); hear()
    ask(**body | {{"rawInput": {{"a": 1, "path": body["text"], "command": body["text"]}}}})
    say("fine")
"""
    host = Recorder(allow=[True])
    end = await run(world, code, host)
    assert end.failure is None and end.answer.endswith("fine")
    assert "\ud800" not in "".join([host.said, *host.notes, *host.calls, *host.outputs])


def headless(world, name, *lines, then=""):
    code = "import json, sys\n"
    code += "json.dump([sys.argv[1:], sys.stdin.read()], open(sys.argv[0] + '.heard', 'w'))\n"
    code += "".join(f"print({json.dumps(line)!r})\n" for line in lines)
    program = install(world, name, code + then)
    world.configure(f'[agents.{name}]\npath = "{program}"')
    return lambda: json.loads(program.with_suffix(".heard").read_text())


def step_reply(text, **more):
    usage = {"input": 3, "output": 2, "cacheRead": 1, "cacheWrite": 0}
    content = [{"type": "text", "text": text}]
    message = {"role": "assistant", "content": content, "model": "m", "usage": usage, **more}
    return {"type": "message_end", "message": message}


async def test_step_by_its_documented_events(world):
    given = headless(
        world,
        "step",
        {"type": "session", "id": "S"},
        step_reply("", errorMessage="500, to be retried"),
        {"type": "tool_execution_start", "toolName": "bash", "args": {"command": "ls"}},
        {"type": "tool_execution_end", "result": {"content": [{"type": "text", "text": "a"}]}},
        step_reply("fine"),
    )
    host = Recorder()
    end = await converse(world, "step", "hello", host, model="m", session="S", read_only=True)

    assert (end.answer, host.calls, host.outputs, host.session_id) == ("fine", ["$ ls"], ["a"], "S")
    assert [(u.tokens, u.nano, u.model) for u in host.booked] == [(Tokens(6, 2, 0, 4), None, "m")]
    argv, prompt = given()
    assert " ".join(argv).endswith("--no-approve --tools read,grep,find,ls --session S --model m")
    assert prompt == "hello"


async def test_zcode_by_its_documented_events(world):
    delta = {"kind": "text_delta", "assistantMessageId": "1"}
    pieces = [{"type": "model.streaming", "payload": delta | {"delta": d}} for d in ("fi", "ne")]
    given = headless(
        world, "zcode", *pieces, {"type": "result", "sessionId": "S", "response": "ok"}
    )
    host = Recorder()
    end = await converse(world, "zcode", "/logout {session}", host)

    assert (end.answer, host.said, host.session_id, host.booked) == ("ok", "fine", "S", [])
    assert "--prompt=The request:\n/logout {session}" in given()[0]
    for option in ("model", "effort"):
        with pytest.raises(Refused, match=f"cannot be given --{option}"):
            await converse(world, "zcode", "hello", host, **{option: "low"})


@pytest.mark.parametrize(
    ("lines", "then", "reason"),
    [
        ([step_reply("", errorMessage="401 bad key")], "", Reason.LOGIN_REQUIRED),
        ([step_reply("So far", errorMessage="429")], "", Reason.USAGE_LIMIT),
        ([], "sys.exit('No session found matching S')", Reason.SESSION_LOST),
        ([{"type": "session", "id": "S2"}], "", Reason.SESSION_LOST),
        ([step_reply("fine")], "sys.exit(3)", Reason.AGENT_FAILED),
        ([], "", Reason.AGENT_FAILED),
    ],
)
async def test_failures_of_a_headless_agent(world, lines, then, reason):
    headless(world, "step", *lines, then=then)
    end = await converse(world, "step", "hello", Recorder(), session="S")
    assert end.failure is reason, end
