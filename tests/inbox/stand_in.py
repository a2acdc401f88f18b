"""An agent in Claude Code's protocol that asks for each `? TOOL JSON` line of its prompt.

It carries out none of them, and answers with what it was told.
"""

import json
import sys


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def until(kind):
    return next(m for m in map(json.loads, sys.stdin) if m["type"] == kind)


def main():
    prompt = until("user")["message"]["content"]
    emit("system", subtype="init", session_id="s")
    emit("assistant", message={"id": "1", "content": []})
    told = []
    for number, line in enumerate(prompt.split("\n")):
        if line.startswith("? "):
            _, tool, given = line.split(" ", 2)
            request = {"subtype": "can_use_tool", "tool_name": tool, "input": json.loads(given)}
            emit("control_request", request_id=str(number), request=request)
            verdict = until("control_response")["response"]["response"]
            told.append(verdict.get("message", verdict["behavior"]))
    emit("result", result=json.dumps(told), is_error=False)
    emit("system", subtype="session_state_changed", state="idle")


if __name__ == "__main__":
    main()
