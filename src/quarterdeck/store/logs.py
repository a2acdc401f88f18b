"""One append-only file of JSON lines per task. Writes are batched; readers page by offset."""

import asyncio
import logging
import os
import time
from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from quarterdeck.model.log import LogEntry, LogKind, LogPage
from quarterdeck.model.text import plain
from quarterdeck.system.paths import open_private
from quarterdeck.system.scrub import Stream, scrub

FLUSH_SECONDS = 0.02
ENTRY_CHARACTERS = 16_000  # so that a page always holds a whole entry
PAGE_BYTES = 128 * 1024
MAX_LOG_BYTES = 256 * 1024 * 1024  # past this, an agent's own output is left out

_encode_lines = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(LogEntry).decode


class Logs:
    def __init__(self, folder: Path, on_growth: Callable[[int], None]) -> None:
        self._folder, self._on_growth = folder, on_growth
        self._pending: defaultdict[int, list[LogEntry]] = defaultdict(list)
        self._speech: defaultdict[tuple[int, str], Stream] = defaultdict(Stream)

    def add(self, task: int, package: str, kind: LogKind, text: str) -> None:
        if kind == "text":
            self._add(task, package, kind, self._speech[task, package].feed(plain(text)))
        else:
            self.end_speech(task, package)
            self._add(task, package, kind, scrub(plain(text)))

    def end_speech(self, task: int, package: str) -> None:
        """Log what was held back in case a secret would follow."""
        if stream := self._speech.pop((task, package), None):
            self._add(task, package, "text", stream.feed("", last=True))

    def _add(self, task: int, package: str, kind: LogKind, text: str) -> None:
        if kind != "text" and len(text) > ENTRY_CHARACTERS:
            half = ENTRY_CHARACTERS // 2 - 40
            text = f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
        if not text:
            return
        if not self._pending:
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self.flush)
        entries = self._pending[task]
        if entries and (kind, entries[-1].kind, entries[-1].package) == ("text", "text", package):
            text = entries.pop().text + text
        entries += [
            LogEntry(time.time(), package, kind, text[start : start + ENTRY_CHARACTERS])
            for start in range(0, len(text), ENTRY_CHARACTERS)
        ]

    def flush(self) -> None:
        pending, self._pending = self._pending, defaultdict(list)
        for task, entries in pending.items():
            try:
                with open(self._path(task), "a+b", opener=open_private) as file:
                    if file.tell():
                        file.seek(-1, os.SEEK_END)
                        if file.read() != b"\n":  # a crash or a full disk cut the last line short
                            file.write(b"\n")
                    file.write(_encode_lines(_within_limit(entries, file.tell())))
            except OSError:  # a full disk must not stop the work that is being logged
                logging.getLogger(__name__).exception("Cannot write the log of task %s", task)
            self._on_growth(task)

    def replace_with(self, task: int, note: str) -> None:
        self._path(task).unlink(missing_ok=True)
        self._add(task, "", "note", note)

    def read(self, task: int, start: int) -> LogPage:
        """The whole entries in a page from `start`, which counts from the end if negative."""
        if task in self._pending:
            self.flush()
        try:
            with open(self._path(task), "rb") as file:
                if start > os.fstat(file.fileno()).st_size:  # it was replaced under a reader
                    start = 0
                if start < 0 and file.seek(max(0, file.seek(0, os.SEEK_END) + start)):
                    file.readline()
                start = file.tell() if start < 0 else file.seek(start)
                whole, newline, _ = file.read(PAGE_BYTES).rpartition(b"\n")
        except FileNotFoundError:
            return LogPage((), 0, 0)
        entries = []
        for line in whole.splitlines():
            with suppress(msgspec.DecodeError):  # a line that a crash cut short
                entries.append(_decode(line))
        return LogPage(tuple(entries), start, start + len(whole) + len(newline))

    def scan(self, task: int) -> Generator[list[tuple[int, LogEntry]], None, None]:
        """Every entry with its offset, about a page at a time."""
        self.flush()
        start = 0
        with suppress(FileNotFoundError), open(self._path(task), "rb") as file:
            while lines := file.readlines(PAGE_BYTES):
                batch = []
                for line in lines:
                    with suppress(msgspec.DecodeError):
                        batch.append((start, _decode(line)))
                    start += len(line)
                yield batch

    def _path(self, task: int) -> Path:
        return self._folder / f"{task}.jsonl"


def _within_limit(entries: list[LogEntry], size: int) -> list[LogEntry]:
    if size >= MAX_LOG_BYTES:
        return [entry for entry in entries if entry.kind not in ("text", "output")]
    if size + len(_encode_lines(entries)) >= MAX_LOG_BYTES:
        full = f"The log has reached {MAX_LOG_BYTES >> 20} MiB: further output is left out."
        return [*entries, replace(entries[-1], kind="note", text=full)]
    return entries
