"""Textual's POSIX driver, doing its I/O on the event loop instead of on two threads."""

import asyncio
import os
from functools import cached_property

from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from quarterdeck.tui.terminal.driver import restore_cursor
from quarterdeck.tui.terminal.keyboard import Keyboard
from quarterdeck.tui.terminal.output import Output


class PosixDriver(LinuxDriver):
    _giving_up: asyncio.TimerHandle | None = None

    @cached_property
    def output(self) -> Output:
        return Output(2, self._loop)  # Textual draws on standard error

    def write(self, data: str) -> None:
        self.output.write(data)

    def flush(self) -> None:
        self.output.flush()

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._loop.add_reader(self.fileno, self._read, Keyboard(self.output.take_receipt))
        restore_cursor(self)

    def stop_application_mode(self) -> None:
        restore_cursor(self, leaving=True)
        super().stop_application_mode()
        self.output.drain()

    def close(self) -> None:
        super().close()
        self.output.close()
        del self.output  # a suspended app closes its driver, and then starts it again

    def run_input_thread(self) -> None:
        """The inherited thread has nothing to do."""

    def disable_input(self) -> None:
        self._loop.remove_reader(self.fileno)
        self.output.collect_receipts(self.fileno)
        super().disable_input()

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def _sigtstp_application(self, *_: object) -> None:
        """A signal can come in the middle of a write, so it waits for the loop's next turn."""
        self._loop.call_soon_threadsafe(super()._sigtstp_application)

    def _sigcont_application(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._resume)

    def _resume(self) -> None:
        if self._must_signal_resume:
            super()._sigcont_application()
        self._app.refresh()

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
