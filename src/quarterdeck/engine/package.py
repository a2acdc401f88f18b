"""A package's loop: agent, our commit, checks, and failures sent back."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any

from msgspec.structs import replace

from quarterdeck.agents.contract import ANSWER_CHARACTERS
from quarterdeck.checks.compare import same_failures
from quarterdeck.checks.declare import joined
from quarterdeck.checks.run import passed, summary
from quarterdeck.checks.stack import is_manifest
from quarterdeck.engine import (
    chain,
    cooldown,
    judging,
    mail,
    progress,
    prompts,
    reviewing,
    test_first,
)
from quarterdeck.engine.board.attending import attending
from quarterdeck.engine.findings import look_over
from quarterdeck.engine.judging import Results
from quarterdeck.engine.merging import unresolved_conflicts
from quarterdeck.engine.opening import bring_up_to_date, open_workspace
from quarterdeck.engine.parking import KINDS, Parked, hand_off, park
from quarterdeck.engine.run import TaskRun
from quarterdeck.engine.site import Site
from quarterdeck.engine.turn import AgentTurn
from quarterdeck.model.message import Attachment
from quarterdeck.model.plan import Check
from quarterdeck.model.status import Halt, Reason, Status
from quarterdeck.model.task import Attempt, Package
from quarterdeck.model.text import count, one_line, plain

LISTED_IGNORED = 200


class PackageJob:
    def __init__(self, run: TaskRun, package_id: str) -> None:
        self._run, self._id = run, package_id
        self._spec = run.plan.package(package_id)
        self._attempt: Attempt | None = None  # while one is open
        self._failed: list[Attempt] = []
        self._again = False  # on another route, or once others have mended what it is to read
        self._reinstalled = False  # before the last checks

    @property
    def _package(self) -> Package:
        return self._run.task.package(self._id)

    @property
    def _whole(self) -> bool:
        """Whether its commit is the task's result."""
        return self._run.task.is_whole(self._package)

    @property
    def _checks(self) -> tuple[Check, ...]:
        if self._package.read_only:
            return ()
        return joined(self._run.plan.checks if self._whole else (), self._spec.checks)

    @property
    def _base(self) -> str:
        """What its change is measured from."""
        base = self._run.task.base if self._whole else self._package.start
        assert base
        return base

    @property
    def _has_mail(self) -> bool:
        return bool(mail.queued(self._run.task, self._id))

    @property
    def _has_author(self) -> bool:
        """It reviews, and there is somebody to mend what it finds."""
        return self._spec.reviews and bool(reviewing.author(self._run.task, self._package))

    async def work(self) -> None:
        """Returns once the package has succeeded; otherwise raises, and `halt` records why."""
        run, package = self._run, self._package
        if run.plan.nowhere:
            await self._round(None)
        elif package.read_only and package.after and not await bring_up_to_date(run, self._id):
            self._again = True
        else:
            await self._work_in_workspace()
        if self._again or self._has_mail:
            self._update(status=Status.QUEUED, by_hand=False)
        else:
            self._update(status=Status.SUCCEEDED, by_hand=False, ended_at=time.time())

    async def _work_in_workspace(self) -> None:
        await test_first.catch_up(self._run, self._id)
        workspace = await open_workspace(self._run, self._id)
        async with Site.open(self._run, self._id, workspace) as site:
            commit = self._package.commit
            assert commit
            if not self._package.prepared:
                self._update(message="Setting up")
                await site.prepare(commit, install=not self._package.read_only)
                self._update(prepared=commit, message="")
            if not self._package.attempts and not self._package.by_hand and commit == self._base:
                self._update(message="Checking the base")
                before = await judging.run_on_base(site, self._checks, commit)
                self._update(message="")
                if chain.settle(self._run, self._id, self._checks, before):
                    self._again = True  # the scheduler admits the new route
                    return
            done = False
            while not done:
                async with attending(self._run, site):
                    done = await self._round(site)

    def halt(self, halt: Halt) -> None:
        status = Status.FAILED if halt.status is Status.QUEUED else halt.status
        self._close_attempt(status, halt.reason, halt.message)
        self._run.context.state.learning.note_failure(self._run.route(self._id), halt.reason)
        if isinstance(halt, Parked):
            park(self._run, self._id, halt)
        else:
            self._run.log(self._id, "fail", halt.message)
            package = progress.halted(self._package, halt)
            self._run.context.state.save(progress.updated(self._run.task, package))

    async def _round(self, site: Site | None) -> bool:
        package = self._package
        agent = None if package.awaits_checks or package.by_hand else package.agent
        self._attempt = Attempt(
            self._run.id, self._id, package.attempts + 1, agent, time.time(), parent=package.commit
        )
        status = progress.agent_status(package) if agent else Status.VERIFYING
        await self._update(attempts=self._attempt.number, status=status, checks=())
        if agent:
            await self._agent_turn(site)
        if not site or package.read_only:
            return self._answered()
        if not package.awaits_checks:
            try:
                await self._commit(site)
            except Halt as halt:
                if (
                    halt.reason is not Reason.NO_CHANGES
                    or package.by_hand
                    or not self._passes_on(halt.message)
                ):
                    raise
                self._close_attempt(halt.status, halt.reason, halt.message)
                return True
        results = await self._verify(site)
        verdict = summary(results)
        self._update(awaits_checks=False, checks=progress.without_output(results), message=verdict)
        if passed(results):
            self._close_attempt(Status.SUCCEEDED, None, verdict)
            if not package.by_hand:
                chain.learn(self._run, self._id, passed=True)
            self._update(conflicts=(), by_hand=True)  # a crash from here on needs no agent
            return True
        self._failed.append(self._attempt)
        self._close_attempt(Status.FAILED, Reason.CHECKS_FAILED, verdict)
        repair = prompts.repair(results, ignored=self._failed[-1].findings.ignored)
        self._update(feedback=repair + prompts.REINSTALLED * self._reinstalled)
        if not self._has_mail and (why := self._why_not_another_round()):
            if not package.by_hand and self._passes_on(f"{verdict}. {why}"):
                return True
            message = f"{verdict}. {why}: retry, or rework with advice."
            raise Halt(Reason.CHECKS_FAILED, message, Status.NEEDS_ATTENTION)
        left = max(self._package.rounds_left - 1, 0)
        self._run.log(self._id, "note", f"Sent back; {count(left, 'round')} left after this one.")
        self._update(rounds_left=left, message=f"{verdict}; sent back")
        return False

    def _passes_on(self, why: str) -> bool:
        self._again = chain.take_over(self._run, self._id, why)
        return self._again

    def _why_not_another_round(self) -> str | None:
        if not self._package.rounds_left:
            return "No rework rounds are left"
        *earlier, last = self._failed[-3:]
        same = [each for each in earlier if same_failures(each.checks, last.checks)]
        if same and same[-1] is earlier[-1] and earlier[-1].tree == last.tree:
            return "The last round changed nothing"
        if len(same) == 2 and all(result.failures for result in last.checks if result.blocks):
            return "Three rounds ended in the same failures"
        return None

    async def _agent_turn(self, site: Site | None) -> None:
        """One turn, and one more for as long as messages wait."""
        assert self._attempt
        told = False
        while True:
            turn = AgentTurn(self._run, site, self._attempt, self._checks)
            try:
                end = await turn.take(*await self._prompt(told))
            finally:
                self._attempt = turn.attempt
            self._attempt = replace(self._attempt, answer=plain(end.answer[-ANSWER_CHARACTERS:]))
            told |= turn.opened
            if (left := prompts.still_open(self._spec, self._package, end.answer)) is not None:
                self._update(open_items=left)
            if end.failure is Reason.TURN_INTERRUPTED and self._has_mail:
                continue
            if end.failure is Reason.SESSION_LOST:
                self._update(session=None, session_nano=0)
            if end.failure and (
                halt := cooldown.halt_for(self._run, self._id, end, turn.subscribed)
            ):
                raise halt
            if end.failure is Reason.HAND_OFF and site:
                raise hand_off(self._run, self._id, site.cwd, end.message)
            if end.failure:
                raise (Parked if end.failure in KINDS else Halt)(end.failure, plain(end.message))
            if not self._has_mail:
                return

    async def _prompt(self, told: bool) -> tuple[str, tuple[Attachment, ...]]:
        """What goes before the messages that wait."""
        package, plan = self._package, self._run.plan
        if package.session:
            feedback = "" if told else package.feedback
            lead = feedback or ("" if self._has_mail else prompts.GO_ON)
            return "\n\n".join(filter(None, (lead, prompts.reminder(plan, package)))), ()
        if plan.secret_lost and not package.remarks and not self._has_mail:
            problem = "Its text held a secret, which is never stored, and the daemon has restarted."
            raise Halt(Reason.DAEMON_STOPPED, f"{problem} Submit it again, or send it the secret.")
        database = self._run.context.state.database
        attempts = await database.attempts(self._run.id) if package.after else []
        route = self._run.route(self._id)
        last = {a.package: a for a in attempts if a.package in package.after and a.answer}
        reports = [prompts.report(attempt, route.can.board) for attempt in last.values()]
        # A plain program gets the brief as it was written.
        plain_program = route.protocol == "command" or not route.can.files
        to_pass = () if self._spec.must_fail else self._checks
        rules = "" if plain_program else prompts.house_rules(plan, self._id, to_pass)
        rules = f"{rules}\n\n{test_first.rules(plan, self._id)}".strip()
        if self._has_author:
            rules = f"{rules}\n\n{prompts.ask_for_verdict(self._run.task.base)}".strip()
        opening = prompts.opening(plan, package, reports, rules, not self._run.task.continues)
        return opening, self._run.task.attachments

    def _answered(self) -> bool:
        assert self._attempt
        answer, message = self._attempt.answer.strip(), "Answered"
        if not self._attempt.agent:
            message = "Taken as it is, with no agent"
        elif not answer:
            raise Halt(Reason.AGENT_FAILED, f"{self._package.agent} gave no answer.")
        elif self._has_author:
            if not (approves := reviewing.approves(answer)):
                return self._not_approved(answer, asks_changes=approves is False)
            message = "Approved"
        if self._run.task.read_only and answer:
            self._run.update(answer=answer)
        self._close_attempt(Status.SUCCEEDED, None, message)
        self._update(feedback="", by_hand=True, message=message)
        return True

    def _not_approved(self, answer: str, asks_changes: bool) -> bool:
        """True if its job is over for now."""
        verdict = "It asks for changes" if asks_changes else "It gave no verdict"
        self._close_attempt(Status.FAILED, Reason.REVIEW_FAILED, verdict)
        self._update(feedback=prompts.REVIEW_AGAIN if asks_changes else prompts.NO_VERDICT)
        if not (rounds := self._package.rounds_left):
            advice = "Read its log; then retry, or recheck to accept the work as it is."
            message = f"{verdict}, and no rework rounds are left. {advice}"
            raise Halt(Reason.REVIEW_FAILED, message, Status.NEEDS_ATTENTION)
        self._update(rounds_left=rounds - 1, message=verdict)
        if asks_changes:
            self._run.log(self._id, "fail", f"{verdict}; sent back.")
            reviewing.send_findings(self._run, self._package, answer)
            self._again = True
        return asks_changes

    async def _commit(self, site: Site) -> None:
        run, package, repository = self._run, self._package, site.workspace.repository
        assert self._attempt and package.commit
        message = f"{run.plan.title}\n\nPackage {self._id}, attempt {self._attempt.number}."
        commit, tree = await site.workspace.commit(package.commit, message)
        if self._attempt.agent and await test_first.undo_edits(
            run, self._id, site.workspace, commit
        ):
            commit, tree = await site.workspace.commit(package.commit, message)
        self._attempt = replace(self._attempt, commit=commit, tree=tree)
        self._update(commit=commit, by_hand=False)
        changed = await repository.changed_files(self._base, commit)
        known = () if self._whole else run.task.changed_files
        run.update(changed_files=tuple(dict.fromkeys((*known, *changed))))
        if not changed and run.plan.require_changes and not package.holds_all:
            self._halt_unchanged(site, "")
        # A result that had passed, sent back by the operator, must not come back as it was.
        reworked = self._attempt.agent and run.task.branch and package.feedback in package.remarks
        if (
            reworked
            and run.plan.require_changes
            and tree == await repository.tree_of(package.commit)
        ):
            self._halt_unchanged(site, " Recheck makes the earlier result ready to land again.")
        # Durable before the checks start, or a crash would commit their files as the agent's.
        await self._update(feedback="", awaits_checks=True, status=Status.VERIFYING, message="")

    def _halt_unchanged(self, site: Site, advice: str) -> None:
        assert self._attempt
        message = f"{self._attempt.agent or 'You'} changed no file"
        if ignored := site.workspace.left_behind:
            message += f" but {one_line(', '.join(ignored), 200)}, which git ignores"
        if said := one_line(self._attempt.answer, 200):
            message += f", and said: {said.rstrip('.')}"
        self._update(feedback=self._package.feedback or prompts.NOTHING_CHANGED)
        raise Halt(Reason.NO_CHANGES, f"{message}.{advice}")

    async def _verify(self, site: Site) -> Results:
        commit, repository = self._package.commit, site.workspace.repository
        assert self._attempt and commit
        findings = await look_over(self._run, self._base, commit)
        ignored = site.workspace.left_behind[:LISTED_IGNORED]
        warnings = (*findings.warnings, *await site.undo_edited_copies())
        self._attempt = replace(
            self._attempt,
            commit=commit,
            tree=await repository.tree_of(commit),
            findings=replace(findings, ignored=ignored, warnings=warnings),
        )
        results = await self._judge(site, commit)
        self._attempt = replace(self._attempt, checks=results)
        return results

    async def _judge(self, site: Site, commit: str) -> Results:
        package, repository = self._package, site.workspace.repository
        assert self._attempt and package.prepared
        if conflict := await unresolved_conflicts(repository, package, not self._attempt.agent):
            return (conflict,)
        self._reinstalled = await site.drop_undeclared()
        if (
            self._reinstalled
            or site.needs_set_up
            or (
                self._run.plan.setup
                and any(map(is_manifest, await repository.changed_files(package.prepared, commit)))
            )
        ):
            if failure := await site.set_up(commit):
                return (failure,)  # it worked before the agent changed the manifest
            self._update(prepared=commit)
        try:
            results = await site.run_checks(self._checks, commit)
        except asyncio.CancelledError:
            # Their files are gone, so whatever differs by the time of a retry is the operator's.
            self._update(awaits_checks=False, by_hand=True)
            raise
        base = test_first.base_for(self._run, self._id, results) or self._base
        results = await judging.compare(site, self._checks, results, base)
        if self._spec.must_fail:
            return (await test_first.verdict(self._run, self._id, results),)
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
