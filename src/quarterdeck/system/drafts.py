"""What was typed and not yet sent. Each change goes to a private file at once."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.system import scrub
from quarterdeck.system.editor import editor_argv
from quarterdeck.system.paths import write_private

KEPT_DAYS = 30
MAX_EDITED_BYTES = 4_000_000
SECRET_LOST = f"A secret is never kept on disk: put it back where the draft says {scrub.MARK}."

_scrubbed = lru_cache(maxsize=128)(scrub.scrub)


class Drafts:
    def __init__(self, folder: Callable[[], str]) -> None:
        self._folder = Path(os.devnull)  # if it cannot be made, each draft says so
        self._open: dict[Path, Draft] = {}
        scrub.learn(os.environ)
        with suppress(OSError):
            self._folder = Path(folder())
            for file in self._folder.iterdir():
                if file.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                    file.unlink()

    def open(self, *name: object) -> "Draft":
        path = self._folder / hashlib.sha256(ascii(name).encode()).hexdigest()[:24]
        if path not in self._open:
            self._open[path] = Draft(path)
        return self._open[path]


class Draft(MutableMapping[str, str]):
    """A form's fields. In memory they are whole; the file has no secrets."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._fields: dict[str, str] = {}
        self.problem = ""  # why the file is behind
        with suppress(OSError, ValueError, msgspec.DecodeError):
            self._fields = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
        for left in path.parent.glob(f"{path.name}.*.md"):  # the terminal closed on an editor
            with suppress(OSError, Refused):
                self._take_in(left.suffixes[0][1:], left)

    def __getitem__(self, name: str) -> str:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __setitem__(self, name: str, value: str) -> None:
        self.update({name: value})

    def __delitem__(self, name: str) -> None:
        self.become({key: value for key, value in self._fields.items() if key != name})

    def update(self, fields: Any = (), /, **more: str) -> None:
        self.become(self._fields | dict(fields, **more))

    def clear(self) -> None:
        self.become({})

    def become(self, fields: Mapping[str, str]) -> None:
        if fields == self._fields and not self.problem:
            return
        self._fields, self.problem = dict(fields), ""
        kept = {_scrubbed(name): _scrubbed(value) for name, value in fields.items() if value}
        try:
            if kept:
                write_private(str(self._path), msgspec.json.encode(kept))
            else:
                self._path.unlink(missing_ok=True)
        except (OSError, UnicodeEncodeError) as error:
            self.problem = f"This draft cannot be kept on disk: {error}."

    def edit(self, name: str, run: Callable[[list[str]], None]) -> str:
        """The field, once `run` has run the editor. What that saved is kept, however it ends."""
        file, before = self._path.with_suffix(f".{name}.md"), self.get(name, "")
        argv = editor_argv(os.environ, str(file), before.count("\n") + 1)
        try:
            write_private(str(file), before.encode(errors="replace"))
            try:
                run(argv)
            finally:
                self._take_in(name, file)
        except OSError as error:
            raise QuarterdeckError("editor_failed", f"Cannot edit the draft: {error}.") from None
        return self[name]

    def _take_in(self, name: str, file: Path) -> None:
        if file.stat().st_size > MAX_EDITED_BYTES:
            raise Refused("bad_text", f"The text is too long to send. It is in {file}.")
        self[name] = file.read_text("utf-8-sig", "replace").rstrip("\n")
        if not self.problem:
            file.unlink()
