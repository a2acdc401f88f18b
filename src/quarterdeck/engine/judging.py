"""A verdict on a commit: its checks, read against the same checks on its base."""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from weakref import WeakValueDictionary

import msgspec

from quarterdeck.checks.compare import against_base
from quarterdeck.checks.run import NOT_STARTED
from quarterdeck.engine.run import Run
from quarterdeck.engine.site import Site
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import duration
from quarterdeck.store.rows import Baseline
from quarterdeck.workspace.worktree import Worktree

Results = tuple[CheckResult, ...]

_being_run: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


async def run_on_base(site: Site, checks: Sequence[Check], base: str) -> Results:
    """In a workspace that is still at `base`. Failing there is normal; not starting is not."""
    site.require_programs(checks)
    if not checks:
        return ()
    run, key = site.run, await _key(site.run, checks, base)
    async with _being_run.setdefault(key, asyncio.Lock()):
        if known := await run.context.state.database.baseline(key):
            return known
        results = await site.run_checks(checks, base)
        for result in results:
            if result.blocks and result.detail == NOT_STARTED:
                raise Halt(
                    Reason.SETUP_FAILED, f"The check `{result.name}` failed. {result.output}"
                )
        states = ", ".join(f"{result.name} {result.status}" for result in results)
        run.log(site.name, "note", f"Before the change: {states}.")
        await run.context.state.save(Baseline(key, results))
        return results


async def compare(site: Site, checks: Sequence[Check], results: Results, base: str) -> Results:
    """The results with their base's, which are found now only if the verdict depends on them."""
    if not checks:
        return ()
    run, key = site.run, await _key(site.run, checks, base)
    before = await run.context.state.database.baseline(key)
    in_doubt = any(c.derived and r.status != "pass" for c, r in zip(checks, results, strict=True))
    if before is None and in_doubt and isinstance(site.workspace, Worktree):
        await try_on_base(run, site.name, checks, base)
        before = await run.context.state.database.baseline(key)
    results = against_base(checks, results, before)
    for result in results:
        words = (result.status, result.detail, duration(result.seconds), result.comparison)
        verdict = f"{result.name}: {', '.join(filter(None, words))}"
        run.log(site.name, "pass" if result.status == "pass" else "fail", verdict)
        if result.blocks:
            run.log(site.name, "output", result.output[-2000:])
    return results


async def try_on_base(run: Run, name: str, checks: Sequence[Check], base: str) -> None:
    """In a worktree of its own. A base that cannot be checked excuses nothing."""
    if not await run.context.state.database.baseline(await _key(run, checks, base)):
        with suppress(Halt), run.step("Checking the base, to compare"):
            async with Site.borrow(run, name, base) as site:
                await run_on_base(site, checks, base)


async def _key(run: Run, checks: Sequence[Check], base: str) -> str:
    plan, tree = run.plan, await (await run.repository()).tree_of(base)
    facts = (plan.git_dir, tree, plan.subfolder, plan.setup, plan.copy, plan.sandbox, checks)
    return hashlib.sha256(msgspec.json.encode((*facts, plan.launcher))).hexdigest()
