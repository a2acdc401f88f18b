"""Committing what a round changed, and judging that commit."""

import asyncio

from msgspec.structs import replace

from quarterdeck.checks.stack import is_manifest
from quarterdeck.engine import (
    judging,
    prompts,
    test_first,
)
from quarterdeck.engine.findings import look_over
from quarterdeck.engine.job import PackageJob
from quarterdeck.engine.judging import Results
from quarterdeck.engine.merging import unresolved_conflicts
from quarterdeck.engine.site import Site
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.text import one_line

LISTED_IGNORED = 200


async def commit_work(job: PackageJob, site: Site) -> None:
    run, package, repository = job.run, job.package, site.workspace.repository
    assert job.attempt and package.commit
    message = f"{run.plan.title}\n\nPackage {job.id}, attempt {job.attempt.number}."
    commit, tree = await site.workspace.commit(package.commit, message)
    if job.attempt.agent and await test_first.undo_edits(run, job.id, site.workspace, commit):
        commit, tree = await site.workspace.commit(package.commit, message)
    job.attempt = replace(job.attempt, commit=commit, tree=tree)
    job.update(commit=commit, by_hand=False)
    changed = await repository.changed_files(job.base, commit)
    known = () if job.whole else run.task.changed_files
    run.update(changed_files=tuple(dict.fromkeys((*known, *changed))))
    if not changed and run.plan.require_changes and not package.holds_all:
        _halt_unchanged(job, site, "")
    # A result that had passed, sent back by the operator, must not come back as it was.
    reworked = job.attempt.agent and run.task.branch and package.feedback in package.remarks
    if reworked and run.plan.require_changes and tree == await repository.tree_of(package.commit):
        _halt_unchanged(job, site, " Recheck makes the earlier result ready to land again.")
    # Durable before the checks start, or a crash would commit their files as the agent's.
    await job.update(feedback="", awaits_checks=True, status=Status.VERIFYING, message="")


def _halt_unchanged(job: PackageJob, site: Site, advice: str) -> None:
    assert job.attempt
    message = f"{job.attempt.agent or 'You'} changed no file"
    if ignored := site.workspace.left_behind:
        message += f" but {one_line(', '.join(ignored), 200)}, which git ignores"
    if said := one_line(job.attempt.answer, 200):
        message += f", and said: {said.rstrip('.')}"
    job.update(feedback=job.package.feedback or prompts.NOTHING_CHANGED)
    raise Halt(Reason.NO_CHANGES, f"{message}.{advice}")


async def judge_work(job: PackageJob, site: Site) -> Results:
    commit, repository = job.package.commit, site.workspace.repository
    assert job.attempt and commit
    findings = await look_over(job.run, job.base, commit)
    ignored = site.workspace.left_behind[:LISTED_IGNORED]
    warnings = (*findings.warnings, *await site.undo_edited_copies())
    job.attempt = replace(
        job.attempt,
        commit=commit,
        tree=await repository.tree_of(commit),
        findings=replace(findings, ignored=ignored, warnings=warnings),
    )
    results = await _run_checks(job, site, commit)
    job.attempt = replace(job.attempt, checks=results)
    return results


async def _run_checks(job: PackageJob, site: Site, commit: str) -> Results:
    package, repository = job.package, site.workspace.repository
    assert job.attempt and package.prepared
    if conflict := await unresolved_conflicts(repository, package, not job.attempt.agent):
        return (conflict,)
    job.reinstalled = await site.drop_undeclared()
    if (
        job.reinstalled
        or site.needs_set_up
        or (
            job.run.plan.setup
            and any(map(is_manifest, await repository.changed_files(package.prepared, commit)))
        )
    ):
        if failure := await site.set_up(commit):
            return (failure,)  # it worked before the agent changed the manifest
        job.update(prepared=commit)
    try:
        results = await site.run_checks(job.checks, commit)
    except asyncio.CancelledError:
        # Their files are gone, so whatever differs by the time of a retry is the operator's.
        job.update(awaits_checks=False, by_hand=True)
        raise
    base = test_first.base_for(job.run, job.id, results) or job.base
    results = await judging.compare(site, job.checks, results, base)
    if job.spec.must_fail:
        return (await test_first.verdict(job.run, job.id, results),)
    return results
