"""What a check's output says: whether tests ran, what failed, and whether that got worse."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from quarterdeck.checks.signatures import lines_of, recognise, steady
from quarterdeck.model.task import CheckResult

MAX_FAILURES = 500
_CUT = "~ more failures than are listed"
_WHOLE_OUTPUT = 4000  # anything longer may be only the tail
_STOPPED = re.compile(r"timed out|signal|exit 13[479]$")  # a shell adds 128 to a signal

_NOT_MEANT_TO_RUN = re.compile(r"--(co|collect-only|no-run|list|listTests)|-(list|bench)(=.*)?")
# Each runner's summary. `n` is how many tests were executed.
_SUMMARIES = [
    re.compile(pattern)
    for pattern in (
        r"(?:=+ )?(?P<counts>\d+ [a-z]+(?:, \d+ [a-z ]+)*|no tests ran) in [\d.]+ ?s",  # pytest
        r"Tests:? +(?P<counts>\d+ .*(?:total|\(\d+\))|no tests)$",  # jest, vitest
        r"test result: \w+\. (?P<counts>\d+ passed; \d+ failed)",  # cargo
        r"(?P<n>\d+) (?:passing \(\d|failing$)",  # mocha
        r"(?P<n>\d+) tests? (?:passed|failed)$",  # ava
    )
]
_EXECUTED = re.compile(r"\b[1-9]\d* (passed|failed|xpassed|xfailed)")
# These totals include what is no test: unittest's skips, and a file with none for `node --test`.
_TOTAL = re.compile(r"Ran (\d+) tests? in [\d.]+s|[#ℹ] (?:pass|fail) +(\d+)$")
_NOT_TESTS = re.compile(
    r"(?:OK|NO TESTS RAN) \(skipped=(\d+)\)$|(?:ok \d+ -|✔) (?:/.*|\S+)\.[cm]?[jt]s( \(.*ms\))?$"
)
_NONE = re.compile(
    r"No tests found|(Error: )?No test files found|✘ Couldn.t find any files to test"
    r"|\d+ tests? (skipped|todo)$|1\.\.0\b|\? +\S+ +\[no test files\]|ok +.*\[no tests to run\]"
    r"|testing: warning: no tests to run|--- SKIP: |\S+ +coverage: 0\.0% of statements"
)
_GO_PACKAGE = re.compile(r"(ok|FAIL) +\S+ +(\(cached\)|[\d.]+s)(?!.*\[no tests to run\])")


def ran_no_tests(argv: Sequence[str], output: str) -> bool:
    """Only when a runner says so, and no other part of the output tells of a test that ran."""
    if any(map(_NOT_MEANT_TO_RUN.fullmatch, argv)):
        return False
    lines = [line.strip() for line in lines_of(output)]
    verbose_go = any(line.startswith("=== RUN") for line in lines)
    said_none, ran = False, 0
    for line in lines:
        if total := _TOTAL.match(line):
            said_none, ran = True, ran + int(total[1] or total[2])
        elif others := _NOT_TESTS.match(line):
            ran -= int(others[1] or 1)
        elif summary := next(filter(None, (p.match(line) for p in _SUMMARIES)), None):
            found = summary.groupdict()
            if int(found.get("n") or 0) or _EXECUTED.search(found.get("counts") or ""):
                return False
            said_none = True
        elif line.startswith(("--- PASS", "--- FAIL")) or (
            _GO_PACKAGE.match(line) and not verbose_go
        ):
            return False
        elif _NONE.match(line):
            said_none = True
    return said_none and ran <= 0


def failures(output: str) -> tuple[str, ...]:
    """What failed, in words that stay the same from run to run. Empty when nothing is known."""
    found = sorted(recognise(output))
    return tuple(found) if len(found) <= MAX_FAILURES else (*found[: MAX_FAILURES - 1], _CUT)


def no_worse(before: CheckResult, after: CheckResult) -> bool:
    """Whether a check that failed before the change fails in no new way. False when in doubt."""
    if before.status != "fail" or _CUT in before.failures + after.failures:
        return False
    counted = all(r.detail == f"exit {len(r.failures)}" for r in (before, after))  # as mocha does
    if (before.detail != after.detail and not counted) or _STOPPED.search(after.detail):
        return False
    if after.failures:
        known = Counter(after.failures) <= Counter(before.failures)
        return known and _counted(after.output) <= _counted(before.output)
    if before.failures:
        return False
    argv = shlex.split(after.command)
    if ran_no_tests(argv, before.output) and ran_no_tests(argv, after.output):
        return True
    return 0 < len(after.output) < _WHOLE_OUTPUT and _gist(before.output) == _gist(after.output)


def _counted(output: str) -> int:
    """The runner's own last count of failures, which takes in any that were not recognised."""
    for line in reversed(lines_of(output)):
        if any(summary.match(line.strip()) for summary in _SUMMARIES):
            return sum(map(int, re.findall(r"\b(\d{1,9}) (?:tests? )?(?:fail|error)", line)))
    return 0


def _gist(output: str) -> list[str]:
    return [steady(line) for line in lines_of(output)]
