"""The systemd user unit that keeps a home's daemon running."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from quarterdeck.model.errors import Refused
from quarterdeck.system.paths import HOME_VARIABLE, Home, python_command

_SEAL = "# Written by `qd daemon install`, which leaves it alone once it is edited. "
_KEPT_VARIABLES = ("PATH", "TZ", "XDG_CONFIG_HOME", "XDG_DATA_HOME")


class Outcome(NamedTuple):
    unit: str
    changed: bool
    problem: str = ""  # why systemd could not be told


def unit_path(home: Home) -> Path:
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    name = f"quarterdeck-{home.id}" if home.root else "quarterdeck"
    return Path(config, "systemd", "user", f"{name}.service")


def install(home: Home) -> Outcome:
    """A daemon that already runs is left to its work; the unit's own then gives way."""
    if sys.platform != "linux":
        raise Refused("no_systemd", "There is no systemd here. Use qd daemon start --foreground.")
    path, body = unit_path(home), _body(home)
    changed = _own_body(path) != body
    if changed:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".new")
            draft.write_bytes(_seal(body) + body)
            draft.replace(path)
        except OSError as error:
            raise Refused("cannot_write", f"Cannot write {path}: {error.strerror}.") from None
    problem = _systemctl("daemon-reload") or _systemctl("enable", "--now", path.name)
    return Outcome(str(path), changed, problem)


def uninstall(home: Home) -> Outcome:
    """Removes the unit, unless it was edited. A running daemon goes on until it is stopped."""
    path = unit_path(home)
    if _own_body(path) is None:
        return Outcome(str(path), False)
    try:
        (path.parent / "default.target.wants" / path.name).unlink(missing_ok=True)
        path.unlink()
    except OSError as error:
        raise Refused("cannot_write", f"Cannot remove {path}: {error.strerror}.") from None
    return Outcome(str(path), True, _systemctl("daemon-reload"))


def _body(home: Home) -> bytes:
    env = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
    env |= {"PYTHONUTF8": "1"} | ({HOME_VARIABLE: home.root} if home.root else {})
    lines = [
        *("[Unit]", "Description=Quarterdeck daemon", "", "[Service]"),
        f"ExecStart={' '.join(map(_word, python_command('quarterdeck.daemon')))}",
        *(f"Environment={_word(f'{name}={value}')}" for name, value in env.items()),
        "WorkingDirectory=/",
        "Restart=on-failure",
        "# The daemon stops its agents itself, and records that it did.",
        "KillMode=mixed",
        "# An agent that runs out of memory must not take the others with it.",
        "OOMPolicy=continue",
        *("", "[Install]", "WantedBy=default.target", ""),
    ]
    return os.fsencode("\n".join(lines))


def _word(text: str) -> str:
    """Quoted as systemd.syntax(7) has it."""
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\x{ord(found[0]):02x}", text)
    return f'"{escaped.replace("%", "%%")}"'


def _seal(body: bytes) -> bytes:
    return f"{_SEAL}{hashlib.sha256(body).hexdigest()[:16]}\n".encode()


def _own_body(path: Path) -> bytes | None:
    """None where there is no unit. One that is not as we wrote it is refused."""
    if not os.path.lexists(path):
        return None
    if path.is_file() and not path.is_symlink() and os.access(path, os.R_OK):
        seal, _, body = path.read_bytes().partition(b"\n")
        if seal + b"\n" == _seal(body):
            return body
    raise Refused("unit_edited", f"{path} was edited, so it is left as it is. Remove it yourself.")


def _systemctl(*arguments: str) -> str:
    """What went wrong, if anything."""
    if not (program := shutil.which("systemctl")):
        return "systemctl is not installed"
    done = subprocess.run(
        [program, "--user", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    return (done.stderr.strip() or f"exit {done.returncode}") if done.returncode else ""
