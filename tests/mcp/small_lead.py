"""Delegates one task through `qd mcp`, and writes the result to a file."""

import json
import subprocess
import sys
from pathlib import Path

project, out = sys.argv[1:]
hello = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "lead", "version": "1"},
}
call = {"name": "run_task", "arguments": {"projectPath": project, "task": "$ touch a"}}
command = [sys.executable, "-m", "quarterdeck", "mcp"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": call},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        if "id" in message:
            reply = json.loads(server.stdout.readline())
    assert server.communicate()[0] == ""
Path(out).write_text(json.dumps(reply["result"]["structuredContent"]))
