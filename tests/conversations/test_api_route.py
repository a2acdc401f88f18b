"""A model API as an agent, against servers on loopback."""

import json
import socket
import threading
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from quarterdeck.model.errors import Refused
from quarterdeck.protocol import commands
from quarterdeck.protocol.message_commands import Send
from tests.support.model_api import ModelApi

KEY = "dummy-key-9f3c1a"


def declare(world, url, dialect="openai"):
    world.env["ASK_KEY"] = KEY
    world.configure(
        f'[agents.ask]\nprotocol = "api"\ndialect = "{dialect}"\nbase_url = "{url}/v1"\n'
        f'key_variable = "ASK_KEY"\nmodel = "m1"\n'
    )


def ask(world, text, **options):
    return world.run(text, agent="ask", read_only=True, native=False, **options)


@pytest.fixture(params=["openai", "anthropic"])
def api(request, world):
    api = ModelApi(socket.create_server(("127.0.0.1", 0)))
    declare(world, api.url, request.param)
    yield api
    api.close()


@pytest.fixture
def canned(world):
    """Gives each of `replies` once, as (status, headers, body)."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            server.keys.append(self.headers["authorization"])
            status, headers, body = server.replies.pop(0)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        do_GET = do_POST

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.replies, server.keys = [], []
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    declare(world, f"http://127.0.0.1:{server.server_port}")
    yield server
    server.shutdown()
    server.server_close()


def stream(words, stop="stop", **more):
    chunk = {"choices": [{"delta": {"content": words}, "finish_reason": stop}], **more}
    return 200, {}, f"data: {json.dumps(chunk, ensure_ascii=False)}\r\n\r\ndata: [DONE]\r\n\r\n"


def test_it_answers_in_any_folder_remembers_and_never_stores_its_key(world, api):
    (folder := world.root / "no repository").mkdir()
    (folder / "note.txt").write_text("Codeword heron.")
    task = ask(world, "Read @note.txt\n@@say First", project=str(folder))
    assert (task.status, task.answer, task.packages[0].workspace) == ("succeeded", "First", None)
    task = world.wait(world.call(Send(task.id, "@@say Second")))
    assert task.answer == "Second" and "heron" in api.heard and "First" in api.heard
    assert "tools" not in api.requests[-1] and task.spend.tokens == api.served
    for command in ("diff", "report", "show", "log"):
        assert world.qd(command, task.id).returncode == 0
    assert world.qd("verify", task.id).returncode == 2
    world.close()
    stored = (path for path in Path(world.home.root).rglob("*") if path.is_file())
    assert not [path for path in stored if KEY.encode() in path.read_bytes()]


def test_a_refused_key_waits_in_the_inbox_and_costs_nothing(world, api):
    task = ask(world, "@@status 401")
    assert (task.status, task.reason, task.spend.usd) == ("needs_user", "login_required", 0)
    assert "ASK_KEY" in world.call(commands.ListApprovals())[0].detail


def test_it_waits_as_told_and_shows_another_model(world, canned):
    usage = {"prompt_tokens": 10, "completion_tokens": 2}
    canned.replies = [
        (429, {"retry-after": "0"}, "slow down"),
        (503, {"retry-after": formatdate(0, usegmt=True)}, "<html>"),
        stream("one\u2028line", usage=usage, model="m2"),
    ]
    task = ask(world, "Hello")
    assert task.answer == "one\u2028line" and canned.keys == [f"Bearer {KEY}"] * 3
    assert world.qd_json("show", task.id)["packages"][0]["model_mismatch"]
    assert "asked for m1, but ask ran m2" in world.qd("show", task.id).stdout


@pytest.mark.parametrize(
    ("replies", "reason", "said"),
    [
        ([(402, {}, "No credit")], "usage_limit", "No credit"),
        ([(401, {}, json.dumps({"error": f"bad {KEY}"}))], "login_required", "bad (the key)"),
        ([(404, {}, "{}"), (200, {}, '{"data": [{"id": "m7"}]}')], "model_unavailable", ": m7"),
        ([(307, {"location": "/elsewhere"}, "")], "agent_failed", "HTTP 307"),
        ([stream("half", stop=None)], "agent_failed", "broke off"),
        ([stream("half", stop="length")], "agent_failed", "cut off (length)"),
        ([(200, {}, "data: {oops\n\n")], "agent_failed", "JSONDecodeError"),
    ],
)
def test_a_failure_names_its_cause(world, canned, replies, reason, said):
    canned.replies = list(replies)
    task = ask(world, "Hello")
    assert task.reason == reason and said in task.message and not canned.replies


def test_what_it_cannot_do_is_refused_before_anything_is_sent(world):
    declare(world, "http://127.0.0.1:9")
    with pytest.raises(Refused, match="give --read-only"):
        world.plan("Edit a file", agent="ask")
    declare(world, "http://me:secret@127.0.0.1:9")
    with pytest.raises(Refused, match="holds no password"):
        world.plan("Hello", agent="ask", read_only=True)
    declare(world, "http://127.0.0.1:9")
    del world.env["ASK_KEY"]
    assert "key in ASK_KEY" in world.qd("plan", "Hi", "--agent", "ask", "--read-only").stderr
