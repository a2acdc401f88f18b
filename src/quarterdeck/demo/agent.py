"""The demo's agent. It calls no model: it plays a script in Claude Code's stream-json."""

import argparse
import json
import os
import queue
import re
import shlex
import subprocess
import sys
import threading
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from quarterdeck.demo.story import Script, Step, story
from quarterdeck.model.text import one_line

Message = dict[str, Any]

WORD_SECONDS, TOOL_SECONDS = 0.13, 1.0
MODEL = "scripted"
MADE_UP_INPUT, MADE_UP_OUTPUT, MADE_UP_USD = 4200, 310, 0.029  # for each step


class Stopped(Exception):
    """The turn ends early, with these words."""


class Player:
    def __init__(self, pace: float) -> None:
        self._pace = pace
        self._inbox: queue.Queue[Message | None] = queue.Queue()
        self._steps = 0
        threading.Thread(target=self._listen, daemon=True).start()

    def prompt(self) -> str:
        return str(self._next("user")["message"]["content"])

    def play(self, session: str, steps: Sequence[Step]) -> None:
        _emit("system", subtype="init", session_id=session, model=MODEL)
        answer = steps[-1].say
        try:
            for step in steps:
                self._say(step.say)
                self._act(step)
        except Stopped as stopped:
            answer = str(stopped)
        used = {
            "inputTokens": self._steps * MADE_UP_INPUT,
            "outputTokens": self._steps * MADE_UP_OUTPUT,
            "costUSD": self._steps * MADE_UP_USD,
        }
        _emit("result", result=answer, is_error=False, model_usage_since_last_result={MODEL: used})
        _emit("system", subtype="session_state_changed", state="idle")

    def _say(self, text: str) -> None:
        self._steps += 1
        usage = {"input_tokens": MADE_UP_INPUT, "output_tokens": MADE_UP_OUTPUT}
        reply = {"id": uuid.uuid4().hex, "model": MODEL, "usage": usage}
        _emit("stream_event", event={"type": "message_start", "message": reply})
        for word in re.findall(r"\S+\s*", text):
            delta = {"type": "text_delta", "text": word}
            _emit("stream_event", event={"type": "content_block_delta", "delta": delta})
            self._pause(WORD_SECONDS)

    def _act(self, step: Step) -> None:
        if step.read:
            self._use("Read", file_path=os.path.abspath(step.read))
        elif step.write:
            self._use("Write", file_path=os.path.abspath(step.write), content=step.text)
            Path(step.write).parent.mkdir(parents=True, exist_ok=True)
            Path(step.write).write_text(step.text, encoding="utf-8")
        elif step.run:
            argv = [os.path.basename(sys.executable), *step.run]
            self._use("Bash", command=shlex.join(argv))
            done = subprocess.run(argv, input="", capture_output=True, text=True)
            result = {"type": "tool_result", "content": done.stdout + done.stderr}
            _emit("user", message={"content": [result]})

    def _use(self, tool: str, **arguments: str) -> None:
        call = {"type": "tool_use", "name": tool, "input": arguments}
        _emit("assistant", message={"content": [call]})
        request = {"subtype": "can_use_tool", "tool_name": tool, "input": arguments}
        _emit("control_request", request_id=uuid.uuid4().hex, request=request)
        if self._next("control_response")["response"]["response"]["behavior"] != "allow":
            self._say(words := "That was denied, so I'll stop here and keep what I have.")
            raise Stopped(words)
        self._pause(TOOL_SECONDS)

    def _pause(self, seconds: float) -> None:
        try:
            self._next("nothing", seconds * self._pace)
        except queue.Empty:
            return

    def _next(self, kind: str, timeout: float | None = None) -> Message:
        while message := self._inbox.get(timeout=timeout):
            if message["type"] == kind:
                return message
            if message.get("request", {}).get("subtype") == "interrupt":
                raise Stopped("Interrupted.")
        sys.exit()

    def _listen(self) -> None:
        # Not sys.stdin, whose lock this thread would be holding when Python exits.
        with open(os.dup(0), "rb") as lines:
            for line in lines:
                self._inbox.put(json.loads(line))
        self._inbox.put(None)


def _emit(kind: str, **fields: object) -> None:
    print(json.dumps({"type": kind, **fields}), flush=True)


def _steps_for(script: Script | None, prompt: str, resumed: bool) -> Sequence[Step]:
    """The workspace tells how far an earlier turn got."""
    if script and not _written(script.rework or script.steps):
        begun = all(os.path.exists(step.write) for step in script.steps if step.write)
        return script.rework if resumed and script.rework and begun else script.steps
    name = "-".join(re.findall(r"[a-z0-9]+", one_line(prompt, 40).lower())) or "request"
    note = f"notes/{name}-{uuid.uuid4().hex[:4]}.md"
    return (
        Step("I am a scripted stand-in with no model behind me.", read="README.md"),
        Step("I can't do this for real, so I'll write it down.", write=note, text=f"{prompt}\n"),
        Step(f"The request is in {note}. It is checked and landed like any other change."),
    )


def _written(steps: Sequence[Step]) -> bool:
    files = {Path(step.write): step.text for step in steps if step.write}
    return all(f.is_file() and f.read_bytes() == text.encode() for f, text in files.items())


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--pace", type=float, required=True)
    parser.add_argument("--resume")
    options, _ = parser.parse_known_args()
    player = Player(options.pace)
    prompt = player.prompt()
    if session := options.resume:
        script = next((s for s in story().scripts if session.startswith(f"{s.id}.")), None)
    else:
        script = next((s for s in story().scripts if s.brief in prompt), None)
        session = f"{script.id if script else ''}.{uuid.uuid4().hex}"
    player.play(session, _steps_for(script, prompt, resumed=bool(options.resume)))


if __name__ == "__main__":
    main()
