"""Reading settings files. They are read at each use, so a change needs no restart."""

import os
import re
import stat
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from quarterdeck.config.glance import MAX_BYTES as MAX_BYTES
from quarterdeck.config.settings import Section
from quarterdeck.config.sieve import MAX_PROBLEMS, Sieve, Table
from quarterdeck.model.errors import Refused
from quarterdeck.model.settings import Problem

S = TypeVar("S", bound=Section)


@dataclass(frozen=True)
class Reading(Generic[S]):
    """What a file says, less what is wrong in it. Shared between readers: change none of it."""

    settings: S
    values: Table  # only those that it sets
    problems: tuple[Problem, ...] = ()
    text: str = ""

    @property
    def blocked(self) -> bool:
        """For every project."""
        return any(problem.critical and not problem.project for problem in self.problems)

    def needing(self, key: str) -> S:
        """For a reader of one key, which must not get the default in place of a bad value."""
        refuse(problem for problem in self.problems if problem.key in ("", key))
        return self.settings


def read(path: Path | str, schema: type[S]) -> Reading[S]:
    """It never fails: with no file, or one that cannot be used, it holds the defaults."""
    try:
        text = read_text(path)
    except Refused as refusal:
        return _skipped(str(path), schema, refusal.message)
    return parse(text, str(path), schema)


def load(path: Path, schema: type[S]) -> S:
    """For a file that must be right in every part."""
    reading = read(path, schema)
    refuse(reading.problems)
    return reading.settings


def refuse(problems: Iterable[Problem], then: str = "") -> None:
    if problems := list(problems):
        causes = "; ".join(p.cause for p in problems[:3] if p.file == problems[0].file)
        raise Refused("bad_settings", f"Cannot use {problems[0].file}: {causes}. {then}".strip())


def hold_new_work(problems: Iterable[Problem]) -> None:
    refuse((each for each in problems if each.critical), "New work waits until that is mended.")


def read_text(path: Path | str) -> str:
    """Empty where there is no file. A refusal's message is the bare cause."""
    try:
        status = os.stat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_BYTES:
            with open(path, encoding="utf-8-sig") as file:
                return file.read()
        cause = f"it must be a regular file of at most {MAX_BYTES >> 20} MiB"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"line {line} is not UTF-8 text; save the file with the encoding UTF-8"
    except (FileNotFoundError, NotADirectoryError):
        if not os.path.islink(path):
            return ""
        cause = "it is a link to a file that does not exist"
    except OSError as error:
        cause = str(error.strerror).lower()
    raise Refused("bad_settings", cause)


def parse(text: str, file: str, schema: type[S]) -> Reading[S]:
    return _parse(text, file, schema)


@lru_cache(maxsize=32)
def _parse(text: str, file: str, schema: type[Section]) -> Reading[Any]:
    sieve = Sieve(file, schema)
    try:
        values = sieve.sift(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        return _skipped(file, schema, _syntax(str(error), text))
    except RecursionError:
        return _skipped(file, schema, "it is nested too deeply")
    except ValueError as error:
        return _skipped(file, schema, str(error))
    problems = sorted(sieve.problems, key=lambda problem: not problem.critical)[:MAX_PROBLEMS]
    return Reading(msgspec.convert(values, schema), values, tuple(problems), text)


def _skipped(file: str, schema: type[S], cause: str) -> Reading[S]:
    """Nobody can tell what it would have said, so this is always critical."""
    return Reading(schema(), {}, (Problem(file, "", cause, True),))


def _syntax(error: str, text: str) -> str:
    lines = text.split("\n")
    what, _, place = error.rpartition(" (at ")
    row, column = map(int, re.findall(r"\d+", place) or (len(lines), len(lines[-1]) + 1))
    line, cause = lines[row - 1], what[:1].lower() + what[1:200]
    if "\0" in line:
        cause = "it is not UTF-8 text; save the file with the encoding UTF-8"
    elif not (character := line[column - 1 : column]).isascii():
        name = unicodedata.name(character, "").lower()
        cause += f"; U+{ord(character):04X} ({name}) cannot stand there"
    elif "\\" in line and re.search("hex|escape", cause):
        cause += "; double each backslash, or put the text in 'single quotes'"
    elif cause == "invalid value":
        cause += '; text goes in "quotes", and true and false are in lower case'
    elif cause.startswith("cannot overwrite"):
        cause = "this key is already set"
    return f"line {row}, column {column}: {cause}"
