"""The far end of an SSH link: one line each way, and then the daemon's own frames.

The two lines keep their shape in every release, so that versions can tell each other apart.
"""

import os
import socket
import sys
import threading
from contextlib import suppress

import msgspec
from msgspec import Struct

from quarterdeck import __version__
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.protocol.commands import Role
from quarterdeck.protocol.connect import connect
from quarterdeck.protocol.wire import Failure
from quarterdeck.system.paths import Home

MARK = b"\0quarterdeck-relay "  # whatever comes before it is the login shell's
MAX_LINE_BYTES = 1 << 20


class Wish(Struct):
    version: str
    role: str = Role.OPERATOR
    start: bool = True
    examine: str | None = None  # a project: run the doctor, and reach no daemon


class Greeting(Struct):
    version: str
    user_folder: str = ""
    failure: Failure | None = None
    findings: msgspec.Raw = msgspec.Raw(b"[]")


def relay(home: Home) -> None:
    """It is a client like any other: the daemon gets its environment, and judges its ancestry."""
    greeting, link = Greeting(__version__, os.path.expanduser("~")), None
    try:
        wish = _read_wish()
        if wish.version == __version__ and wish.examine is not None:
            from quarterdeck.protocol.doctor import diagnose

            greeting.findings = msgspec.Raw(msgspec.json.encode(diagnose(home, wish.examine)))
        elif wish.version == __version__:
            link = connect(home, msgspec.convert(wish.role, Role), start=wish.start)
    except msgspec.DecodeError as error:
        greeting.failure = Failure("bad_command", f"Bad greeting: {error}.", Refused.exit_code)
    except QuarterdeckError as error:
        greeting.failure = Failure(error.code, error.message, error.exit_code)
    _write(MARK + msgspec.json.encode(greeting) + b"\n")
    if link:
        threading.Thread(target=_carry_in, args=(link,), daemon=True).start()
        with suppress(ConnectionError):
            while data := link.recv(1 << 20):
                _write(data)


def _read_wish() -> Wish:
    """Unbuffered, so that no frame behind the line is swallowed."""
    with open(0, "rb", buffering=0, closefd=False) as given:
        return msgspec.json.decode(given.readline(MAX_LINE_BYTES), type=Wish)


def _carry_in(link: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, 1 << 20):
            link.sendall(data)
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)


def _write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
