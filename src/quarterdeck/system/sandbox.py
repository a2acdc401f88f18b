"""What a confined process may touch, and the bubblewrap arguments that enforce it."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from quarterdeck.system.environment import Environment, expand_home
from quarterdeck.system.paths import runtime_folder

TEMP = "/tmp"

_SECRET_STORES = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.azure", "~/.kube", "~/.docker", "~/.config/gcloud"),
    *("~/.config/gh", "~/.git-credentials", "~/.netrc", "~/.pypirc", "~/.password-store"),
    *("~/.cargo/credentials.toml", "~/.local/share/keyrings"),
)
_SOCKETS_THAT_LEAD_OUT = ("/run/user", "/run/docker.sock", "/run/podman", "/run/dbus")

_CACHE = f"{TEMP}/.cache"
# The usual places are read-only inside.
CACHE_VARIABLES = {
    "TMPDIR": TEMP,
    "XDG_CACHE_HOME": _CACHE,
    "PIP_CACHE_DIR": f"{_CACHE}/pip",
    "UV_CACHE_DIR": f"{_CACHE}/uv",
    "UV_LINK_MODE": "copy",  # a hard link cannot cross mounts
    "npm_config_cache": f"{_CACHE}/npm",
    "PNPM_HOME": f"{_CACHE}/pnpm-home",  # its store is beneath
    "YARN_CACHE_FOLDER": f"{_CACHE}/yarn",
    "YARN_GLOBAL_FOLDER": f"{_CACHE}/yarn-global",
    "GOMODCACHE": f"{_CACHE}/go-modules",
    "GOCACHE": f"{_CACHE}/go-build",
}
# Cargo keeps its downloads beside its programs and settings, and has no variable for them alone.
_CARGO_CACHES = ("registry", "git")


@dataclass(frozen=True)
class Overlay:
    """`source` appears at `target`."""

    source: str
    target: str
    writable: bool


@dataclass(frozen=True)
class Policy:
    """The rest of the machine is readable. Where paths nest, the deepest one decides."""

    temp: str  # the private folder that appears as /tmp
    cache: str | None = None  # ours, for downloaded packages
    writable: tuple[str, ...] = ()
    read_only: tuple[str, ...] = ()
    hidden: tuple[str, ...] = ()
    overlays: tuple[Overlay, ...] = ()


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
                    file.write("{}\n" if path.endswith(".json") else "")
            else:
                os.mkdir(path, 0o700)


def blanked(paths: Sequence[str], scratch: str) -> Iterator[Overlay]:
    """Those that exist appear empty. They are read-only, since a write would be lost."""
    for path in _existing(paths):
        blank = tempfile.mkdtemp(dir=scratch)
        if not os.path.isdir(path):
            with open(blank := os.path.join(blank, "file"), "x") as file:
                file.write("{}\n" if ".json" in os.path.basename(path) else "")
        yield Overlay(blank, path, writable=False)


def bubblewrap_arguments(
    policy: Policy, argv: Sequence[str], cwd: str, env: Environment
) -> list[str]:
    hidden = [
        *policy.hidden,
        *(expand_home(store, env) for store in _SECRET_STORES),
        *_SOCKETS_THAT_LEAD_OUT,
        runtime_folder(),
    ]
    named = [*argv, *policy.read_only, env.get("HOME", ""), *env.get("PATH", "").split(os.pathsep)]
    mounts: dict[str, tuple[str, ...]] = {TEMP: ("--bind", policy.temp)}
    for path in _existing([*_covered_by_temp(named), *policy.read_only]):
        mounts[path] = ("--ro-bind", path)
    for path in _existing(policy.writable):
        mounts[path] = ("--bind", path)
    for path in _existing(hidden):
        mounts[path] = ("--tmpfs",) if os.path.isdir(path) else ("--ro-bind", os.devnull)
    for overlay in (*policy.overlays, *_caches(policy.cache, env)):
        mounts[overlay.target] = ("--bind" if overlay.writable else "--ro-bind", overlay.source)
    arguments = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(mounts):  # a parent sorts before what it holds
        arguments += [*mounts[path], path]
    # Without dropping capabilities, root could simply undo the mounts.
    arguments += ["--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    return [*arguments, "--chdir", cwd, "--", *argv]


def _caches(cache: str | None, env: Environment) -> Iterator[Overlay]:
    if cache:
        yield Overlay(cache, _CACHE, writable=True)
        cargo = expand_home(env.get("CARGO_HOME", "~/.cargo"), env)
        for name in _CARGO_CACHES if os.path.isdir(cargo) else ():
            ours, theirs = os.path.join(cache, f"cargo-{name}"), os.path.join(cargo, name)
            with suppress(OSError):
                for folder in (ours, theirs):
                    if not os.path.isdir(folder):
                        os.mkdir(folder)
                yield Overlay(ours, os.path.realpath(theirs), writable=True)


def _covered_by_temp(paths: Sequence[str]) -> Iterator[str]:
    """A project, home or program that lives under /tmp stays readable beside the private one."""
    for path in paths:
        if path.startswith(f"{TEMP}/") and (top := path.split("/")[2]) not in ("", ".", ".."):
            yield f"{TEMP}/{top}"


def _existing(paths: Sequence[str]) -> list[str]:
    return [os.path.realpath(path) for path in dict.fromkeys(paths) if os.path.exists(path)]
