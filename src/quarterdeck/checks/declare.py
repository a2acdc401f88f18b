"""Turning what the user wrote into checks."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from quarterdeck.config.commands import split_command
from quarterdeck.config.settings import CheckSettings
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Check, NamedCheck

MAX_CHECKS = 100


def declare(written: Iterable[str | CheckSettings | NamedCheck]) -> tuple[Check, ...]:
    checks = []
    for entry in written:
        settings = CheckSettings(entry) if isinstance(entry, str) else entry
        argv = split_command(settings.cmd)
        name = settings.name or os.path.basename(argv[0])
        checks.append(Check(name, argv, settings.timeout, settings.optional))
    return distinct(checks)


def distinct(checks: Iterable[Check]) -> tuple[Check, ...]:
    """Each check once, and each under a name of its own."""
    seen: Counter[str] = Counter()
    named = []
    for check in dict.fromkeys(checks):
        seen[check.name] += 1
        repeat = seen[check.name]
        named.append(replace(check, name=f"{check.name} {repeat}") if repeat > 1 else check)
    if len(named) > MAX_CHECKS:
        raise Refused("too_many_checks", f"A task can have at most {MAX_CHECKS} checks.")
    return tuple(named)


def joined(task: Sequence[Check], package: Sequence[Check]) -> tuple[Check, ...]:
    """A package's copy of one of the task's checks, which only warns, does not run beside it."""
    commands = {check.argv for check in task}
    return distinct((*task, *(c for c in package if not (c.optional and c.argv in commands))))
