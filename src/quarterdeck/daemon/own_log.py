"""The log of a daemon that has no terminal. Its standard output and error go there."""

import logging
import os
import sys
from contextlib import suppress

MAX_BYTES = 8 * 1024 * 1024


def write_to(path: str) -> None:
    """From now on. A log that has reached its limit is set aside, in place of the one before."""

    def make_room(record: logging.LogRecord | None = None) -> bool:
        with suppress(OSError):  # on a full disk it goes on in the old one
            if os.fstat(sys.stderr.fileno()).st_size > MAX_BYTES:
                os.replace(path, f"{path}.old")
                _redirect(path)
        return True

    _redirect(path)
    make_room()
    for handler in logging.getLogger().handlers:
        handler.addFilter(make_room)


def _redirect(path: str) -> None:
    log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(log, stream.fileno())
    os.close(log)
