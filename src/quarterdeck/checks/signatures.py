"""Picking the failures out of what test runners, linters and compilers print."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

_WIDTH = 400  # no pattern sees more of a line, which keeps the whole linear

Lines = list[str]

# A shallow path in a test's name, such as `GET /users/new`, tells it from others and so stays.
_WORKTREE = re.compile(r"(?:file://)?(?<![\w.>-])/(?:[^\s/:'\"()][^/:'\"()]*+/){3,}+|/tmp/[^\s/]+")
_UNSTEADY = re.compile(
    r"\(?\b\d+(\.\d+)? ?(ms|s|seconds)\b\)?|\b0x[0-9a-f]+|:\d+(:\d+)?\b|\bline \d+"
    r"|\d{4}-\d\d-\d\dT[\w.:-]+"
)


def lines_of(output: str) -> Lines:
    lines = (line[:_WIDTH].rstrip() for line in output.replace("\t", " ").splitlines())
    return [line for line in lines if line]


def steady(text: str) -> str:
    """Without times, addresses, line numbers and the folders of absolute paths."""
    return " ".join(_UNSTEADY.sub("", _WORKTREE.sub("", text)).split())


def recognise(output: str) -> list[str]:
    lines = lines_of(output)
    return [steady(failure)[:200] for reader in _READERS for failure in reader(lines)]


def _matching(*patterns: str) -> Callable[[Lines], Iterator[str]]:
    """A reader of failures that take one line each. The first pattern that finds any is used."""
    compiled = [re.compile(pattern) for pattern in patterns]

    def read(lines: Lines) -> Iterator[str]:
        for pattern in compiled:
            if found := list(filter(None, map(pattern.match, lines))):
                return (" ".join(filter(None, match.groups())) for match in found)
        return iter(())

    return read


def _mocha(lines: Lines) -> Iterator[str]:
    """After the count, each title is spread over lines and ends with a colon."""
    listing, title = False, list[str]()
    for line in lines:
        if re.fullmatch(r" +\d+ (passing .*|failing)", line):
            listing = line.endswith("failing")
        elif listing and (start := re.match(r"  \d+\) (.*)", line)):
            title = [start[1]]
        elif title:
            title.append(line.strip())
        if title and (line.endswith(":") or len(title) > 10):
            yield " ".join(title).removesuffix(":")
            title = []


def _jest(lines: Lines) -> Iterator[str]:
    file = ""
    for line in lines:
        if line == "Summary of all failing tests":
            return
        if heading := re.match(r" ?(FAIL|PASS) +(\S.*)", line):
            file = heading[2]
        elif file and line.startswith("  ● ") and line != "  ● Console":
            yield f"{file} {line[4:]}"


def _tap(lines: Lines) -> Iterator[str]:
    """tape numbers assertions, and names their test in a comment above them."""
    test = ""
    for line in lines:
        if line.startswith("# "):
            test = line[2:]
        elif failed := re.match(r" *not ok \d+ (- )?(?!.*# (?:TODO|SKIP))(.*)", line):
            yield failed[2] if failed[1] else f"{test} {failed[2]}"


def _eslint(lines: Lines) -> Iterator[str]:
    file = ""
    for line in lines:
        if problem := re.match(r" +\d+:\d+ +(error|warning) +(.*)", line):
            if problem[1] == "error" or any("too many warnings" in end for end in lines[-5:]):
                yield f"{file.rpartition('/')[2]} {problem[2]}"
        elif not line.startswith(" "):
            file = line


def _arrows(lines: Lines) -> Iterator[str]:
    """rustc, clippy and ruff put the place on the line after the message."""
    for message, line in pairwise(lines):
        place = re.match(r" *--> (.+?):\d+:\d+$", line)
        if place and not message.startswith(("warning", "note", "help", " ")):
            yield f"{place[1]} {message.replace('[*] ', '')}"


def _go_tests(lines: Lines) -> Iterator[str]:
    """A package is named after its tests."""
    failed: list[str] = []
    for line in lines:
        if test := re.match(r" *--- FAIL: (\S+)|(panic: .*)", line):
            failed.append(test[1] or test[2])
        elif package := re.match(r"FAIL (\S+) (\[\w+ failed\]|[\d.]+s)$", line):
            yield from (f"{package[1]} {name}" for name in failed or [package[2]])
            failed = []
    yield from failed


_READERS = (
    _matching(  # pytest, with its short summary or without
        r"((?:SUB)?FAILED|ERROR)(?:[(\[].*?[)\]])? "
        r"([^\s:]+\.\w+(?:::[^\s\[]+(?:\[.*?\])?)?)(?: - |$)",
        r"_{3,} (\S.*?) _{3,}$",
    ),
    _matching(r"(FAIL|ERROR|UNEXPECTED SUCCESS): (\S+ \(.*)"),  # unittest
    _jest,
    _matching(r" FAIL  (.+(?: > .+| \[ .+ \]))$"),  # vitest
    _mocha,
    _tap,
    _matching(r" *✖ (?!failing tests:|\d+ problems? )(.*)"),  # node --test as `spec`, xo
    _matching(r" *✘ (?:\[fail\]: )?(?!Couldn.t find any files)(.*)"),  # ava
    _matching(r"test (.+) \.\.\. FAILED$", r"---- (.+) stdout ----$"),  # cargo test
    _go_tests,
    _arrows,
    _eslint,
    _matching(r"(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) error (TS\d+: .*)"),  # tsc
    _matching(r"(\S.*?\.\w+):(?:\d+:){0,2} (?:fatal )?error: (.*)"),  # mypy, C compilers
    _matching(
        r"(?:\./)?(\S.*?\.(?:pyi?|ipynb)):\d+:\d+: ([A-Z]+\d+|[a-z-]+:) (?:\[\*\] )?(.*)"
    ),  # ruff too
    _matching(r"(?:vet: )?(?:\./)?(\S+\.go):\d+:\d+: (.*)"),  # go vet, go build
    _matching(  # what ends or spoils a run without being a test
        r"(Interrupted: |INTERNALERROR|Fatal Python error|Segmentation fault|FATAL ERROR"
        r"|FAIL Required test coverage|ERROR: Coverage|Jest: .*threshold|⎯+ Unhandled \w+"
        r"| *process didn't exit successfully|!+ .*(?:Interrupt|stopping after|Exit))"
    ),
)
