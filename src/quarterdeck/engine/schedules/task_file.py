"""Reading a file of tasks: TOML, a list as in Markdown, or one task a line."""

import os
import re
import textwrap
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from quarterdeck.config.load import read_text
from quarterdeck.engine.team.outline import ITEM
from quarterdeck.model.errors import Refused

MAX_TASKS = 200

Entries = list[tuple[int, Any]]  # the line on which a task starts, and its keys

_HEADER = re.compile(r"""\s*\[\[\s*["']?task["']?\s*\]\]\s*(#.*)?""")
_ANY_HEADER = re.compile(r"\s*\[\[?\s*tasks?\s*\]\]?\s*(#.*)?", re.IGNORECASE)
_ASIDE = re.compile(r"#+(\s.*)?|[-=*_ ]+|[-*+] \[ \]")  # "#12 is broken" is a task
_OTHER_FORMATS = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml", ".rtf", ".docx", ".xlsx")


def read(file: str) -> Entries:
    name = file.lower()
    if "\0" in file or not os.path.lexists(file):
        raise _bad("there is no such file")
    if name.endswith(_OTHER_FORMATS):
        raise _bad("give TOML, a Markdown list, or plain text with one task a line")
    if "\0" in (text := read_text(file)):
        raise _bad("it is not UTF-8 text; save the file with the encoding UTF-8")
    lines = text.split("\n")
    if name.endswith(".toml") or any(_ANY_HEADER.fullmatch(line) for line in lines):
        entries = _tables(text, lines)
    else:
        lines = text.replace("\xa0", " ").split("\n")  # as in a list pasted from a web page
        entries = _prose(lines, must_be_list=name.endswith((".md", ".markdown")))
    _require_count(len(entries))
    return entries


def _tables(text: str, lines: list[str]) -> Entries:
    tables = tomllib.loads(text)
    if stray := [key for key in tables if key != "task"]:
        raise _bad(f"`{stray[0][:80]}` is not within a task: each starts with a line [[task]]")
    starts, tasks = list(_starts(lines)), tables.get("task", [])
    if not isinstance(tasks, list) or len(starts) != len(tasks):
        raise _bad("each task must start with a line [[task]]")
    return list(zip(starts, tasks, strict=True))


def _starts(lines: list[str]) -> Iterator[int]:
    """What looks like a header is none if the lines before it end within a string."""
    headers, begun = [at for at, line in enumerate(lines) if _HEADER.fullmatch(line)], 0
    if headers:
        _require_count(len(headers))
    for at in headers:
        with suppress(tomllib.TOMLDecodeError):
            tomllib.loads("\n".join(lines[begun:at]))
            begun = at
            yield at + 1


def _prose(lines: list[str], must_be_list: bool) -> Entries:
    """In a list, a line that is no item may be a title, a note or a task, so it is not guessed."""
    blocks, entries = list(_blocks(lines)), Entries()
    is_list = must_be_list or any(ITEM.match(head) for _, head, _ in blocks)
    for number, head, rest in blocks:
        if item := ITEM.match(head):
            if "x" in (item["box"] or "").lower():
                continue
            head = head[item.end() :]
        elif is_list:
            advice = "start it with `- `, indent it under a task, or put `# ` before it"
            raise _bad(f"line {number} is no item of a list: {advice}")
        elif "\t" in head:
            raise _bad(f"line {number} has columns: give the text alone, or use TOML")
        text = "\n".join([head, textwrap.dedent("\n".join(rest))])
        entries.append((number, {"text": text.strip()}))
    return entries


def _blocks(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """Each line that starts a task, and those that are indented under it."""
    start, head, depth, rest = 0, "", 0, list[str]()
    for number, line in enumerate(lines, 1):
        bare = line.strip()
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        if head and (not bare or indent > depth + 1):
            rest.append(line)
        elif bare:
            if head:
                yield start, head, rest
            start, head, depth, rest = number, "" if _ASIDE.fullmatch(bare) else bare, indent, []
    if head:
        yield start, head, rest


def _require_count(tasks: int) -> None:
    if not 0 < tasks <= MAX_TASKS:
        raise _bad(f"it must hold 1 to {MAX_TASKS} tasks, not {tasks}")


def _bad(cause: str) -> Refused:
    return Refused("bad_file", cause)
