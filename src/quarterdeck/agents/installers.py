"""The package managers, each putting one package into a folder of its own.

The package's name comes from the vendor's data file, and the registry from the user's own settings
for that manager. A project has no say: not by its files, nor by variables that it has exported.
"""

import json
import os
import re
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path

from quarterdeck.agents.vendor import Source
from quarterdeck.agents.versions import VERSION, newest
from quarterdeck.model.agent_status import Method
from quarterdeck.system.environment import Environment, find_program, for_child

# Runs a command in the copy's folder and gives what it printed. It raises if that fails.
Run = Callable[[Sequence[str]], Awaitable[str]]

_PASSED = re.compile(
    r"HOME|USER|LOGNAME|LANG|LC_\w+|TMPDIR|XDG_(CACHE|DATA|STATE)_HOME|\w+_PROXY|SSL_CERT_\w+"
    r"|\w+_CA_(CERTS|BUNDLE)|PIP_CERT|(VOLTA|PNPM)_HOME|(ASDF|MISE)_DATA_DIR",
    re.IGNORECASE,
)
# Keeps npm from a project above. `--prefix` would too, but it loses the machine's own npmrc.
_HERE = "--workspaces=false"


def methods_for(source: Source) -> tuple[Method, ...]:
    by_npm: tuple[Method, ...] = ("npm", "pnpm") if source.pnpm else ("npm",)
    by_npm = by_npm if source.npm else ()
    return ("pip", *by_npm) if source.pypi else by_npm


def usable(method: Method, env: Environment) -> bool:
    return method == "pip" or bool(find_program(method, installer_environment(env)))


def installer_environment(caller: Environment) -> dict[str, str]:
    folders = for_child(caller).get("PATH", os.defpath).split(os.pathsep)
    own = (f for f in folders if os.path.isabs(f) and "node_modules" not in f.split(os.sep))
    return {name: value for name, value in caller.items() if _PASSED.fullmatch(name)} | {
        "PATH": os.pathsep.join(own),
        "NO_COLOR": "1",
        "npm_config_update_notifier": "false",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_NO_INPUT": "1",
    }


class NodeInstaller:
    def __init__(self, method: Method, package: str, folder: str, run: Run) -> None:
        self._method, self.package, self._folder, self._run = method, package, folder, run

    async def prepare(self) -> None:
        """These files end each manager's search for a project above the folder."""
        manifest = {"private": True, "allowScripts": {self.package: True}}
        Path(self._folder, "package.json").write_text(json.dumps(manifest))
        # An agent's own install script often fetches or links its binary.
        Path(self._folder, "pnpm-workspace.yaml").write_text("dangerouslyAllowAllBuilds: true\n")

    async def latest(self) -> str | None:
        where = (_HERE, "--fetch-retries=0") if self._method == "npm" else ()
        said = await self._run([self._method, "view", f"{self.package}@latest", "version", *where])
        return next((line for line in said.splitlines() if VERSION.fullmatch(line)), None)

    async def install(self, version: str) -> None:
        command = ["pnpm", "add", "--reporter=append-only"]
        if self._method == "npm":
            command = ["npm", "install", _HERE, "--no-audit", "--no-fund", "--loglevel=http"]
        await self._run([*command, "--save-exact", f"{self.package}@{version}"])


class PipInstaller:
    def __init__(self, package: str, folder: str, run: Run) -> None:
        self.package, self._folder, self._run = package, folder, run
        self._pip = (os.path.join(folder, "bin", "python"), "-I", "-m", "pip")

    async def prepare(self) -> None:
        await self._run([sys.executable, "-I", "-m", "venv", self._folder])

    async def latest(self) -> str | None:
        said = await self._run([*self._pip, "index", "versions", "--pre", self.package])
        listed = re.search(r"^Available versions: (.*)", said, re.MULTILINE)
        return (
            newest([v for v in listed[1].split(", ") if VERSION.fullmatch(v)]) if listed else None
        )

    async def install(self, version: str) -> None:
        options = ("--only-binary=:all:", "--progress-bar=off")
        await self._run([*self._pip, "install", *options, f"{self.package}=={version}"])


def installer(
    method: Method, source: Source, folder: str, run: Run
) -> NodeInstaller | PipInstaller:
    if method == "pip":
        return PipInstaller(source.pypi or "", folder, run)
    return NodeInstaller(method, source.npm or "", folder, run)
