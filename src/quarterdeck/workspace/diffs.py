"""Pages of a diff. Git's output streams past and only the page is kept, so memory stays flat."""

import ast
import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.review import (
    MAX_LINE_CHARACTERS,
    ChangedFile,
    DiffLine,
    FilePage,
    LineKind,
    LinePage,
    Span,
)
from quarterdeck.workspace.repository import DIFF, Repository

_STATUSES: dict[str, Literal["added", "modified", "deleted", "renamed", "retyped"]] = {
    "A": "added",
    "M": "modified",
    "D": "deleted",
    "R": "renamed",
    "T": "retyped",
}
_LETTERS = {status: letter for letter, status in _STATUSES.items()}
_KINDS: dict[str, LineKind] = {"+": "added", "-": "removed", " ": "context", "": "context"}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")


async def file_page(
    repository: Repository,
    span: Span,
    start: int = 0,
    limit: int | None = None,
    matching: str = "",
    from_path: str | None = None,
    counted: bool = False,
) -> FilePage:
    formats = ["--raw", *["--numstat"] * counted]
    words = matching.casefold().split()
    picked: dict[int, ChangedFile] = {}  # by its place in git's list, which the counts follow
    listed = tallied = total = added = removed = 0
    async with aclosing(_pieces(repository, *formats, span.old, span.new)) as pieces:
        async for piece in pieces:
            for line in piece.split("\n")[:-1]:
                if line.startswith(":"):
                    if not words or all(w in line.partition("\t")[2].casefold() for w in words):
                        if from_path and _unquoted(line.rpartition("\t")[2]) == from_path:
                            start, picked = total, {}
                        if total >= start and len(picked) != limit:
                            picked[listed] = _changed_file(line)
                        total += 1
                    listed += 1
                    continue
                plus, minus, _ = line.split("\t", 2)
                if plus != "-":
                    added, removed = added + int(plus), removed + int(minus)
                if file := picked.get(tallied):
                    picked[tallied] = (
                        replace(file, binary=True)
                        if plus == "-"
                        else replace(file, added=int(plus), removed=int(minus))
                    )
                tallied += 1
    page = FilePage(tuple(picked.values()), start, total)
    return replace(page, added=added, removed=removed) if counted else page


async def line_page(
    repository: Repository, span: Span, file: ChangedFile, start: int, limit: int
) -> LinePage:
    # The filter leaves out the files of a folder that took the name of this one.
    options = ("--patch", f"--diff-filter={_LETTERS[file.status]}", span.old, span.new)
    paths = [_pathspec(path) for path in (file.old_path, file.path) if path]
    reader = _Reader(start, limit)
    async with aclosing(_pieces(repository, *options, "--", *paths)) as pieces:
        async for piece in pieces:
            reader.feed(piece)
    return reader.page()


class _Reader:
    """Lines outside the page are only counted, which string methods do in bulk."""

    def __init__(self, start: int, limit: int) -> None:
        self._start, self._end = start, start + limit
        self._lines: list[DiffLine] = []
        self._index = self._old = self._new = 0
        self._before: int | None = None
        self._after: int | None = None
        self._binary = False
        self._in_header = True

    def page(self) -> LinePage:
        lines = tuple(self._lines)
        return LinePage(lines, self._start, self._index, self._before, self._after, self._binary)

    def feed(self, piece: str) -> None:
        # A file that became a link is two patches, so a header can also come in the middle.
        for number, patch in enumerate(("\n" + piece[:-1]).split("\ndiff --git ")):
            if self._in_header or number:
                header, mark, body = patch.partition("\n@@ ")
                self._binary = self._binary or "\nBinary files " in header
                self._in_header, patch = not mark, mark + body
            self._take(patch)

    def _take(self, text: str) -> None:
        """Here and below, each line comes after its line break."""
        skipped, text = _split(text, self._start - self._index)
        self._skip(skipped)
        wanted, text = _split(text, self._end - self._index)
        self._lines += self._parse(wanted)
        if self._after is None and (at := text.find("\n@@ ")) >= 0:
            self._after = self._index + text.count("\n", 0, at)
        self._index += text.count("\n")

    def _skip(self, text: str) -> None:
        end = self._index + text.count("\n")
        if (at := text.rfind("\n@@ ")) >= 0:
            self._before = self._index + text.count("\n", 0, at)
            text = text[at + 1 :]
            self._begin_hunk(text)
        shared = text.count("\n") - text.count("\n\\")
        self._old += shared - text.count("\n+")
        self._new += shared - text.count("\n-")
        self._index = end

    def _parse(self, text: str) -> Iterator[DiffLine]:
        for line in text.split("\n")[1:]:
            self._index += 1
            if kind := _KINDS.get(line[:1]):
                line = line[1:]
            elif line.startswith("@@ "):
                kind = "hunk"
                self._begin_hunk(line)
            else:
                kind, line = "note", line.removeprefix("\\ ")
            cut = len(line) > MAX_LINE_CHARACTERS
            yield DiffLine(kind, line[:MAX_LINE_CHARACTERS], self._old, self._new, cut)
            self._old += kind in ("context", "removed")
            self._new += kind in ("context", "added")

    def _begin_hunk(self, header: str) -> None:
        numbers = _HUNK.match(header)
        assert numbers
        self._old, self._new = map(int, numbers.groups())


def _split(text: str, lines: int) -> tuple[str, str]:
    """The first `lines` lines, and the rest."""
    if lines <= 0:
        return "", text
    if text.count("\n") <= lines:
        return text, ""
    at = len(text) - len(text.split("\n", lines + 1)[-1]) - 1
    return text[:at], text[at:]


async def _pieces(repository: Repository, *arguments: str) -> AsyncGenerator[str, None]:
    """Whole lines only: of a line that is too long for one piece, the rest is dropped."""
    within_line = False
    async with aclosing(repository.git.stream(*DIFF, *arguments)) as pieces:
        async for piece in pieces:
            if within_line:
                _, line_break, piece = piece.partition("\n")
                within_line = not line_break
            if piece:
                within_line = not piece.endswith("\n")
                yield piece + "\n" * within_line


def _changed_file(line: str) -> ChangedFile:
    facts, *names = line.split("\t")
    old_mode, new_mode, _, _, letter = facts[1:].split(" ")
    if old_mode == new_mode or (letter in "AD" and "100644" in (old_mode, new_mode)):
        old_mode = new_mode = ""
    old_path = _unquoted(names[0]) if len(names) > 1 else None
    return ChangedFile(_unquoted(names[-1]), _STATUSES[letter[0]], old_path, old_mode, new_mode)


def _unquoted(name: str) -> str:
    """Git quotes a name as C does, and Python reads every escape that it uses."""
    return str(ast.literal_eval(name)) if name.startswith('"') else name


def _pathspec(path: str) -> str:
    """A name that is not UTF-8 has lost bytes on its way here, so those become wildcards."""
    if "\ufffd" not in path:
        return f":(top,literal){path}"
    return ":(top,glob)" + re.sub("\ufffd+", "*", re.sub(r"[\\*?\[]", r"\\\g<0>", path))
