"""A package registry on loopback that answers as npm's and PyPI's do, with stand-in agents."""

import hashlib
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

# It speaks as much of Claude Code's protocol as one turn needs, and runs its prompt's `$ ` lines.
AGENT = """\
#!/usr/bin/env python3
import json, subprocess, sys
def say(**message): print(json.dumps(message), flush=True)
if "--version" in sys.argv: sys.exit(print("{version} (Stand-in)"))
if "status" in sys.argv: sys.exit(say(loggedIn=False) or 1)
if "login" in sys.argv: sys.exit(print("Open this address to log in"))
for message in map(json.loads, sys.stdin):
    if message["type"] == "user":
        content = message["message"]["content"]
        text = content if isinstance(content, str) else content[0]["text"]
        say(type="system", subtype="init", session_id="s1", model="m")
        lines = [line[2:] for line in text.splitlines() if line.startswith("$ ")]
        subprocess.run(["sh", "-c", "\\n".join(lines), __file__], stdout=sys.stderr)
        say(type="result", subtype="success", is_error=False, result="ready")
        say(type="system", subtype="session_state_changed", state="idle")
"""
BROKEN = "#!/bin/sh\necho 'Error: a library is missing' >&2; exit 1\n"


class Registry:
    def __init__(self):
        self.files, self.asked = {}, []
        self.holding, self.released = threading.Event(), threading.Event()
        self.released.set()
        self._versions = {}
        registry = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                registry.asked.append(path := unquote(self.path))
                if path.endswith(".tgz") and not registry.released.is_set():
                    registry.holding.set()
                    registry.released.wait()
                    return
                kind, body = registry.files.get(path, ("application/json", b"{}"))
                self.send_response(200 if path in registry.files else 404)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(body)))
                self.send_header("Cache-Control", "no-store")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def publish(
        self, version, script=AGENT, name="@anthropic-ai/claude-code", program="claude", **more
    ):
        """It becomes the latest, even if it is older than another."""
        manifest = {"name": name, "version": version, "bin": {program: "agent"}, **more}
        members = {"package.json": json.dumps(manifest), "agent": _stamped(script, version)}
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
            for member, text in members.items():
                info = tarfile.TarInfo(f"package/{member}")
                info.size, info.mode = len(text), 0o755
                archive.addfile(info, io.BytesIO(text.encode()))
        path, body = f"/{name}/-/{version}.tgz", packed.getvalue()
        self.files[path] = "application/octet-stream", body
        dist = {"tarball": self.url + path, "shasum": hashlib.sha1(body).hexdigest()}
        versions = self._versions.setdefault(name, {})
        versions[version] = manifest | {"dist": dist}
        index = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.files[f"/{name}"] = "application/json", json.dumps(index).encode()

    def publish_wheel(self, version, name="deepseek-harness-runtime-bin", program="dsh"):
        stem = f"{name.replace('-', '_')}-{version}"
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        members = {
            f"{stem}.dist-info/METADATA": about,
            f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
            f"{stem}.dist-info/entry_points.txt": f"[console_scripts]\n{program} = agent:main\n",
            f"{stem}.dist-info/RECORD": "",
            "agent.py": f"def main(): print('{version}')\n",
        }
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for member, text in members.items():
                archive.writestr(member, text)
        wheel = f"{stem}-py3-none-any.whl"
        self.files[f"/{wheel}"] = "application/octet-stream", packed.getvalue()
        self.files[f"/simple/{name}/"] = "text/html", f'<a href="/{wheel}">{wheel}</a>'.encode()

    def close(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()


def _stamped(script, version):
    return script.replace("{version}", version)
