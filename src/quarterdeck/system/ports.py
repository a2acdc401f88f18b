"""A range of ports for each workspace, so that servers in parallel checks do not collide."""

import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from quarterdeck.model.errors import QuarterdeckError

SIZE = 10
_FIRST, _RANGES = 20_000, 1000  # below the ports that systems hand out by themselves

_taken: set[int] = set()


@contextmanager
def reserve(name: str) -> Iterator[range]:
    """The same name gets the same range whenever that is free."""
    wanted = zlib.crc32(name.encode())
    for step in range(_RANGES):
        first = _FIRST + (wanted + step) % _RANGES * SIZE
        if first not in _taken and all(map(_is_free, range(first, first + SIZE))):
            break
    else:
        raise QuarterdeckError("no_ports", f"No {SIZE} ports in a row are free from {_FIRST} up.")
    _taken.add(first)
    try:
        yield range(first, first + SIZE)
    finally:
        _taken.discard(first)


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
