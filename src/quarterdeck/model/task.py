"""A task as it runs: its packages, their attempts and the verdicts on them."""

from typing import Literal

from msgspec.structs import replace

from quarterdeck.model.agent_copy import Copy
from quarterdeck.model.findings import Finding, Findings
from quarterdeck.model.message import Attachment, Message
from quarterdeck.model.models import is_mismatch
from quarterdeck.model.money import BudgetKind, Spend, Usage
from quarterdeck.model.plan import Race, Route
from quarterdeck.model.record import Record
from quarterdeck.model.routing import Leg
from quarterdeck.model.status import Reason, Status


class CheckResult(Record, frozen=True):
    name: str
    status: Literal["pass", "fail", "skip"]
    optional: bool = False
    seconds: float = 0
    command: str = ""
    detail: str = ""  # how it ended, such as "exit 1"
    output: str = ""  # the tail; kept with the attempt and left out of a task's summary
    failures: tuple[str, ...] = ()  # what failed, in words that stay the same from run to run
    base: Literal["pass", "fail"] | None = None  # how it went before the change, if known

    @property
    def blocks(self) -> bool:
        return self.status != "pass" and not self.optional

    @property
    def comparison(self) -> str:
        return _COMPARISONS.get((self.base, self.status), "")


_COMPARISONS: dict[tuple[str | None, str], str] = {
    ("fail", "pass"): "fixed by this change",
    ("pass", "pass"): "passed already",
    ("fail", "fail"): "failed already",
    ("pass", "fail"): "broken by this change",
}


class Attempt(Record, frozen=True):
    """One round of an agent and then the checks; or, with no agent, the checks alone."""

    task: int
    package: str  # or COMBINED or LANDING
    number: int
    agent: str | None
    started_at: float
    ended_at: float | None = None
    status: Status = Status.RUNNING
    reason: Reason | None = None
    message: str = ""
    answer: str = ""  # the agent's closing words
    program: Copy | None = None
    earlier_program: Copy | None = None  # what the agent ran last, if that was something else
    parent: str | None = None  # the commit that this round began from
    commit: str | None = None
    tree: str | None = None  # what the checks tested
    findings: Findings = Findings()  # of all the package's work up to this commit
    checks: tuple[CheckResult, ...] = ()
    booked: int = 0  # ledger entries so far
    unbooked: tuple[Usage, ...] = ()  # seen in the stream, and awaiting the agent's final figure


class Verdict(Record, frozen=True):
    """The outcome of checks that ran on their own."""

    passed: bool
    message: str
    tree: str
    base: str
    checks: tuple[CheckResult, ...]
    findings: Findings


# Checks that belong to no package are recorded under names that no package can have.
COMBINED = "(combined)"
LANDING = "(landing)"


class Package(Record, frozen=True):
    id: str
    agent: str
    after: tuple[str, ...] = ()
    role: str = ""
    read_only: bool = False
    open_items: tuple[str, ...] = ()  # of its checklist
    route: Route | None = None  # once it has left the plan's
    leg: Leg = Leg()
    status: Status = Status.QUEUED
    reason: Reason | None = None
    message: str = ""
    attempts: int = 0
    rounds_left: int = 0
    workspace: str | None = None  # the worktree, while it exists
    node: str | None = None  # where a launcher last ran something of it
    prepared: str | None = None  # the commit at which set-up last ran in it
    start: str | None = None  # the commit that it began from
    commit: str | None = None  # its newest commit
    session: str | None = None  # the agent's conversation
    session_nano: int = 0  # what that conversation has cost so far
    folder: str | None = None  # where it took place, if that was another task's worktree
    model: str | None = None  # as requested
    reported_models: tuple[str, ...] = ()
    feedback: str = ""  # what the agent is to be told next
    remarks: tuple[str, ...] = ()  # the operator's feedback so far
    holds_all: bool = False  # the whole task's work was merged into it
    merged: str | None = None  # the last merge that it was given
    conflicts: tuple[str, ...] = ()  # the files that conflicted in that merge
    merge_in: str | None = None  # a commit that the workspace moves to before the next attempt
    by_hand: bool = False  # the next attempt takes the files as they are, with no agent
    awaits_checks: bool = False  # the agent's turn is committed and has no verdict yet
    checks: tuple[CheckResult, ...] = ()
    spend: Spend = Spend()
    started_at: float | None = None
    ended_at: float | None = None

    @property
    def at_work(self) -> bool:
        """Its job holds a slot, though it may wait for an answer or a node."""
        return self.status.working or self.reason in (Reason.APPROVAL, Reason.NODE_WAIT)

    @property
    def mismatch(self) -> str:
        if not is_mismatch(self.model, self.reported_models):
            return ""
        return f"asked for {self.model}, but {self.agent} ran {', '.join(self.reported_models)}"


