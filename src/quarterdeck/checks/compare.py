"""Reading a check's result in the light of how it went before the change."""

from collections.abc import Sequence

from msgspec.structs import replace

from quarterdeck.checks.output import no_worse
from quarterdeck.model.plan import Check
from quarterdeck.model.task import CheckResult


def against_base(
    checks: Sequence[Check], results: Sequence[CheckResult], base: Sequence[CheckResult] | None
) -> tuple[CheckResult, ...]:
    if base is None:
        return tuple(results)
    compared = []
    for check, after, before in zip(checks, results, base, strict=True):
        if before.status != "skip":
            after = replace(after, base=before.status)
        # Nobody asked for a derived check, so nobody is held to mending its old failures.
        if check.derived and after.status == before.status == "fail" and no_worse(before, after):
            after = replace(after, optional=True)
        elif check.derived and after.status == "skip" and before.status != "skip":
            after = replace(after, status="fail", optional=False)  # the change removed its tool
        compared.append(after)
    return tuple(compared)


def same_failures(first: Sequence[CheckResult], second: Sequence[CheckResult]) -> bool:
    def signature(results: Sequence[CheckResult]) -> list[object]:
        return [(each.name, each.detail, each.failures) for each in results if each.blocks]

    return signature(first) == signature(second)
