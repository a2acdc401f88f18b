"""What a confined process may touch. One policy feeds bubblewrap and Seatbelt."""

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

TEMP = "/tmp"  # where bubblewrap shows the private temp folder
KIND: Literal["bubblewrap", "seatbelt"] = "seatbelt" if sys.platform == "darwin" else "bubblewrap"

Access = Literal["read", "write", "none"]

_CACHES = {
    "XDG_CACHE_HOME": "",
    "PIP_CACHE_DIR": "/pip",
    "UV_CACHE_DIR": "/uv",
    "npm_config_cache": "/npm",
    "PNPM_HOME": "/pnpm-home",  # its store is beneath
    "YARN_CACHE_FOLDER": "/yarn",
    "YARN_GLOBAL_FOLDER": "/yarn-global",
    "GOMODCACHE": "/go-modules",
    "GOCACHE": "/go-build",
}


@dataclass(frozen=True)
class Overlay:
    """`source` appears at `target`. Seatbelt cannot do that, and leaves the target as it is."""

    source: str
    target: str
    writable: bool


@dataclass(frozen=True)
class Policy:
    """The rest of the machine is readable. Where paths nest, the deepest one decides."""

    temp: str  # a private folder
    cache: str | None = None  # ours, for downloaded packages
    writable: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    censored: Mapping[str, str] = field(default_factory=dict)  # a file, and the text shown for it
    overlays: tuple[Overlay, ...] = ()

    def rules(self) -> dict[str, Access]:
        """By real path, for what exists. A parent comes before what it holds."""
        rules: dict[str, Access] = dict.fromkeys(existing(self.read_only), "read")
        rules |= dict.fromkeys(existing(self.writable), "write")
        rules |= dict.fromkeys(existing(self.hidden), "none")
        return dict(sorted(rules.items()))


def access_to(path: str, rules: dict[str, Access]) -> Access:
    return next((rules[each] for each in reversed(rules) if is_within(path, each)), "read")


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def existing(paths: Iterable[str]) -> list[str]:
    return [os.path.realpath(path) for path in dict.fromkeys(paths) if os.access(path, os.F_OK)]


def cache_variables(temp: str, cache: str) -> dict[str, str]:
    """The usual places are read-only inside. A hard link cannot cross mounts."""
    folders = {name: cache + folder for name, folder in _CACHES.items()}
    return {"TMPDIR": temp, "UV_LINK_MODE": "copy", **folders}


def _inert(name: str) -> str:
    if name == "mcp-config.json":  # without this key Copilot starts no MCP server at all
        return '{"mcpServers": {}}\n'
    return "{}\n" if name.endswith(".json") else ""


def blanked(policy: Policy, paths: Sequence[str], scratch: str) -> Policy:
    """Those that exist appear empty, and read-only since a write would be lost."""
    overlays = []
    for path in existing(paths):
        blank = tempfile.mkdtemp(dir=scratch)
        if not os.path.isdir(path):
            with open(blank := os.path.join(blank, "file"), "x") as file:
                file.write("{}\n" if ".json" in os.path.basename(path) else "")
        overlays.append(Overlay(blank, path, writable=False))
    # Where there are no overlays, they are at least hidden.
    return replace(policy, hidden=(*policy.hidden, *paths), overlays=(*policy.overlays, *overlays))


def make_mountable(folders: Sequence[str], protected: Sequence[str]) -> None:
    """Only what exists can be made read-only, so give each protected path an inert stand-in.

    Otherwise an agent could create a settings file that its vendor later obeys unconfined.
    """
    for folder in folders:
        if not os.path.exists(folder):
            os.makedirs(folder, mode=0o700)
    for path in protected:
        with suppress(FileExistsError):
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            if "." in os.path.basename(path):
                with open(path, "x") as file:
                    file.write(_inert(os.path.basename(path)))
            else:
                os.mkdir(path, 0o700)
