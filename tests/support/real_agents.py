"""The real agent CLIs in a world, where all that they can reach is the scripted model API."""

import json
import os
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from quarterdeck.agents.vendor import VENDORS
from tests.support.model_api import ModelApi
from tests.support.needs import missing, need
from tests.support.world import QD

# Runs in the new namespace: hands out a socket that listens there for each byte on stdin.
_HOLDER = """
import socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
link = socket.socket(fileno=0)
while link.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(link, [b"!"], [listener.fileno()])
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

_GROK_SETTINGS = """\
[models]
default = "m1"

[model.m1]
model = "m1"
base_url = "{url}/v1"
env_key = "XAI_API_KEY"

[model.m2]
model = "m2"
base_url = "{url}/v1"
env_key = "XAI_API_KEY"
"""
_SETTINGS = {
    "codex": ("config.toml", _CODEX_SETTINGS),
    "grok": ("config.toml", _GROK_SETTINGS),
    "opencode": ("../../../.config/opencode/opencode.json", None),
    "mimo": ("../../../.config/mimocode/mimocode.json", None),
}
_KEY = "dummy-key"
_VARIABLES = {
    "claude": {
        "ANTHROPIC_BASE_URL": "{url}",
        "ANTHROPIC_API_KEY": _KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    "codex": {"SCRIPTED_API_KEY": _KEY},
    "gemini": {
        "GOOGLE_GEMINI_BASE_URL": "{url}",
        "GEMINI_API_KEY": _KEY,
        "GEMINI_MODEL": "gemini-2.5-pro",  # or it asks a model which model to use
    },
    "opencode": {"OPENCODE_DISABLE_MODELS_FETCH": "1"},
    "mimo": {"MIMOCODE_DISABLE_MODELS_FETCH": "1"},
    "dsh": {"DEEPSEEK_BASE_URL": "{url}", "DEEPSEEK_API_KEY": _KEY},
    "grok": {"XAI_API_KEY": _KEY},
    "qwen": {"OPENAI_BASE_URL": "{url}/v1", "OPENAI_API_KEY": _KEY, "OPENAI_MODEL": "m1"},
    "kimi": {
        "KIMI_MODEL_BASE_URL": "{url}/v1",
        "KIMI_MODEL_API_KEY": _KEY,
        "KIMI_MODEL_NAME": "m1",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
    },
    "copilot": {
        "COPILOT_PROVIDER_BASE_URL": "{url}/v1",
        "COPILOT_PROVIDER_API_KEY": _KEY,
        "COPILOT_MODEL": "m1",
        "COPILOT_OFFLINE": "true",
    },
}
# The calls that a CLI makes for itself, such as for a title.
_ASIDES = {
    "opencode": lambda body: not body.get("tools"),
    "mimo": lambda body: len(body.get("tools", ())) < 2,
    "qwen": lambda body: len(body.get("tools", ())) < 10 or "[SUGGESTION MODE" in str(body),
    "grok": lambda body: len(body.get("tools", ())) < 2 or "short dashboard line" in str(body),
}
# `make test-agents` installs the others and asks for them too.
CONTRACTED = list(_VARIABLES)[: None if os.environ.get("QD_TEST_ALL_AGENTS") else 4]


def _opencode_settings(url):
    """A token costs a millionth of a dollar, whatever its kind."""
    cost = dict.fromkeys(["input", "output", "cache_read"], 1)
    model = {"cost": cost, "limit": {"context": 200_000, "output": 8000}}
    model["modalities"] = {"input": ["text", "image"], "output": ["text"]}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": _KEY},
        "models": {"m1": model, "m2": model},
    }
    return json.dumps({"model": "scripted/m1", "provider": {"scripted": provider}})


class RealAgent:
    def __init__(self, name, world, api, holder):
        self.name, self.world, self.api = name, world, api
        as_user = ["--user", "--preserve-credentials"] if os.getuid() else []
        self.enter = [need("nsenter"), f"--target={holder}", "--net", *as_user]
        self.state = Path(VENDORS[name].state_folder(world.env))
        self.state.mkdir(parents=True)
        self._install(os.readlink(f"/proc/{holder}/ns/net"))
        world.env |= {key: value.format(url=api.url) for key, value in _VARIABLES[name].items()}
        if name in _SETTINGS:
            relative, form = _SETTINGS[name]
            file = (self.state / relative).resolve()
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(form.format(url=api.url) if form else _opencode_settings(api.url))

    def without_retries(self):
        self.world.env |= {"CLAUDE_CODE_MAX_RETRIES": "0", "KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "1"}
        if self.name == "qwen":
            settings = {"model": {"generationConfig": {"maxRetries": 0}}}
            (self.state / "settings.json").write_text(json.dumps(settings))
        if self.name == "codex":
            with (self.state / "config.toml").open("a") as settings:
                settings.write("request_max_retries = 0\nstream_max_retries = 0\n")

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
    with real_agents([name], world) as [agent]:
        yield agent


@contextmanager
def real_agents(names, world):
    """They share a namespace, and each has an API of its own."""
    for name in names:
        need(name)
    as_user = ["--map-current-user", "--keep-caps"] if os.getuid() else []
    command = [need("unshare"), "--net", *as_user, sys.executable, "-IS", "-c", _HOLDER, need("ip")]
    ours, theirs = socket.socketpair()
    with subprocess.Popen(command, stdin=theirs) as holder, ours, ExitStack() as apis:
        theirs.close()
        agents = []
        for name in names:
            descriptors = []
            with suppress(ConnectionError):
                ours.send(b"?")
                _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
            if not descriptors:
                missing("a network namespace cannot be made here")
            api = ModelApi(socket.socket(fileno=descriptors[0]), _ASIDES.get(name))
            apis.callback(api.close)
            agents.append(RealAgent(name, world, api, holder.pid))
        yield agents
