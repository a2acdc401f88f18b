"""Whether one of the operator's patterns covers a command or a path."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePath


def name_matches(pattern: str, name: str) -> bool:
    """`*` is the only wildcard."""
    return fnmatchcase(name, re.sub(r"[?[]", r"[\g<0>]", pattern))


def is_exactly(pattern: Sequence[str], argv: Sequence[str]) -> bool:
    """Word for word. A last word `*` stands for any further arguments, or for none."""
    if pattern[-1] == "*":
        pattern, argv = pattern[:-1], argv[: len(pattern) - 1]
    return len(pattern) == len(argv) and all(map(name_matches, pattern, argv))


def resembles(pattern: Sequence[str], argv: Sequence[str]) -> bool:
    """That program, wherever it lies, with the pattern's words in order among its arguments."""
    program, *wanted = pattern
    if not argv or not name_matches(os.path.basename(program), os.path.basename(argv[0])):
        return False
    rest = iter(argv[1:])
    return all(any(name_matches(w, word) for word in rest) for w in wanted if w != "*")


def covers(pattern: str, path: PurePath, top: PurePath, fold: bool = False) -> bool:
    """As in .gitignore: a bare name matches at any depth, and a folder covers all that it holds."""
    pattern = os.path.expanduser(pattern)
    if pattern.startswith("/"):
        names, wanted = path.parts, PurePath(pattern).parts
    elif path.is_relative_to(top):
        anywhere = () if "/" in pattern.rstrip("/") else ("**",)
        names, wanted = path.relative_to(top).parts, (*anywhere, *PurePath(pattern).parts)
    else:
        return False
    ends = {0}  # how many of the names the pattern so far can account for
    for part in wanted:
        if part == "**":
            ends = set(range(min(ends), len(names) + 1))
            continue
        part = part.casefold() if fold else part
        ends = {
            at + 1
            for at in ends
            if at < len(names) and name_matches(part, names[at].casefold() if fold else names[at])
        }
        if not ends:
            return False
    return True
