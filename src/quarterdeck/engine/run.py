"""What the jobs of one task, or one `verify`, share while it is active."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

from msgspec.structs import replace

from quarterdeck.config.settings import Settings
from quarterdeck.engine import progress
from quarterdeck.engine.board.boards import Boards
from quarterdeck.engine.budgets import Budgets
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.inbox import Inbox
from quarterdeck.engine.pricing import Pricing
from quarterdeck.engine.state import State
from quarterdeck.engine.toolbox.roster import Roster
from quarterdeck.model.findings import Findings
from quarterdeck.model.log import LogKind
from quarterdeck.model.plan import Plan, Route
from quarterdeck.model.task import Package, Task
from quarterdeck.store.rows import Storable
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.base import Workspace
from quarterdeck.workspace.folder import Folder, make_shadow
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.repository import Repository
from quarterdeck.workspace.spares import Spares
from quarterdeck.workspace.worktree import Worktree


@dataclass(frozen=True)
class Context:
    """What all tasks share."""

    home: Home
    launcher: Launcher
    state: State
    inbox: Inbox
    spares: Spares
    roster: Roster
    boards: Boards
    settings: Callable[[], Settings]
    occupied: Callable[[str], bool]  # by one of the operator's terminals
    budgets: Budgets
    pricing: Pricing


class LiveTurn(Protocol):
    def nudge(self) -> None:
        """A message is queued for its package."""

    async def interrupt(self) -> None:
        """Returns when the turn is over."""


class Run:
    """A plan being carried out."""

    def __init__(self, context: Context, label: str, plan: Plan, env: Environment) -> None:
        self.context, self.label, self.plan = context, label, plan
        self.env = env  # the caller's, secrets and all: it is never stored
        self.findings: dict[tuple[str, str], Findings] = {}  # by the two commits
        self.subject = label  # under which its steps are shown
        self._repository: Repository | None = None

    def step(self, words: str) -> AbstractContextManager[None]:
        return self.context.state.steps.step(self.subject, words)

    def log(self, package: str, kind: LogKind, text: str) -> None:
        """Only a task has a log."""

    async def repository(self) -> Repository:
        if self._repository is None:
            git = Git.of(self.context.launcher, self.env)
            if self.plan.request.in_place:
                await make_shadow(git, self.plan.git_dir)
            self._repository = await Repository.open(git, self.plan.git_dir)
        return self._repository

    def folder(self, kind: str, name: str) -> str:
        return os.path.join(self.context.home.folder(kind), f"{self.label}-{name}")

    def ref(self, name: str) -> str:
        """Task ids are unique only within a home, and several homes can share a repository."""
        return f"refs/quarterdeck/{self.context.home.id}/{self.label}/{name}"

    async def new_worktree(self, name: str, commit: str, path: str | None = None) -> Worktree:
        if not path or os.path.lexists(path):
            path = self.folder("worktrees", name)
        spares = self.context.spares
        repository = await self.repository()
        with self.step("Making a worktree"):
            return await Worktree.create(repository, path, self.ref(name), commit, spares)


class TaskRun(Run):
    def __init__(self, context: Context, task_id: int, plan: Plan, env: Environment) -> None:
        super().__init__(context, str(task_id), plan, env)
        self.id = task_id
        self.clock: Countdown | None = None
        self.starting = asyncio.Lock()
        self.turns: dict[str, LiveTurn] = {}  # by package

    @property
    def task(self) -> Task:
        return self.context.state.tasks[self.id]

    def route(self, package_id: str) -> Route:
        return self.task.package(package_id).route or self.plan.package(package_id).route

    def update(self, *also: Storable, **changes: Any) -> Awaitable[None]:
        return self.context.state.save(replace(self.task, **changes), *also)

    def update_package(self, package_id: str, *also: Storable, **changes: Any) -> Awaitable[None]:
        package = replace(self.task.package(package_id), **changes)
        return self.context.state.save(progress.updated(self.task, package), *also)

    def log(self, package: str, kind: LogKind, text: str) -> None:
        self.context.state.logs.add(self.id, package, kind, text)

    async def workspace(self, package: Package) -> Workspace | None:
        """Where the package works, if that exists."""
        if not package.workspace or not os.path.isdir(package.workspace):
            return None
        kind = Folder if self.plan.request.in_place else Worktree
        return kind(await self.repository(), package.workspace, self.ref(package.id))

    async def preserve(self, package: Package, worktree: Worktree) -> str | None:
        """Before files are replaced or removed: a commit of what would be lost, if anything."""
        assert package.commit
        if not (kept := await worktree.preserve(package.commit)):
            return None
        self.log(package.id, "note", f"Uncommitted files in the worktree are kept as {kept[0]}.")
        return kept[1]
