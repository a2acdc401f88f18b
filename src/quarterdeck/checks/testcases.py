"""Finding the tests in source files, and those that a change removes or switches off."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from quarterdeck.model.findings import Finding

_WIDTH = 500
_JS = r"\.[cm]?[jt]sx?"
_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|specs?|testdata|fixtures|e2e)/")


@dataclass(frozen=True)
class _Language:
    files: re.Pattern[str]
    case: re.Pattern[str]  # its last group is the name
    skip: re.Pattern[str]


def _language(files: str, case: str, skip: str) -> _Language:
    return _Language(re.compile(files), re.compile(case), re.compile(skip))


_PYTHON = _language(
    r"(^|/)(test[^/]*|[^/]*_tests?)\.py$",
    r"(?:async )?def (test\w*)",
    r"\bmark\.(skip|xfail)|\bpytest\.(skip|xfail|importorskip|exit)\(|\bunittest\.skip|^@skip"
    r"|\.skipTest\(|\bSkipTest\b|\bexpectedFailure\b|\b__test__ *= *False",
)
_JAVASCRIPT = _language(
    rf"(^|/)(tests?|__tests__|specs?)/.*{_JS}$|(^|[/._-])(tests?|spec){_JS}$|(^|/)test-[^/]*{_JS}$",
    r"(?:await )?(?:t\.)?[xf]?(?:it|test|specify)(?:\.\w+)*(?:\(.*?\))??"
    r"""\( *(?P<quote>["'`])(.*?)(?<!\\)(?P=quote)"""
    r"|(?:it|test)\.each\b",  # with its table and name on later lines
    r"\b(it|test|describe|suite|context|t|this|ctx)(\.\w+)?\.(skip|skipIf|todo|fixme|failing|fails)\b"
    r"""|^x(it|test|describe)\(|["'`], *\{ *(skip|todo):(?! *false)""",
)
_GO = _language(
    r"_test\.go$", r"func ((?:Test|Fuzz|Example)\w*)\(", r"\.Skip(f|Now)?\(|^//go:build "
)
_RUST = _language(
    r"\.rs$", r"(?:pub )?(?:async )?fn (\w+)", r"^#\[ignore\b|^#!?\[cfg\((any\(\)|false)"
)
_OTHER = re.compile(
    r"(_(test|spec)\.(rb|exs|dart|c|cc|cpp)|Tests?\.(java|kt|cs|php|swift)|\.bats)$"
)
_ONLY = re.compile(r"^(await )?((it|test|describe|suite|context)(\.\w+)?\.only\b|f(it|describe)\()")
_NAME_ON_NEXT_LINE = re.compile(r"""\((\r?\n)[ \t]*+(["'`][^\r\n]*)""")
_RUST_TEST = re.compile(r"#\[(\w+::)?(test|rstest)\b")
_UNCOLLECTED_CLASS = re.compile(r"class (?!Test)\w+(\((object)?\))?:")


@dataclass
class _Case:
    name: str
    path: str
    line: int
    indent: int
    skips: list[int]
    body: list[str]


@dataclass
class _Suite:
    cases: list[_Case] = field(default_factory=list)
    skips: list[tuple[str, str, int]] = field(default_factory=list)  # outside any test
    only: list[tuple[str, str, int]] = field(default_factory=list)  # each: text, path, line


def in_tests(path: str) -> bool:
    return is_test_file(path) or bool(_TEST_FOLDER.search(path))


def is_test_file(path: str) -> bool:
    return bool(_OTHER.search(path)) or _language_of(path) not in (None, _RUST)


def may_hold_tests(path: str) -> bool:
    return _language_of(path) is not None


def has_tests(path: str, text: str) -> bool:
    return bool(_read({path: text}).cases)


def weakened(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Finding]:
    """Over all the changed files at once, so that a test may move from one to another."""
    before, after = _read(old), _read(new)
    yield from _removed(before.cases, after.cases)
    known = {case.name for case in before.cases}
    allowed = Counter(case.name for case in before.cases for _ in case.skips)
    for case in after.cases:
        allowed[case.name] -= len(case.skips)
        if case.skips and case.name in known and allowed[case.name] < 0:
            yield Finding("skipped_test", f"skips the test {case.name}", case.path, case.skips[-1])
    with_known = {case.path for case in after.cases if case.name in known}
    for path, line in _fresh(before.skips, after.skips):
        if path in with_known:
            yield Finding("skipped_test", "skips a group of tests", path, line)
    for path, line in _fresh(before.only, after.only):
        yield Finding("skipped_test", "runs only some tests and skips the rest", path, line)


def _removed(before: list[_Case], after: list[_Case]) -> Iterator[Finding]:
    """A test is still there if its name is, or its body, which then gets the old name back."""
    gone, by_body = _unmatched(before, after), defaultdict(list)
    for case in _unmatched(after, before):
        by_body[tuple(case.body)].append(case)
    for case in gone:
        if renamed := by_body[tuple(case.body)]:
            renamed.pop().name = case.name
        else:
            yield Finding("removed_test", f"removes the test {case.name}", case.path)


def _unmatched(cases: list[_Case], others: list[_Case]) -> list[_Case]:
    in_file = Counter((other.path, other.name) for other in others)
    anywhere = Counter(other.name for other in others)
    unmatched = []
    for case in sorted(cases, key=lambda case: (case.path, case.name) not in in_file):
        anywhere[case.name] -= 1
        if anywhere[case.name] < 0:
            unmatched.append(case)
    return unmatched


def _fresh(
    before: list[tuple[str, str, int]], after: list[tuple[str, str, int]]
) -> Iterator[tuple[str, int]]:
    allowed = Counter(text for text, _, _ in before)
    for text, path, line in after:
        allowed[text] -= 1
        if allowed[text] < 0:
            yield path, line


def _language_of(path: str) -> _Language | None:
    return next((x for x in (_PYTHON, _JAVASCRIPT, _GO, _RUST) if x.files.search(path)), None)


def _read(files: Mapping[str, str]) -> _Suite:
    suite = _Suite()
    for path, text in files.items():
        if language := _language_of(path):
            _read_file(suite, language, path, text)
    return suite


def _read_file(suite: _Suite, language: _Language, path: str, text: str) -> None:
    case: _Case | None = None
    marks: list[tuple[str, int]] = []  # the decorators or attributes since the last statement
    mark_indent, collected = 0, True
    for number, indent, line in _code(text, language):
        if _ONLY.match(line) and language is _JAVASCRIPT:
            suite.only.append((line, path, number))
        continues = line.startswith((")", "]"))
        if case and (indent > case.indent or continues):
            case.body.append(line)
            case.skips += [number] * bool(language.skip.search(line))
            continue
        case = None
        if line.startswith(("@", "#[")) and not language.case.search(line):
            marks.append((line, number))
            mark_indent = indent
            continue
        if marks and (indent > mark_indent or continues):
            marks.append((line, number))
            continue
        marked, marks = [*marks, (line, number)], []
        skips = [(mark, path, at) for mark, at in marked if language.skip.search(mark)]
        if language is _PYTHON and not indent:
            collected = not _UNCOLLECTED_CLASS.match(line)
        found = language.case.search(line) if line[0] in "#@" else language.case.match(line)
        is_test = language is not _RUST or any(_RUST_TEST.match(mark) for mark, _ in marked)
        if found and is_test and collected:
            name = (found.groups()[-1] or found[0])[:100]
            case = _Case(
                name, path, number, indent, [at for *_, at in skips], [line[found.end() :]]
            )
            suite.cases.append(case)
        else:
            suite.skips += skips


def _code(text: str, language: _Language) -> Iterator[tuple[int, int, str]]:
    """Each line's number, indent and text, less comments and, in Python, long strings."""
    comment = "#" if language is _PYTHON else "//"
    closer = ""
    text = _NAME_ON_NEXT_LINE.sub(r"(\2\1", text) if language is _JAVASCRIPT else text
    for number, raw in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        line = raw.strip()
        if closer:
            closer = "" if closer in line else closer
        elif language is not _PYTHON and line.startswith("/*"):
            closer = "" if "*/" in line else "*/"
        elif line and (not line.startswith(comment) or line.startswith("//go:build ")):
            if language is _PYTHON:
                closer = next((q for q in ('"""', "'''") if line.count(q) % 2), "")
            yield number, len(raw) - len(raw.lstrip()), line[:_WIDTH]
