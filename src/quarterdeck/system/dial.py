"""Reaching a listener on this machine by its path: see `listen.py`."""

import os
import socket
import sys

SECRET_BYTES = 32
PROOF_SECONDS = 10


def dial(path: str) -> socket.socket | None:
    """A blocking socket, or None if nobody listens."""
    if sys.platform == "win32" or os.path.isfile(path):
        return _dial_port(path)
    link = socket.socket(socket.AF_UNIX)
    try:
        link.connect(path)
    except (FileNotFoundError, ConnectionError):
        link.close()
        return None
    return link


def _dial_port(path: str) -> socket.socket | None:
    """Anybody may have taken a dead listener's port, so nothing is said until it is proved."""
    link = socket.socket()
    try:
        with open(path, "rb") as file:
            ours, theirs, port = file.read(SECRET_BYTES), file.read(SECRET_BYTES), file.read(2)
        link.settimeout(PROOF_SECONDS)
        link.connect(("127.0.0.1", int.from_bytes(port)))
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        link.sendall(ours)
        with link.makefile("rb") as answer:
            if answer.read(SECRET_BYTES) == theirs:
                link.settimeout(None)
                return link
    except (FileNotFoundError, ConnectionError, TimeoutError):
        pass
    link.close()
    return None
