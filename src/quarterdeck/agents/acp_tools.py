"""An ACP tool call, put together from its updates, as a line for the log and as a request."""

import asyncio
import difflib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from quarterdeck.agents.contract import Permission, Step
from quarterdeck.agents.fields import Fields
from quarterdeck.agents.habits import Acp
from quarterdeck.agents.paths import shortened
from quarterdeck.model.text import lines_of

EDITS = ("edit", "delete", "move")
_PATH_KEY = re.compile(r"path$|^file_?name$|^target_file$|^destination$", re.IGNORECASE)
_URL = re.compile(r"\b[a-z][a-z\d+.-]{0,30}://\S+", re.IGNORECASE)
_FOLDER_KEYS = ("workdir", "directory", "dir_path", "cwd")
# Any other input, such as variables or wider rights, may change what a command does.
_PLAIN_KEYS = {
    *("command", "commands", "description", "variant", "mode", "shellId", "initial_wait"),
    *("timeout", "timeout_ms", "timeoutMs", "is_background", "run_in_background", *_FOLDER_KEYS),
}


class ToolCall:
    def __init__(self, habits: Acp) -> None:
        self._habits = habits
        self._input: dict[str, object] = {}
        self._content = self._locations = Fields()
        self.title = self.kind = self.status = ""
        self.announced = False
        self.known = asyncio.Event()  # some agents ask first, and say what for a moment later

    def merge(self, update: Fields) -> None:
        """A request for permission may be nearly empty, so what is empty changes nothing."""
        self.title = update["title"].text or self.title
        self.kind = self._habits.kinds.get(self.title) or update["kind"].text or self.kind
        self.status = update["status"].text or self.status
        self._content = update["content"] or self._content
        self._locations = update["locations"] or self._locations
        given = update["rawInput"]
        if self._habits.input_in_content and self.status == "pending" and not given:
            with suppress(ValueError, RecursionError):
                given = Fields(json.loads(text_of(update["content"])))
        self._input |= {key: value.raw for key, value in given.members().items() if value}
        if self._command() or self._input or self._locations:
            self.known.set()

    def summary(self, workspace: str) -> str:
        if command := self._command():
            return f"$ {command}"
        if self.kind in (*EDITS, "read") and (paths := self._paths(workspace)):
            return f"{self.kind.title()} {', '.join(shortened(p, workspace) for p in paths)}"
        return self.title or "A tool"

    def permission(self, cwd: str) -> Permission:
        given, paths = Fields(self._input), self._paths(cwd)
        if (command := self._command()) and self._input.keys() <= _PLAIN_KEYS:
            folder: str | None = next((given[k].text for k in _FOLDER_KEYS if given[k]), cwd)
            if pattern := self._habits.command_in_title:
                found = re.match(pattern, text_of(self._content), re.DOTALL)
                folder = found[1] if found else None
            if folder:
                return Permission("command", "shell", command, (), os.path.join(cwd, folder))
        if self.kind == "read" and paths:
            return Permission("read", "read", "\n".join(paths), paths)
        diffs = "\n".join(_diff(part) for part in self._content if part["type"].text == "diff")
        said = diffs or (given.shown(2) if given else text_of(self._content))
        if self.kind in EDITS and paths:
            complete = bool(said) or self.kind != "edit"
            return Permission("edit", self.kind, said, paths, complete=complete)
        tool, detail = self.title or "a tool", f"{self.title}\n{said}".strip()
        if self.kind == "fetch" and (urls := self._urls()):
            return Permission("fetch", "fetch", detail, urls=urls)
        complete = bool(said or command or (self.title and self.kind not in ("execute", *EDITS)))
        command = command or given["command"].text
        return Permission("other", tool, detail, paths, command=command, complete=complete)

    def _urls(self) -> tuple[str, ...]:
        """Some take a prompt, and fetch every address in it."""
        given = Fields(self._input)
        if named := [url.text for url in (given["url"], *given["urls"]) if url.text]:
            return tuple(named)
        texts = [value.text for value in given.members().values()] or [self.title]
        found = _URL.findall(" ".join([*texts, text_of(self._content)]))
        return tuple(dict.fromkeys(url.rstrip(",\"')") for url in found))

    def _command(self) -> str:
        if self.kind != "execute":
            return ""
        return self.title if self._habits.command_in_title else Fields(self._input)["command"].text

    def _paths(self, cwd: str) -> tuple[str, ...]:
        """All that are named anywhere, since `locations` need not be complete."""
        given = Fields(self._input)
        places = (*self._locations, *self._content, given, *given["files"], *given["edits"])
        named = (path for place in places for path in _named_in(place))
        whole = (path if path.startswith("~") else os.path.join(cwd, path) for path in named)
        return tuple(dict.fromkeys(whole))


def text_of(content: Fields) -> str:
    return "\n".join(text for part in content if (text := part["content"]["text"].text))


def steps(entries: Fields) -> list[Step]:
    return [
        Step.of(each["content"].text, each["status"].text) for each in entries if each["content"]
    ]


def _named_in(place: Fields) -> Iterator[str]:
    return (value.text for key, value in place.members().items() if _PATH_KEY.search(key) and value)


def _diff(part: Fields) -> str:
    path, old, new = part["path"].text, part["oldText"].text, part["newText"].text
    # Comparing takes quadratic time, and the daemon has other work.
    if len(old) > 50_000:
        return "\n".join([f"{path} becomes:", *(f"+{line}" for line in lines_of(new))])
    lines = difflib.unified_diff(lines_of(old), lines_of(new), path, path, lineterm="")
    return "\n".join(lines) or path
