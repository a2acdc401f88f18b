"""What deserves a look in the lines that a change adds."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from quarterdeck.checks.secrets import secret_in
from quarterdeck.checks.stack import is_manifest
from quarterdeck.checks.testcases import in_tests
from quarterdeck.model.findings import FileChange, Finding

MAX_PER_KIND = 20
LARGE_FILE_LINES = 1000
LARGE_CHANGE_LINES = 3000
LARGE_CHANGE_FILES = 100
_WINDOW = 2000

_HUNK = re.compile(r"@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_TODO = re.compile(r"(?:#|//|/\*|<!--|--|^\s*\*)\s{0,8}(TODO|FIXME|XXX|HACK)\b")
_DEBUG_BY_SUFFIX = {
    "py": r"^\s*(breakpoint\(\)|import i?pdb\b|i?pdb\.set_trace\(|print\(f?.\W{0,4}(DEBUG|debug))",
    "js jsx mjs cjs ts tsx mts cts vue svelte": r"^\s*(debugger\b|console\.(log|debug|trace)\()",
    "rs": r"\b(dbg!)\(",
    "go": r"^\s*(spew\.Dump\(|println\()",
    "rb": r"^\s*(binding\.(pry|irb)|byebug)\b",
    "php": r"^\s*(var_dump\(|dd\()",
}
_DEBUG = {
    suffix: re.compile(pattern)
    for suffixes, pattern in _DEBUG_BY_SUFFIX.items()
    for suffix in suffixes.split()
}
_PRINTS_BY_DESIGN = re.compile(r"(^|/)(bin|cli|scripts?|examples?|bench\w*)[/.]")
_GENERATED = re.compile(r"(^|/)(vendor|node_modules|dist)/|\.(min\.\w+|map|snap|svg)$")
_PROSE = (".md", ".mdx", ".rst", ".txt")


def warnings(changes: Sequence[FileChange], patch: str) -> tuple[Finding, ...]:
    """`patch` is what `git diff -U0` prints, and may be cut short."""
    totals: Counter[str] = Counter()
    kept = []
    for finding in (*_in_lines(patch), *_large(changes)):
        totals[finding.kind] += 1
        if totals[finding.kind] <= MAX_PER_KIND:
            kept.append(finding)
    for kind, total in totals.items():
        if total > MAX_PER_KIND:
            kept.append(Finding(kind, f"and {total - MAX_PER_KIND} more of the kind `{kind}`"))
    return tuple(sorted(kept, key=lambda finding: finding.kind != "secret"))


def _in_lines(patch: str) -> Iterator[Finding]:
    """No line is quoted: any of them could hold a secret."""
    for path, lines in _added_lines(patch):
        written = not _generated(path)
        code, guess = written and not path.endswith(_PROSE), written and not in_tests(path)
        debug = _DEBUG.get(path.rpartition(".")[2]) if code else None
        prints = _PRINTS_BY_DESIGN.search(path)
        for number, line in lines:
            if secret := secret_in(line, guess):
                yield Finding("secret", f"looks like {secret}", path, number)
            if code and (todo := _TODO.search(line, 0, _WINDOW)):
                yield Finding("todo", f"adds a {todo[1]} comment", path, number)
            statement = debug.search(line, 0, _WINDOW) if debug else None
            if statement and not (prints and statement[1].startswith("console")):
                name = statement[1].partition("(")[0]
                yield Finding("debug", f"adds a debug statement ({name})", path, number)


def _large(changes: Sequence[FileChange]) -> Iterator[Finding]:
    sizes = {c.path: c.added + c.removed for c in changes if not _generated(c.path)}
    for path, lines in sizes.items():
        if lines > LARGE_FILE_LINES:
            yield Finding("large_file", f"{lines} lines changed in one file", path)
    if (lines := sum(sizes.values())) > LARGE_CHANGE_LINES or len(changes) > LARGE_CHANGE_FILES:
        yield Finding("large_change", f"a very large change: {lines} lines, {len(changes)} files")


def _generated(path: str) -> bool:
    locks = is_manifest(path) and re.search(r"lock|\.sum$|shrinkwrap", path.rpartition("/")[2])
    return bool(locks or _GENERATED.search(path))


def _added_lines(patch: str) -> list[tuple[str, list[tuple[int, str]]]]:
    files: list[tuple[str, list[tuple[int, str]]]] = []
    number, in_header = 0, True  # in a hunk, `+++ ` is an added line that starts with `++ `
    for line in patch.split("\n"):
        if line.startswith("diff --git "):
            in_header = True
        elif in_header and line.startswith("+++ "):
            files.append((_path(line[4:]), []))
        elif line.startswith("@@") and (hunk := _HUNK.match(line)):
            number, in_header = int(hunk[1]), False
        elif not in_header and files and line.startswith(("+", " ")):
            if line[0] == "+" and len(line) > 4:
                files[-1][1].append((number, line[1:]))
            number += 1
    return files


def _path(written: str) -> str:
    """Git quotes an unusual name as C would, and ends one that has spaces with a tab."""
    written = written.removesuffix("\t")
    if written.startswith('"') and written.endswith('"'):
        escaped = written[1:-1].encode(errors="replace")
        written = (
            codecs.decode(escaped, "unicode_escape").encode("latin-1").decode(errors="replace")
        )
    return written.removeprefix("b/")
