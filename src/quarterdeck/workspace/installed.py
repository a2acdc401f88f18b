"""Noticing that installed packages were changed by anything but the set-up and the checks."""

import hashlib
import os
import stat
from collections.abc import Iterable
from contextlib import suppress

_ENVIRONMENTS = {".venv", "venv", "node_modules"}
# Running the tests writes these.
_CACHES = {"__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock"}


def installed(ignored: Iterable[str], copied: Iterable[str]) -> list[str]:
    """Those of the ignored names that hold packages, and that the set-up can make again."""
    theirs = [f"{name}/" for name in copied]
    names = (f"{name.rstrip('/')}/" for name in ignored)
    return sorted(
        name[:-1]
        for name in names
        if not _ENVIRONMENTS.isdisjoint(name.split("/"))
        and not any(name.startswith(copy) or copy.startswith(name) for copy in theirs)
    )


def fingerprint(top: str, names: Iterable[str], exact: bool = False) -> str:
    """Of each file's name, size and time. It blocks, so call it in a thread.

    `exact` goes by the time of the last change, which no program can set back.
    """
    digest, waiting = hashlib.sha256(), [os.path.join(top, name) for name in names]
    while waiting:
        path = waiting.pop()
        if os.path.basename(path) in _CACHES:
            continue
        with suppress(OSError):
            if stat.S_ISDIR((facts := os.lstat(path)).st_mode):
                waiting += (os.path.join(path, name) for name in sorted(os.listdir(path)))
            else:
                time = facts.st_ctime_ns if exact else facts.st_mtime_ns
                digest.update(os.fsencode(f"{path}\0{facts.st_size} {time}\0"))
    return digest.hexdigest()
