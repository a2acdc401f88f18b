"""Running one check, and saying what a set of results amounts to."""

import asyncio
import shlex
import time
from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.checks.output import failures, ran_no_tests
from quarterdeck.model.plan import Check
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import count, duration, plain
from quarterdeck.system.process import CannotStart, Launcher, Program
from quarterdeck.system.scrub import scrub

READ_BYTES = 1_000_000
KEPT_CHARACTERS = 16_000
NOT_STARTED = "could not start"


async def run_check(launcher: Launcher, check: Check, program: Program) -> CheckResult:
    started = time.monotonic()
    result = CheckResult(check.name, "fail", check.optional, command=shlex.join(check.argv))
    try:
        done = await launcher.run(
            program, timeout=check.timeout, keep=READ_BYTES, merge_stderr=True
        )
        if program.policy and done.code == 1 and done.stdout.startswith(b"bwrap: "):
            raise CannotStart(check.argv[0], done.stdout.decode(errors="replace").strip())
    except CannotStart as error:
        result = replace(result, detail=NOT_STARTED, output=plain(error.message))
        skipped = check.optional or check.derived
        return replace(result, status="skip", optional=True) if skipped else result
    result = replace(result, seconds=time.monotonic() - started - done.waited)
    if len(done.stdout) < KEPT_CHARACTERS:
        return _read(result, check, done.code, done.stdout)
    return await asyncio.to_thread(_read, result, check, done.code, done.stdout)


def _read(result: CheckResult, check: Check, code: int | None, data: bytes) -> CheckResult:
    output = scrub(plain(data.decode(errors="replace"))).rstrip()
    result = replace(result, output=output[-KEPT_CHARACTERS:])
    if code is None:
        detail = f"timed out after {duration(check.timeout)}"
    elif code == 0:
        if not ran_no_tests(check.argv, output):
            return replace(result, status="pass", detail="exit 0")
        detail = "it ran no test"
    else:
        detail = f"exit {code}" if code > 0 else f"killed by signal {-code}"
    return replace(result, detail=detail, failures=failures(output))


def passed(results: Sequence[CheckResult]) -> bool:
    return not any(result.blocks for result in results)


def checked(results: Sequence[CheckResult]) -> bool:
    """Whether anything could have stopped the work: checks that only warn cannot."""
    return any(not result.optional for result in results)


def summary(results: Sequence[CheckResult]) -> str:
    if failed := [result.name for result in results if result.blocks]:
        return f"{count(len(failed), 'check')} failed: {', '.join(failed)}"
    good = sum(result.status == "pass" for result in results)
    words = [f"{count(good, 'check')} passed" if checked(results) else "Unchecked"]
    words += [
        f"{result.name} failed already"
        if result.base == "fail"
        else f"optional {result.name} failed"
        for result in results
        if result.status == "fail"
    ]
    return "; ".join(words)
