"""The real agent CLIs in a world, where all that they can reach is the scripted model API."""

import os
import shlex
import socket
import subprocess
import sys
from contextlib import contextmanager

from tests.support.model_api import ModelApi
from tests.support.needs import missing, need
from tests.support.world import QD

# Runs in the new namespace: hands out a socket that listens there, and stays until stdin closes.
_HOLDER = """
import socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
link, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(link, [b"!"], [listener.fileno()])
listener.close()
link.recv(1)
"""

_CODEX_SETTINGS = """\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
"""


class RealAgent:
    def __init__(self, name, world, api, holder):
        self.name, self.world, self.api = name, world, api
        as_user = ["--user", "--preserve-credentials"] if os.getuid() else []
        self.enter = [need("nsenter"), f"--target={holder}", "--net", *as_user]
        self.state = world.user_home / f".{name}"
        self.state.mkdir()
        self._install(os.readlink(f"/proc/{holder}/ns/net"))
        if name == "codex":
            (self.state / "config.toml").write_text(_CODEX_SETTINGS.format(url=api.url))
            world.env["SCRIPTED_API_KEY"] = "dummy-key"
        else:
            world.env["ANTHROPIC_BASE_URL"] = api.url
            world.env["ANTHROPIC_API_KEY"] = "dummy-key"
            world.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def start_daemon(self):
        """Its agents share its namespace, and its Unix socket is reached from outside."""
        command = [*self.enter, QD, "daemon", "start"]
        subprocess.run(command, env=self.world.env, check=True, capture_output=True)

    def _install(self, namespace):
        """A daemon that some client started outside the namespace gets no further than this."""
        program = self.world.root / "bin" / self.name
        program.parent.mkdir(exist_ok=True)
        program.write_text(
            f"#!/bin/sh\n[ \"$(readlink /proc/self/ns/net)\" = '{namespace}' ] ||\n"
            "  { echo 'outside the network namespace' >&2; exit 1; }\n"
            f'exec {shlex.quote(need(self.name))} "$@"\n'
        )
        program.chmod(0o755)
        self.world.env["PATH"] = f"{program.parent}{os.pathsep}{self.world.env['PATH']}"


@contextmanager
def real_agent(name, world):
    need(name)
    as_user = ["--map-current-user", "--keep-caps"] if os.getuid() else []
    command = [need("unshare"), "--net", *as_user, sys.executable, "-IS", "-c", _HOLDER, need("ip")]
    ours, theirs = socket.socketpair()
    with subprocess.Popen(command, stdin=theirs) as holder, ours:
        theirs.close()
        _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
        if not descriptors:
            missing("a network namespace cannot be made here")
        api = ModelApi(socket.socket(fileno=descriptors[0]))
        try:
            yield RealAgent(name, world, api, holder.pid)
        finally:
            api.close()
