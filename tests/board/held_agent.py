"""Speaks Claude Code's protocol. It hands the test its prompt and MCP server, and then waits."""

import json
import os
import socket
import sys

options = dict(word.split("=", 1) for word in sys.argv if word.startswith("--") and "=" in word)
message = next(m for m in map(json.loads, sys.stdin) if m["type"] == "user")
os.chdir(sys.argv[1])
link = socket.socket(socket.AF_UNIX)
link.connect("held.sock")
[server] = json.loads(options["--mcp-config"])["mcpServers"].values()
link.sendall(
    json.dumps({"prompt": message["message"]["content"], "server": server}).encode() + b"\n"
)
answer = link.makefile().read() or sys.exit(1)
for event in (
    {"type": "system", "subtype": "init", "session_id": options.get("--resume", "one")},
    {"type": "result", "subtype": "success", "result": answer},
    {"type": "system", "subtype": "session_state_changed", "state": "idle"},
):
    print(json.dumps(event), flush=True)
