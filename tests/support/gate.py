"""A point at which a stand-in agent or check stops until the test lets it go on."""

import os
import select

import psutil


class Gate:
    def __init__(self, folder, name="gate"):
        self.path = folder / name
        os.mkfifo(self.path)
        self.command = f"cat {self.path}"
        self._writer = None

    def reached(self):
        """Returns once something waits at the gate."""
        self._writer = self._writer or open(self.path, "w")  # noqa: SIM115

    def open(self):
        self.reached()
        self._writer.close()
        self._writer = None

    def abandoned(self):
        """Returns once whatever waited at the gate has died."""
        poller = select.poll()
        poller.register(self._writer, select.POLLERR)
        poller.poll()

    def waiting(self):
        """The live processes whose command line names this gate."""
        return [
            process
            for process in psutil.process_iter(["cmdline", "status"])
            if str(self.path) in " ".join(process.info["cmdline"] or ())
            and process.info["status"] != psutil.STATUS_ZOMBIE
        ]
