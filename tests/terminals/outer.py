"""A real outer terminal to run programs in: a PTY, and a core that tells what it shows."""

import os
import select
import time
from contextlib import suppress

from ptyprocess import PtyProcess

from quarterdeck.model.terminal import text_of
from quarterdeck.terminals.core import core_class

PATIENCE_SECONDS = 30


class Outer:
    def __init__(self, argv, env, cwd, columns=120, rows=40):
        self.core = core_class()(columns, rows, self.send)
        self.written = bytearray()
        env = {**env, "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self._process = PtyProcess.spawn(argv, str(cwd), env, dimensions=(rows, columns))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with suppress(OSError):
            self._process.close(force=True)

    @property
    def pid(self):
        return self._process.pid

    def resize(self, columns, rows):
        self.core.resize(columns, rows)
        self._process.setwinsize(rows, columns)

    @property
    def text(self):
        return "\n".join(map(text_of, self.core.screen()))

    def until_exit(self):
        """The exit status."""
        with suppress(OSError):
            while self.read(PATIENCE_SECONDS):
                pass
        return self._process.wait()

    def send(self, data):
        data = data.encode() if isinstance(data, str) else data
        while data:
            data = data[os.write(self._process.fd, data) :]

    def read(self, seconds, most=1 << 16):
        """What arrives within that time, or nothing."""
        if not select.select([self._process.fd], [], [], max(seconds, 0))[0]:
            return b""
        data = os.read(self._process.fd, most)
        self.core.feed(data)
        self.written += data
        return data

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.read(deadline - time.monotonic()), f"still waiting at:\n{self.text}"

    def shows(self, text):
        self.until(lambda: text in self.text)
