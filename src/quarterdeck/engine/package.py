"""A package's loop: agent, our commit, checks, and failures sent back."""

import time

from quarterdeck.checks.compare import same_failures
from quarterdeck.checks.run import passed, summary
from quarterdeck.engine import chain, judging, progress, prompts, test_first
from quarterdeck.engine.answering import settle_answer
from quarterdeck.engine.board.attending import attending
from quarterdeck.engine.committing import commit_work, judge_work
from quarterdeck.engine.job import PackageJob
from quarterdeck.engine.opening import bring_up_to_date, open_workspace
from quarterdeck.engine.parking import Parked, park
from quarterdeck.engine.prompting import take_turns
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Attempt
from quarterdeck.model.text import count
from quarterdeck.workspace.base import Workspace
from quarterdeck.workspace.worktree import Worktree


class PackageLoop:
    def __init__(self, run: TaskRun, package_id: str) -> None:
        self._job = PackageJob(run, package_id)
        self._failed: list[Attempt] = []

    async def work(self) -> None:
        """Returns once the package has succeeded; otherwise raises, and `halt` records why."""
        job = self._job
        run, package = job.run, job.package
        if run.plan.nowhere:
            await self._round(None)
        elif package.read_only and package.after and not await bring_up_to_date(run, job.id):
            job.again = True
        else:
            await self._work_in_workspace()
        if job.again or job.has_mail:
            job.update(status=Status.QUEUED, by_hand=False)
        else:
            job.update(status=Status.SUCCEEDED, by_hand=False, ended_at=time.time())

    async def _work_in_workspace(self) -> None:
        job = self._job
        await test_first.catch_up(job.run, job.id)
        workspace = await open_workspace(job.run, job.id)
        try:
            await self._work_in(workspace)
        except (Halt, QuarterdeckError, OSError):
            if isinstance(workspace, Worktree):
                workspace.require_there()  # or that is the cause, whatever was the first to fail
            raise

    async def _work_in(self, workspace: Workspace) -> None:
        job = self._job
        await test_first.require_resolved(job.run, job.id)
        async with Site.open(job.run, job.id, workspace) as site:
            commit = job.package.commit
            assert commit
            if not job.package.prepared:
                job.update(message="Setting up")
                await site.prepare(commit, install=not job.package.read_only)
                job.update(prepared=commit, message="")
            if not job.package.attempts and not job.package.by_hand and commit == job.base:
                job.update(message="Checking the base")
                before = await judging.run_on_base(site, job.checks, commit)
                job.update(message="")
                if chain.settle(job.run, job.id, job.checks, before):
                    job.again = True  # the scheduler admits the new route
                    return
            done = False
            while not done:
                async with attending(job.run, site):
                    done = await self._round(site)

    def halt(self, halt: Halt) -> None:
        job = self._job
        status = Status.FAILED if halt.status is Status.QUEUED else halt.status
        job.close_attempt(status, halt.reason, halt.message)
        job.run.context.state.learning.note_failure(job.run.route(job.id), halt.reason)
        if isinstance(halt, Parked):
            park(job.run, job.id, halt)
        else:
            job.run.log(job.id, "fail", halt.message)
            package = progress.halted(job.package, halt)
            job.run.context.state.save(progress.updated(job.run.task, package))

    async def _round(self, site: Site | None) -> bool:
        job = self._job
        package = job.package
        agent = None if package.awaits_checks or package.by_hand else package.agent
        job.attempt = Attempt(
            job.run.id, job.id, package.attempts + 1, agent, time.time(), parent=package.commit
        )
        status = progress.agent_status(package) if agent else Status.VERIFYING
        await job.update(attempts=job.attempt.number, status=status, checks=())
        if agent:
            await take_turns(job, site)
        if not site or package.read_only:
            return await settle_answer(job)
        if not package.awaits_checks:
            try:
                await commit_work(job, site)
            except Halt as halt:
                if (
                    halt.reason is not Reason.NO_CHANGES
                    or package.by_hand
                    or not self._passes_on(halt.message)
                ):
                    raise
                job.close_attempt(halt.status, halt.reason, halt.message)
                return True
        results = await judge_work(job, site)
        verdict = summary(results)
        job.update(awaits_checks=False, checks=progress.without_output(results), message=verdict)
        if passed(results):
            job.close_attempt(Status.SUCCEEDED, None, verdict)
            if not package.by_hand:
                chain.learn(job.run, job.id, passed=True)
            job.update(conflicts=(), by_hand=True)  # a crash from here on needs no agent
            return True
        self._failed.append(job.attempt)
        job.close_attempt(Status.FAILED, Reason.CHECKS_FAILED, verdict)
        repair = prompts.repair(results, ignored=self._failed[-1].findings.ignored)
        job.update(feedback=repair + prompts.REINSTALLED * job.reinstalled)
        if not job.has_mail and (why := self._why_not_another_round()):
            if not package.by_hand and self._passes_on(f"{verdict}. {why}"):
                return True
            message = f"{verdict}. {why}: retry, or rework with advice."
            raise Halt(Reason.CHECKS_FAILED, message, Status.NEEDS_ATTENTION)
        left = max(job.package.rounds_left - 1, 0)
        job.run.log(job.id, "note", f"Sent back; {count(left, 'round')} left after this one.")
        job.update(rounds_left=left, message=f"{verdict}; sent back")
        return False

    def _passes_on(self, why: str) -> bool:
        job = self._job
        job.again = chain.take_over(job.run, job.id, why)
        return job.again

    def _why_not_another_round(self) -> str | None:
        job = self._job
        if not job.package.rounds_left:
            return "No rework rounds are left"
        *earlier, last = self._failed[-3:]
        same = [each for each in earlier if same_failures(each.checks, last.checks)]
        if same and same[-1] is earlier[-1] and earlier[-1].tree == last.tree:
            return "The last round changed nothing"
        if len(same) == 2 and all(result.failures for result in last.checks if result.blocks):
            return "Three rounds ended in the same failures"
        return None
