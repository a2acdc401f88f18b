"""What the jobs of one task share while it is active."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from quarterdeck.engine import progress
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.inbox import Inbox
from quarterdeck.engine.state import State
from quarterdeck.model.log import LogKind
from quarterdeck.model.plan import Plan
from quarterdeck.model.task import Package, Task
from quarterdeck.store.rows import Storable
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.repository import Repository
from quarterdeck.workspace.worktree import Worktree


@dataclass(frozen=True)
class Context:
    """What all tasks share."""

    home: Home
    launcher: Launcher
    state: State
    inbox: Inbox
    approval_seconds: Callable[[], float]


@dataclass
class TaskRun:
    context: Context
    id: int
    plan: Plan
    env: Environment  # the caller's, secrets and all: it is never stored
    clock: Countdown | None = None
    starting: asyncio.Lock = field(default_factory=asyncio.Lock)
    _repository: Repository | None = None

    @property
    def task(self) -> Task:
        return self.context.state.tasks[self.id]

    def update(self, *also: Storable, **changes: Any) -> Awaitable[None]:
        return self.context.state.save(replace(self.task, **changes), *also)

    def update_package(self, package_id: str, *also: Storable, **changes: Any) -> Awaitable[None]:
        package = replace(self.task.package(package_id), **changes)
        return self.context.state.save(progress.updated(self.task, package), *also)

    def log(self, package: str, kind: LogKind, text: str) -> None:
        self.context.state.logs.add(self.id, package, kind, text)

    async def repository(self) -> Repository:
        if self._repository is None:
            git = Git.of(self.context.launcher, self.env)
            self._repository = await Repository.open(git, self.plan.git_dir)
        return self._repository

    def folder(self, kind: str, name: str) -> str:
        return os.path.join(self.context.home.folder(kind), f"{self.id}-{name}")

    def ref(self, name: str) -> str:
        """Task ids are unique only within a home, and several homes can share a repository."""
        return f"refs/quarterdeck/{self.context.home.id}/{self.id}/{name}"

    async def worktree(self, package: Package) -> Worktree | None:
        """The package's worktree, if it has one."""
        if not package.workspace or not os.path.isdir(package.workspace):
            return None
        return Worktree(await self.repository(), package.workspace, self.ref(package.id))
