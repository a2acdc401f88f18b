"""A policy as bubblewrap's mounts."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress

from quarterdeck.system.environment import Environment, expand_home
from quarterdeck.system.sandbox import TEMP, Overlay, Policy, cache_variables, existing
from quarterdeck.system.sandbox_censor import censored_copies

_CACHE = f"{TEMP}/.cache"
# Cargo keeps its downloads beside its programs and settings, and has no variable for them alone.
_CARGO_CACHES = ("registry", "git")


def confine(
    policy: Policy, argv: Sequence[str], cwd: str, env: Environment
) -> tuple[list[str], dict[str, str]]:
    """The arguments of `bwrap`, and its environment."""
    named = [*argv, *policy.read_only, env.get("HOME", ""), *env.get("PATH", "").split(os.pathsep)]
    files = [value for name, value in env.items() if name.endswith("_FILE")]
    rules = policy.rules()
    mounts: dict[str, tuple[str, ...]] = {TEMP: ("--bind", policy.temp)}
    for path in existing(_covered_by_temp([*named, *files])):
        mounts[path] = ("--ro-bind", path)
    for path, access in rules.items():
        if access != "none":
            mounts[path] = ("--bind" if access == "write" else "--ro-bind", path)
        else:  # no device can be opened on such a mount, so reading the file is refused
            mounts[path] = ("--tmpfs",) if os.path.isdir(path) else ("--ro-bind", os.devnull)
    overlays = [*policy.overlays, *censored_copies(policy, rules), *_caches(policy.cache, env)]
    for overlay in (*overlays, *_no_rehash(env)):
        mounts[overlay.target] = ("--bind" if overlay.writable else "--ro-bind", overlay.source)
    arguments = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    for path in sorted(mounts):  # a parent sorts before what it holds
        arguments += [*mounts[path], path]
    # Without dropping capabilities, root could simply undo the mounts.
    arguments += ["--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    return [*arguments, "--chdir", cwd, "--", *argv], {**env, **cache_variables(TEMP, _CACHE)}


def _caches(cache: str | None, env: Environment) -> Iterator[Overlay]:
    if cache:
        yield Overlay(cache, _CACHE, writable=True)
        cargo = expand_home(env.get("CARGO_HOME", "~/.cargo"), env)
        for name in _CARGO_CACHES if os.path.isdir(cargo) else ():
            # Beside the cache: in it, a confined process could swap one for a link to anywhere.
            ours, theirs = f"{cache}.cargo-{name}", os.path.join(cargo, name)
            with suppress(OSError):
                for folder in (ours, theirs):
                    if not os.path.isdir(folder):
                        os.mkdir(folder)
                yield Overlay(ours, os.path.realpath(theirs), writable=True)


def _no_rehash(env: Environment) -> Iterator[Overlay]:
    """pyenv rewrites its shims after each `pip install`, and fails it as they are read-only."""
    root = expand_home(env.get("PYENV_ROOT", "~/.pyenv"), env)
    for rehash in existing([f"{root}/libexec/pyenv-rehash"]):
        if true := shutil.which("true", path=os.defpath):
            yield Overlay(true, rehash, writable=False)


def _covered_by_temp(paths: Sequence[str]) -> Iterator[str]:
    """A project, home or program that lives under /tmp stays readable beside the private one."""
    for path in paths:
        if path.startswith(f"{TEMP}/") and (top := path.split("/")[2]) not in ("", ".", ".."):
            yield f"{TEMP}/{top}"
