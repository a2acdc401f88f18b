"""An agent that speaks Claude Code's stream-json, misbehaves at random, and keeps its own record.

Each run has a number, which it writes into its work and reports as its input tokens. So the record
in the witness folder can be held against the ledger and against what landed.
"""

import fcntl
import json
import os
import random
import subprocess
import sys
import time

WITNESS, FOLDER = sys.argv[1], os.getcwd()
PACKAGE = os.path.basename(FOLDER)
RUN = random.randrange(1, 10**9)


def testify(event):
    with open(f"{WITNESS}/runs", "a") as runs:
        runs.write(f"{event} {PACKAGE} {RUN}\n")


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def until(kind):
    for message in map(json.loads, sys.stdin):
        if message["type"] == kind:
            return message
        if message.get("request", {}).get("subtype") == "interrupt":
            sys.exit()
    raise BrokenPipeError


def work(dice, first):
    emit("system", subtype="init", session_id=PACKAGE)
    usage = {"input_tokens": RUN, "output_tokens": 1}
    emit("assistant", message={"id": "reply", "model": "stand-in", "usage": usage})
    if dice.random() < 0.3:  # a server that it forgets to stop
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.Popen(["sleep", "600"], start_new_session=True, **quiet)
    if dice.random() < 0.3:
        request = {"subtype": "can_use_tool", "tool_name": "Bash", "input": {"command": "make"}}
        emit("control_request", request_id="ask", request=request)
        until("control_response")
        testify("answered")  # so the daemon has stored the usage that came before
    for _ in range(dice.randrange(10)):
        delta = {"type": "text_delta", "text": "Thinking it over.\n" * 20}
        emit("stream_event", event={"type": "content_block_delta", "delta": delta})
        time.sleep(0.02)
    os.makedirs(f"{FOLDER}/work", exist_ok=True)  # as a real agent's tool does, deleted or not
    with open(f"{FOLDER}/work/{PACKAGE}", "a") as file:
        file.write(f"{RUN}\n")
    testify("wrote")
    if first and dice.random() < 0.3:
        open(f"{FOLDER}/broken", "w").close()
    elif os.path.exists(f"{FOLDER}/broken"):
        os.unlink(f"{FOLDER}/broken")
    final = {"stand-in": {"inputTokens": RUN, "outputTokens": 1, "costUSD": RUN / 10**9}}
    emit("result", result="Done", is_error=False, model_usage_since_last_result=final)
    emit("system", subtype="session_state_changed", state="idle")
    sys.stdin.read()


def main():
    emit("control_response", response={"response": {"account": {"apiKeySource": "env"}}})
    until("user")
    with open(f"{WITNESS}/{PACKAGE}", "a") as turns:
        testify("started")
        try:
            fcntl.flock(turns, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            testify("overlapped")
        earlier = turns.tell()
        print(file=turns, flush=True)
        try:
            work(random.Random(f"{sys.argv[2]} {PACKAGE} {earlier}"), not earlier)
        except BrokenPipeError:  # the daemon has died, and it is for the next to stop this
            time.sleep(600)


if __name__ == "__main__":
    main()