class Landing(Record, frozen=True):
    """Written before the branch moves, so that a crash can be reconciled against git."""

    into: str
    commit: str
    before: str  # the branch's tip that it went on top of
    done: bool = False
    undone_by: str | None = None  # the commit that reverts it


class Task(Record, frozen=True):
    id: int
    title: str
    project: str
    created_at: float
    packages: tuple[Package, ...]
    status: Status = Status.QUEUED
    reason: Reason | None = None
    message: str = ""
    priority: int = 0
    place: int | None = None  # among those of its priority, once it differs from its id
    after: tuple[int, ...] = ()
    target: str | None = None
    base: str | None = None  # set when it starts: the plan's base with the work of `after`
    result: str | None = None  # the commit that passed
    branch: str | None = None
    checked: bool = False
    checks: tuple[CheckResult, ...] = ()
    changed_files: tuple[str, ...] = ()
    land_into: str | None = None  # set while it is to land as soon as it passes
    catch_ups_left: int = 0  # how often a merge that fails may still go back to the agent
    landing: Landing | None = None
    keep_commits: bool = False
    flags: tuple[Finding, ...] = ()  # the result's changes to what judges it
    seen_flags: tuple[Finding, ...] = ()  # those the operator has landed in spite of
    pull_request: str | None = None
    in_place: bool = False
    read_only: bool = False
    answer: str = ""  # of a read-only task
    attachments: tuple[Attachment, ...] = ()  # of its brief
    messages: tuple[Message, ...] = ()  # the newest
    race: Race | None = None
    winner: str | None = None
    continues: int | None = None  # the landed task whose conversation it goes on with
    continued_by: int | None = None
    grants: tuple[str, ...] = ()  # of the permissions that were allowed for the whole task
    budget: int | None = None
    charged: int = 0  # to that budget
    waived: tuple[BudgetKind, ...] = ()  # the budgets that it may go over, until it ends
    scripted: bool = False
    delegated: bool = False  # an orchestrator submitted it
    unconfirmed: tuple[str, ...] = ()  # what the operator must allow before any of it starts
    schedule: int | None = None  # of which it is a run
    window: str = ""  # the hours within which it may first start
    started_at: float | None = None
    ended_at: float | None = None

    @property
    def landed(self) -> bool:
        return self.landing is not None and self.landing.done and not self.landing.undone_by

    @property
    def undone(self) -> bool:
        """Its landing was reverted, and nothing has been asked of it since."""
        reverted = self.landing is not None and bool(self.landing.undone_by)
        return reverted and self.status is Status.SUCCEEDED and not self.held

    @property
    def settled(self) -> bool:
        """Nothing more happens to it until the operator acts."""
        return self.status.ended or self.status is Status.NEEDS_USER

    @property
    def parked(self) -> list[Package]:
        """The packages that wait for the operator with no agent running."""
        waiting = (p for p in self.packages if p.status is Status.NEEDS_USER)
        return [package for package in waiting if package.reason is not Reason.APPROVAL]

    @property
    def held(self) -> bool:
        """It passed, and the landing that was asked for waits for the operator."""
        return self.status is Status.SUCCEEDED and self.reason is not None

    @property
    def glyph(self) -> str:
        return (Status.NEEDS_USER if self.held else self.status).glyph

    @property
    def word(self) -> str:
        if self.undone:
            return "undone"
        if self.held:
            return "not landed"
        return "landed" if self.landed else self.status.value.replace("_", " ")

    @property
    def spend(self) -> Spend:
        return sum((package.spend for package in self.packages), Spend())

    @property
    def resting(self) -> list[Package]:
        """The packages that wait for a usage limit to reset."""
        queued = (package for package in self.packages if package.status is Status.QUEUED)
        return [package for package in queued if package.reason is Reason.USAGE_LIMIT]

    @property
    def counted(self) -> list[Package]:
        """All but those that lost a race."""
        return [package for package in self.packages if self.winner in (None, package.id)]

    @property
    def mender(self) -> Package:
        """The one that is given the whole work when that must change: the last that edits."""
        return ([each for each in self.counted if not each.read_only] or self.counted)[-1]

    def is_whole(self, package: Package) -> bool:
        """Whether its commit would be the task's result."""
        return package.holds_all or self.race is not None or len(self.packages) == 1

    def before(self, package: Package) -> list[Package]:
        """All that it comes after, directly or not, in order."""
        names = set(package.after)
        for each in reversed(self.packages):
            names.update(each.after if each.id in names else ())
        return [each for each in self.packages if each.id in names]

    def package(self, package_id: str) -> Package:
        return next(package for package in self.packages if package.id == package_id)

    def with_package(self, changed: Package) -> "Task":
        packages = tuple(changed if p.id == changed.id else p for p in self.packages)
        return replace(self, packages=packages)
