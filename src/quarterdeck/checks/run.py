"""Running one check, and saying what a set of results amounts to."""

import shlex
import time
from collections.abc import Sequence

from quarterdeck.model.plan import Check
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import count, duration, plain
from quarterdeck.system.process import CannotStart, Launcher, Program

OUTPUT_BYTES = 16_000


async def run_check(launcher: Launcher, check: Check, program: Program) -> CheckResult:
    started, command = time.monotonic(), shlex.join(check.argv)
    try:
        done = await launcher.run(
            program, timeout=check.timeout, keep=OUTPUT_BYTES, merge_stderr=True
        )
    except CannotStart as error:
        return CheckResult(
            check.name,
            "skip" if check.optional else "fail",
            check.optional,
            0,
            command,
            error.message,
        )
    if done.code is None:
        detail = f"timed out after {duration(check.timeout)}"
    else:
        detail = f"exit {done.code}" if done.code >= 0 else f"killed by signal {-done.code}"
    return CheckResult(
        check.name,
        "pass" if done.code == 0 else "fail",
        check.optional,
        time.monotonic() - started,
        command,
        detail,
        plain(done.stdout.decode(errors="replace")).rstrip(),
    )


def passed(results: Sequence[CheckResult]) -> bool:
    return not any(result.blocks for result in results)


def checked(results: Sequence[CheckResult]) -> bool:
    """Whether anything could have stopped the work: optional checks cannot."""
    return any(not result.optional for result in results)


def summary(results: Sequence[CheckResult]) -> str:
    if failed := [result.name for result in results if result.blocks]:
        return f"{count(len(failed), 'check')} failed: {', '.join(failed)}"
    good = sum(result.status == "pass" for result in results)
    words = (
        f"{count(good, 'check')} passed"
        if checked(results)
        else "unchecked, as no check is required"
    )
    warnings = [result.name for result in results if result.status == "fail"]
    return f"{words}; optional {', '.join(warnings)} failed" if warnings else words
