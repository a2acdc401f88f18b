"""Looking over a change: its size, what to warn of, and whether it edits its own judge."""

import asyncio

from quarterdeck.checks import judge
from quarterdeck.checks.warnings import warnings
from quarterdeck.engine.run import Run
from quarterdeck.model.findings import Findings

PATCH_CHARACTERS = 4_000_000


async def look_over(run: Run, old: str, new: str) -> Findings:
    if (old, new) not in run.findings:
        run.findings[old, new] = await _look_over(run, old, new)
    return run.findings[old, new]


async def _look_over(run: Run, old: str, new: str) -> Findings:
    plan, repository = run.plan, await run.repository()
    if not (changes := await repository.changes(old, new)):
        return Findings()
    checks = (*plan.checks, *(check for package in plan.packages for check in package.checks))
    commands = list(dict.fromkeys((*(check.argv for check in checks), *plan.setup)))
    paths = judge.paths_to_read(changes, commands, plan.subfolder)
    before, after = await repository.texts(old, paths), await repository.texts(new, paths)
    adds = any(change.added for change in changes)
    patch = await repository.added_lines(old, new, PATCH_CHARACTERS) if adds else ""

    def read() -> Findings:
        flags = judge.flags(changes, commands, plan.subfolder, before, after)
        return Findings(changes, warnings(changes, patch), flags)

    return await asyncio.to_thread(read) if paths or patch else read()
