"""Textual's POSIX driver, reading keys on the event loop instead of on a polling thread."""

import asyncio
import os

from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from quarterdeck.tui.terminal.keyboard import Keyboard


class PosixDriver(LinuxDriver):
    _giving_up: asyncio.TimerHandle | None = None

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._loop.add_reader(self.fileno, self._read, Keyboard())

    def run_input_thread(self) -> None:
        """The inherited thread has nothing to do."""

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        super().disable_input()

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _read(self, keyboard: Keyboard) -> None:
        try:
            data = os.read(self.fileno, 1 << 16)
        except OSError:
            data = b""
        if not data:  # the outer terminal has hung up
            self._loop.remove_reader(self.fileno)
            self._app.exit()
            return
        if self._giving_up:
            self._giving_up.cancel()
        self._deliver(keyboard.feed(data))
        if patience := keyboard.patience:
            self._giving_up = self._loop.call_later(
                patience, lambda: self._deliver(keyboard.give_up())
            )

    def _deliver(self, messages: list[Message]) -> None:
        for message in messages:
            self.process_message(message)
