"""An agent that speaks Claude Code's stream-json and spends what its prompt tells it to.

`use MODEL IN OUT` is one request, `cost USD` its own final figure, `$ ...` a command, and `hang`
waits to be interrupted. Every turn leaves a new file.
"""

import json
import subprocess
import sys
import uuid
from pathlib import Path


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def until(wanted):
    return next(message for message in map(json.loads, sys.stdin) if wanted(message))


def main():
    account = {"subscriptionType": "max"} if "--plan" in sys.argv else {"apiKeySource": "env"}
    emit("control_response", response={"response": {"account": account}})
    prompt = until(lambda message: message["type"] == "user")["message"]["content"]
    emit("system", subtype="init", session_id="session")
    Path(uuid.uuid4().hex).write_text("work\n")
    final = {}
    for line in prompt.splitlines():
        match line.split():
            case ["use", model, given, output]:
                usage = {"input_tokens": int(given), "output_tokens": int(output)}
                reply = {"id": uuid.uuid4().hex, "model": model, "usage": usage}
                emit("assistant", message=reply)
            case ["cost", usd]:
                final = {"own-model": {"inputTokens": 10, "outputTokens": 1, "costUSD": float(usd)}}
            case ["$", *_]:
                subprocess.run(line[2:], shell=True, stdin=subprocess.DEVNULL, stdout=sys.stderr)
            case ["hang"]:
                delta = {"type": "text_delta", "text": "hanging\n"}
                emit("stream_event", event={"type": "content_block_delta", "delta": delta})
                until(lambda message: message.get("request", {}).get("subtype") == "interrupt")
                return
    if "--resume" in " ".join(sys.argv) and not final:
        final = {"own-model": {"inputTokens": 10, "outputTokens": 1, "costUSD": 0.25}}
    emit("result", result="Done", is_error=False, model_usage_since_last_result=final)
    emit("system", subtype="session_state_changed", state="idle")
    sys.stdin.read()


if __name__ == "__main__":
    main()
