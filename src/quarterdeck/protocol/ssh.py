"""Reaching a relay through the user's own ssh, and saying why when that fails."""

import math
import os
import re
import shlex
import socket
import subprocess
import tempfile
from contextlib import suppress

import msgspec

from quarterdeck import __version__
from quarterdeck.config.hosts import check_destination
from quarterdeck.model.diagnosis import Diagnosis
from quarterdeck.model.errors import Unreachable
from quarterdeck.model.text import one_line
from quarterdeck.protocol.commands import Role
from quarterdeck.protocol.connect import START_SECONDS
from quarterdeck.protocol.relay import MARK, MAX_LINE_BYTES, Greeting, Wish
from quarterdeck.protocol.remote import LINK_DOWN, LOGIN_FAILED, RemoteHome

MAX_BANNER_BYTES = 64 * 1024
_SSH_FAILED, _CANNOT_RUN = 255, (126, 127)
_REFUSED_LOGIN = re.compile("Permission denied \\(|Host key verification failed|Too many auth")


class Tunnel(socket.socket):
    """Our end of an ssh process's standard input and output. Closing it ends that process."""

    def __init__(self, home: RemoteHome) -> None:
        argv, (ours, theirs) = command_line(home), socket.socketpair()
        self._home, self._process = home, None
        super().__init__(fileno=ours.detach())
        self._said = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            # With no terminal and no helper to ask with, not even a jump host's ssh can prompt.
            self._process = subprocess.Popen(
                argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=self._said,
                env=None if home.may_prompt else os.environ | {"SSH_ASKPASS_REQUIRE": "never"},
                start_new_session=not home.may_prompt,
            )
        except OSError as error:
            self.close()
            raise Unreachable("no_ssh", f"Cannot start ssh: {error.strerror}.") from None
        finally:
            theirs.close()
        home.tunnels.add(self)

    def cut(self) -> None:
        """Safe from any thread. Whoever reads sees the end, and closes it."""
        with suppress(OSError):
            self.shutdown(socket.SHUT_RDWR)
        if self._process:
            self._process.terminate()

    def close(self) -> None:
        self._home.tunnels.discard(self)
        super().close()
        if self._process:
            self._process.terminate()
        self._end()
        self._said.close()

    def last_words(self) -> tuple[int | None, str]:
        code = self._end()
        self._said.seek(max(self._said.seek(0, os.SEEK_END) - 4096, 0))
        return code, self._said.read().decode(errors="replace")

    def _end(self) -> int | None:
        if not self._process:
            return None
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(1)
        self._process.kill()
        return self._process.wait()


def command_line(home: RemoteHome) -> list[str]:
    host = home.settings
    check_destination(destination := host.ssh or home.name)
    seconds = math.ceil(host.timeout)
    # The first three undo what a config may ask of a login, but would spoil a pipe.
    options = ["RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no"]
    options += [f"ConnectTimeout={seconds}", f"ServerAliveInterval={seconds}"]
    options += [] if home.may_prompt else ["BatchMode=yes"]
    program = "~/" * host.qd.startswith("~/") + shlex.quote(host.qd.removeprefix("~/"))
    return ["ssh", "-T", *(f"-o{o}" for o in options), "--", destination, f"{program} daemon relay"]


def dial(home: RemoteHome, role: Role, start: bool) -> socket.socket:
    """The relay has greeted the daemon with its own environment. Ours is never sent."""
    return home.spare.pop(role, None) or _open(home, Wish(__version__, role, start))[0]


def examine(home: RemoteHome, project: str) -> list[Diagnosis]:
    tunnel, greeting = _open(home, Wish(__version__, examine=project))
    tunnel.close()
    return msgspec.json.decode(greeting.findings, type=list[Diagnosis])


def user_folder(home: RemoteHome) -> str:
    """Learning it needs no daemon, and starts none."""
    if home.user_folder is None:
        try:
            home.spare[Role.OPERATOR] = dial(home, Role.OPERATOR, start=False)
        except Unreachable as error:
            if error.code != "not_running":
                raise
    assert home.user_folder is not None
    return home.user_folder


def _open(home: RemoteHome, wish: Wish) -> tuple[Tunnel, Greeting]:
    tunnel = Tunnel(home)
    try:
        greeting = _greet(home, tunnel, wish)
        if greeting.version != __version__:
            theirs = one_line(greeting.version, 40)
            message = f"{home.name} has Quarterdeck {theirs} and this is {__version__}."
            raise Unreachable("remote_version", f"{message} Install the same version on both.")
        home.user_folder = greeting.user_folder
        if failure := greeting.failure:
            raise Unreachable(failure.code, f"On {home.name}: {failure.message}")
    except BaseException:
        tunnel.close()
        raise
    tunnel.settimeout(home.settings.timeout / 2)
    return tunnel, greeting


def _greet(home: RemoteHome, tunnel: Tunnel, wish: Wish) -> Greeting:
    """The relay says nothing after its line until it is asked, so no frame is read here."""
    heard = b""
    tunnel.settimeout(None if home.may_prompt else home.settings.timeout + START_SECONDS)
    try:
        with suppress(ConnectionError):
            tunnel.sendall(msgspec.json.encode(wish) + b"\n")
        while data := tunnel.recv(1 << 16):
            banner, marked, line = (heard := heard + data).partition(MARK)
            if len(banner) > MAX_BANNER_BYTES or len(line) > MAX_LINE_BYTES:
                raise _noisy(home, banner)
            if marked and line.endswith(b"\n"):
                home.banner = _excerpt(banner.decode(errors="replace"))
                return msgspec.json.decode(line, type=Greeting)
    except TimeoutError:
        raise Unreachable(LINK_DOWN, f"{home.name} does not answer.") from None
    except msgspec.DecodeError:
        raise _noisy(home, heard.rpartition(b"}\n")[2]) from None
    except ConnectionError:
        pass
    raise _why_not(home, *tunnel.last_words(), heard)


def _why_not(home: RemoteHome, code: int | None, said: str, printed: bytes) -> Unreachable:
    name, last = home.name, _excerpt(said.strip().rpartition("\n")[2])
    if code == _SSH_FAILED and _REFUSED_LOGIN.search(said):
        return Unreachable(LOGIN_FAILED, f"ssh cannot log in to {name}: {last}")
    if code == _SSH_FAILED or (code or 0) < 0:
        return Unreachable(LINK_DOWN, f"ssh cannot reach {name}: {last or 'the link closed.'}")
    if code in _CANNOT_RUN:
        path = "'~/.local/bin/qd'" if home.settings.qd == "qd" else "PATH"
        return Unreachable(
            "remote_missing",
            f"{name} cannot run `{home.settings.qd}`. Install Quarterdeck there, or say where it "
            f"is: qd hosts add {name} --qd {path}",
        )
    if printed.strip() and not last:
        return _noisy(home, printed)
    return Unreachable(
        "remote_failed",
        f"`{home.settings.qd}` on {name} did not answer as Quarterdeck {__version__} does "
        f"(exit {code}). {last}".strip(),
    )


def _noisy(home: RemoteHome, printed: bytes) -> Unreachable:
    return Unreachable(
        "remote_banner",
        f'The shell on {home.name} printed "{_excerpt(printed.decode(errors="replace"))}" in place '
        "of Quarterdeck's answer. Have its start-up files print and run nothing unless the shell "
        "is interactive.",
    )


def _excerpt(text: str) -> str:
    return one_line(text.strip()[:1000], 200)
