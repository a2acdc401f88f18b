"""A package's loop: workspace, agent, our commit, checks, and failures sent back."""

import time
from collections.abc import Awaitable
from typing import Any

from msgspec.structs import replace

from quarterdeck.agents.catalog import ADAPTERS
from quarterdeck.checks.declare import distinct
from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import progress, prompts
from quarterdeck.engine.merging import merge_packages, task_base
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.engine.turn import AgentTurn
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Attempt, CheckResult, Package
from quarterdeck.model.text import count, plain
from quarterdeck.workspace.worktree import Worktree

ANSWER_CHARACTERS = 50_000


class PackageJob:
    def __init__(self, run: TaskRun, package_id: str) -> None:
        self._run, self._id = run, package_id
        self._spec = run.plan.package(package_id)
        self._attempt: Attempt | None = None  # while one is open

    @property
    def _package(self) -> Package:
        return self._run.task.package(self._id)

    @property
    def _checks(self) -> tuple[Check, ...]:
        whole = self._run.plan.checks if self._package.holds_all else ()
        return distinct((*whole, *self._spec.checks))

    async def work(self) -> None:
        """Returns once the package has succeeded; otherwise raises, and `halt` records why."""
        worktree = await self._worktree()
        async with Site.open(self._run, self._id, worktree) as site:
            if not self._package.prepared:
                assert self._package.commit
                self._update(message="Setting up")
                await site.prepare(self._package.commit)
                self._update(prepared=True, message="")
            site.require_programs(self._checks)
            while not await self._round(site):
                pass
        self._update(status=Status.SUCCEEDED, ended_at=time.time())

    def halt(self, halt: Halt) -> None:
        self._close_attempt(halt.status, halt.reason, halt.message)
        self._run.log(self._id, "fail", halt.message)
        package = progress.halted(self._package, halt)
        self._run.context.state.save(progress.updated(self._run.task, package))

    async def _worktree(self) -> Worktree:
        run = self._run
        if worktree := await run.worktree(self._package):
            worktree.release_lock()
            # Checks that were cut short may have written here, and a merge replaces the files.
            package = self._package
            if target := package.merge_in or (package.awaits_checks and package.commit):
                await worktree.preserve()
                await worktree.reset(target)
                self._take_merge()
            return worktree
        if self._package.workspace:
            run.log(self._id, "note", "The worktree is gone: starting again from its last commit.")
            await self._update(workspace=None, prepared=False)
        if self._package.start is None:
            await self._choose_start()
        self._take_merge()
        assert self._package.commit
        path = run.folder("worktrees", self._id)
        repository = await run.repository()
        worktree = await Worktree.create(repository, path, run.ref(self._id), self._package.commit)
        self._update(workspace=path)
        return worktree

    def _take_merge(self) -> None:
        if commit := self._package.merge_in:
            self._update(commit=commit, merge_in=None, prepared=False)

    async def _choose_start(self) -> None:
        """Its dependencies' work, merged. Where that conflicts, this agent resolves it."""
        base = await task_base(self._run)
        earlier = [self._run.task.package(name) for name in self._package.after]
        start, conflicts = await merge_packages(self._run, base, earlier)
        told = [prompts.resolve(conflicts, "The work of earlier parts")] if conflicts else []
        feedback = "\n\n".join(filter(None, (self._package.feedback, *told)))
        self._update(start=start, commit=start, conflicts=conflicts, feedback=feedback)

    async def _round(self, site: Site) -> bool:
        package = self._package
        agent = None if package.awaits_checks or package.by_hand else package.agent
        self._attempt = Attempt(self._run.id, self._id, package.attempts + 1, agent, time.time())
        status = progress.agent_status(package) if agent else Status.VERIFYING
        await self._update(attempts=self._attempt.number, status=status)
        if agent:
            await self._agent_turn(site)
        if not package.awaits_checks:
            await self._commit(site)
        results = await self._verify(site)
        verdict = summary(results)
        self._update(awaits_checks=False, checks=progress.without_output(results), message=verdict)
        if passed(results):
            self._close_attempt(Status.SUCCEEDED, None, verdict)
            self._update(conflicts=())
            return True
        self._close_attempt(Status.FAILED, Reason.CHECKS_FAILED, verdict)
        self._update(feedback=prompts.repair(results))
        if not self._package.rounds_left:
            message = f"{verdict}. No rework rounds are left: retry, or rework with advice."
            raise Halt(Reason.CHECKS_FAILED, message, Status.NEEDS_ATTENTION)
        left = self._package.rounds_left - 1
        self._run.log(self._id, "note", f"Sent back; {count(left, 'round')} left after this one.")
        self._update(rounds_left=left, message=f"{verdict}; sent back")
        return False

    async def _agent_turn(self, site: Site) -> None:
        assert self._attempt
        prompt = await self._prompt()
        turn = AgentTurn(self._run, site, self._attempt, self._checks)
        try:
            end = await turn.take(prompt)
        finally:
            self._attempt = turn.attempt
        self._attempt = replace(self._attempt, answer=plain(end.answer[-ANSWER_CHARACTERS:]))
        if end.failure is Reason.SESSION_LOST:
            self._update(session=None)
            raise Halt(end.failure, f"{end.message} A retry starts a new conversation.")
        if end.failure:
            raise Halt(end.failure, plain(end.message))

    async def _prompt(self) -> str:
        package = self._package
        if package.session:
            return prompts.follow_up(package)
        attempts = (
            await self._run.context.state.database.attempts(self._run.id) if package.after else []
        )
        reports = {a.package: a.answer for a in attempts if a.package in package.after and a.answer}
        # A plain program gets the brief as it was written.
        converses = ADAPTERS[self._spec.route.protocol].resumes
        rules = prompts.house_rules(self._checks) if converses else ""
        return prompts.opening(self._run.plan, package, reports, rules)

    async def _commit(self, site: Site) -> None:
        run, package = self._run, self._package
        assert self._attempt and package.start and package.commit
        message = f"{run.plan.title}\n\nPackage {self._id}, attempt {self._attempt.number}."
        commit, tree = await site.worktree.commit(package.commit, message)
        self._update(by_hand=False)
        self._attempt = replace(self._attempt, commit=commit, tree=tree)
        changed = await site.worktree.repository.changed_files(package.start, commit)
        run.update(changed_files=tuple(dict.fromkeys((*run.task.changed_files, *changed))))
        if not changed:
            self._update(commit=commit, feedback=prompts.NOTHING_CHANGED)
            raise Halt(Reason.NO_CHANGES, f"{self._attempt.agent or 'You'} changed no file.")
        # Durable before the checks start, or a crash would commit their files as the agent's.
        await self._update(
            commit=commit, feedback="", awaits_checks=True, status=Status.VERIFYING, message=""
        )

    async def _verify(self, site: Site) -> tuple[CheckResult, ...]:
        commit, repository = self._package.commit, site.worktree.repository
        assert self._attempt and commit
        results: tuple[CheckResult, ...]
        if unresolved := await repository.with_markers(commit, self._package.conflicts):
            detail, files = "conflict markers remain", "\n".join(unresolved)
            results = (CheckResult("merge", "fail", command="merge", detail=detail, output=files),)
        else:
            results = await site.judge(self._checks, commit)
        tree = self._attempt.tree or await repository.tree_of(commit)
        self._attempt = replace(self._attempt, commit=commit, tree=tree, checks=results)
        return results

    def _close_attempt(self, status: Status, reason: Reason | None, message: str) -> None:
        if attempt := self._attempt:
            self._attempt = None
            self._run.context.state.save(
                replace(
                    attempt, status=status, reason=reason, message=message, ended_at=time.time()
                )
            )

    def _update(self, **changes: Any) -> Awaitable[None]:
        attempt = [self._attempt] if self._attempt else []
        return self._run.update_package(self._id, *attempt, **changes)
