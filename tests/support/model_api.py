"""A scripted model API, for driving the real agent CLIs with no account.

The script is read from the newest prompt that holds a directive, and the place in it is the
number of tool results since. Each directive is one reply of the model:

    @@write PATH CONTENT   write a file; `\\n` in CONTENT is a newline
    @@run COMMAND          run a shell command
    @@ask QUESTION         ask the user, offering Yes and No; ` | ` separates several questions
    @@tool NAME JSON       call any tool; a namespaced Codex tool is NAMESPACE.NAME
    @@say TEXT             answer, which ends the turn
    @@status CODE [N]      fail with that HTTP status and `Retry-After: N`, on every retry too
    @@limit                fail with a subscription's usage limit

`@@hold` stalls the next reply, once its stream has opened, until `released` is set. When the
script runs out, the reply is `done` and the last tool result.
"""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from quarterdeck.model.money import Tokens
from tests.support.model_dialects import ChatCompletions, GenerateContent, Messages, Responses, Step

_VERBS = "write|run|ask|tool|say|status|limit|hold"
_DIRECTIVE = re.compile(rf"@@({_VERBS})\b[ \t]*(.*?)[ \t]*(?=@@(?:{_VERBS})\b|$)", re.MULTILINE)
_DIALECTS = {
    "/v1/messages": Messages,
    "/v1/responses": Responses,
    "/v1/chat/completions": ChatCompletions,
}
_GEMINI_PATH = re.compile(r"/v1beta/models/(.+):streamGenerateContent")


def next_step(history):
    """The reply to a conversation, given as ("prompt" or "result", text) pairs."""
    script, results = [], []
    for kind, text in history:
        if kind == "result":
            results.append(text)
        elif found := _DIRECTIVE.findall(text):
            script, results = found, []
    steps, held = [], False
    for verb, argument in script:
        if verb != "hold":
            steps.append(Step(verb, argument, held))
        held = verb == "hold"
    if len(results) < len(steps):
        return steps[len(results)]
    return Step("say", f"done: {results[-1][:500]}" if results else "done", held)


def _framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


class ModelApi(ThreadingHTTPServer):
    """Serves on a listening socket, which may belong to another network namespace."""

    def __init__(self, listener, is_aside=None):
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.is_aside = is_aside  # such a request gets a fixed answer, and is not recorded
        self.requests = []  # the body of each request for a reply
        self.headers = []  # of each, with names in lower case
        self.replies = []  # the tokens of each reply that was not held
        self.holding = threading.Event()
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def served(self):
        return sum(self.replies, Tokens())

    @property
    def heard(self):
        """All that the model was given for its latest reply."""
        return json.dumps(self.requests[-1])

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # an interrupted CLI simply hangs up
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        gemini = _GEMINI_PATH.fullmatch(path)
        dialect = GenerateContent if gemini else _DIALECTS.get(path)
        if not dialect:
            self._send_json(404, Messages.error(404))
            return
        body = json.loads(raw) | ({"model": gemini[1]} if gemini else {})
        if self.server.is_aside and self.server.is_aside(body):
            self._stream(dialect, body, Step("say", "ok"), counted=False)
            return
        self.server.requests.append(body)
        self.server.headers.append({name.lower(): value for name, value in self.headers.items()})
        step = next_step(dialect.history(body))
        if step.verb == "status":
            status, *wait = step.argument.split()
            headers = {"retry-after": wait[0]} if wait else {}
            self._send_json(int(status), dialect.error(int(status)), headers)
        elif step.verb == "limit":
            self._send_json(429, *dialect.limit(int(time.time()) + 3600))
        else:
            self._stream(dialect, body, step)

    def _stream(self, dialect, body, step, counted=True):
        held = step.held and not self.server.released.is_set()
        if counted and not held:
            self.server.replies.append(dialect.tokens)
        self._send_head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in dialect.events(body, step):
            chunk = _framed(event)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
            if held:
                self.server.holding.set()
                self.server.released.wait()
        self.wfile.write(b"0\r\n\r\n")

    def _send_json(self, status, body, headers=None):
        data = json.dumps(body).encode()
        framing = {"content-type": "application/json", "content-length": str(len(data))}
        self._send_head(status, framing | (headers or {}))
        self.wfile.write(data)

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
