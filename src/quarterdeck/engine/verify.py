"""Checks with no agent. They run on a snapshot, in a worktree of their own."""

import os
from pathlib import Path

from msgspec.structs import replace

from quarterdeck.checks.declare import declare, distinct
from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import consent, judging
from quarterdeck.engine.engine import Engine
from quarterdeck.engine.findings import look_over
from quarterdeck.engine.review import work_so_far
from quarterdeck.engine.run import Run
from quarterdeck.engine.site import Site
from quarterdeck.model.errors import QuarterdeckError, Refused
from quarterdeck.model.findings import Findings
from quarterdeck.model.plan import Plan, Request
from quarterdeck.model.status import Halt
from quarterdeck.model.task import Verdict
from quarterdeck.system.environment import Environment
from quarterdeck.workspace.base import tree_of_files
from quarterdeck.workspace.folder import Folder

NAME = "(verify)"


async def verify_task(
    engine: Engine,
    task_id: int,
    request: Request,
    base: str | None,
    env: Environment,
    by_operator: bool,
    subject: str,
) -> Verdict:
    """The task's work so far, against the checks that were frozen for it."""
    task_run = await engine.open(task_id, env)
    if not (span := await work_so_far(task_run)):
        raise Refused("not_now", f"Task {task_id} has not started, so there is nothing to check.")
    plan = task_run.plan
    if not by_operator:
        consent.require_confined(plan, request, engine.planner.settings(), env)
    added = declare([*request.checks, *request.named_checks])
    checks = distinct((*(() if request.replace_checks else plan.checks), *added))
    if plan.request.in_place:
        plan = await _with_set_up(engine, plan, env)
    run = _run(engine, replace(plan, checks=checks), env, subject)
    return await _verify(run, span.new, await _base(engine, run, base) if base else span.old)


async def verify_project(
    engine: Engine,
    request: Request,
    base: str | None,
    env: Environment,
    by_operator: bool,
    subject: str,
) -> Verdict:
    """The project's files as they are now, uncommitted ones included."""
    try:
        plan, _ = await engine.planner.without_agents(request, env)
    except Refused as refusal:
        if refusal.code != "no_repository":
            raise
        plan, _ = await engine.planner.without_agents(replace(request, in_place=True), env)
        plan = await _with_set_up(engine, plan, env)
    engine.planner.trust.require(plan.declared)
    if not by_operator:
        consent.require_confined(plan, request, engine.planner.settings(), env)
    run = _run(engine, plan, env, subject)
    repository = await run.repository()
    if plan.request.in_place:
        tree = await Folder(repository, plan.root, run.ref(NAME)).current_tree()
    else:
        git = repository.outside.at(plan.root)
        index = await git.text("rev-parse", "--path-format=absolute", "--git-path", "index")
        tree = await tree_of_files(git, Path(index))
    commit = await repository.commit(tree, [plan.base] if plan.base else [], "Snapshot")
    return await _verify(run, commit, await _base(engine, run, base) if base else plan.base)


async def _with_set_up(engine: Engine, plan: Plan, env: Environment) -> Plan:
    """Work in place needs no set-up, but a copy of it does."""
    _, recipe = await engine.planner.without_agents(plan.request, env)
    engine.planner.trust.require([each for each in recipe.declared if each.part != "checks"])
    return replace(plan, setup=recipe.setup, copy=recipe.copy)


def _run(engine: Engine, plan: Plan, env: Environment, subject: str) -> Run:
    if not plan.checks:
        raise Refused("no_checks", "There are no checks to run. Give --check, or see `qd init`.")
    plan = replace(plan, request=replace(plan.request, read_only=False))
    run = Run(engine.context, f"verify.{os.urandom(4).hex()}", plan, env)
    run.subject = subject
    return run


async def _base(engine: Engine, run: Run, name: str) -> str:
    """A task's id stands for the commit that the task started from."""
    repository, commit = await run.repository(), None
    if name.isascii() and name.isdigit() and len(name) < 7:  # git abbreviates to seven
        name = (await engine.state.find(int(name))).base or name
    if "\0" not in name:
        git = repository.git if run.plan.request.in_place else repository.outside.at(run.plan.root)
        arguments = ("--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        commit = await git.text("rev-parse", *arguments, ok=(0, 1, 128))
    if not commit:
        raise Refused("bad_base", f"{name} names no commit or started task of this project.")
    return commit


async def _verify(run: Run, commit: str, base: str) -> Verdict:
    checks = run.plan.checks
    tree = await (repository := await run.repository()).tree_of(commit)
    changed = bool(base) and tree != await repository.tree_of(base)
    try:
        if changed:
            await judging.try_on_base(run, NAME, checks, base)
        async with Site.borrow(run, NAME, commit) as site:
            site.require_programs(checks)
            results = await site.run_checks(checks, commit)
            if changed:
                results = await judging.compare(site, checks, results, base)
    except Halt as halt:
        raise QuarterdeckError(str(halt.reason), halt.message) from None
    findings = await look_over(run, base, commit) if changed else Findings()
    return Verdict(passed(results), summary(results), tree, base, results, findings)
