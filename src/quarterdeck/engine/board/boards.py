"""Finding a project's board, and who can be reached on it."""

import asyncio
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from quarterdeck.engine.board.board import RECENT, Board
from quarterdeck.engine.state import State
from quarterdeck.model.board import EVERYONE, OPERATOR, Peer
from quarterdeck.model.errors import Refused
from quarterdeck.model.plan import Plan
from quarterdeck.model.status import Status
from quarterdeck.model.task import Package, Task
from quarterdeck.model.text import one_line
from quarterdeck.system.environment import Environment
from quarterdeck.system.paths import Home, runtime_folder, secure_runtime_folder
from quarterdeck.system.process import Launcher
from quarterdeck.workspace.git import Git
from quarterdeck.workspace.project import resolve_project


class Boards:
    def __init__(self, home: Home, launcher: Launcher, state: State) -> None:
        self._home, self._launcher, self._state = home, launcher, state
        self._open: dict[str, Board] = {}
        self._opening = asyncio.Lock()
        self._ids: Iterator[int] | None = None
        for left_behind in Path(runtime_folder()).glob(f"{home.id}-*.board"):
            left_behind.unlink()

    def new_address(self) -> str:
        """In the folder that every sandbox hides, so one sees only the socket that it is given."""
        secure_runtime_folder()
        return os.path.join(runtime_folder(), f"{self._home.id}-{os.urandom(8).hex()}.board")

    async def of_folder(self, folder: str, env: Environment) -> Board:
        return await self._of(await self._project_at(resolve_project(folder, env), env))

    async def of_plan(self, plan: Plan, env: Environment) -> Board:
        return await self._of(await self._project_of(plan, env))

    async def task(self, board: Board, task_id: int, env: Environment) -> Task:
        """Another project's task is as good as none."""
        if 0 < task_id <= self._state.last_task_id:
            await self._state.find(task_id)
            if await self._project_of(await self._state.plan(task_id), env) == board.project:
                return await self._state.find(task_id)
        raise Refused("unknown_task", f"This project has no task {task_id}.")

    async def receivers(
        self, board: Board, to: str, sender: Peer | None, env: Environment
    ) -> tuple[str, list[str]]:
        """The address in full, and who is to read it. A package may have yet to start."""
        own = sender.name if sender else OPERATOR
        if to == EVERYONE:
            names = list(board.peers)
            for task_id in {peer.task for peer in board.peers.values() if peer.task}:
                task, plan = await self._state.find(task_id), await self._state.plan(task_id)
                names += [f"{task_id}/{p.id}" for p in task.packages if not _deaf(p, plan)]
            if not (names := [name for name in dict.fromkeys(names) if name != own]):
                raise Refused("unknown_peer", "Nobody else is on the board to read it.")
            return to, names
        if to != OPERATOR and to not in board.peers:
            to = await self._package_named(board, to, sender.task if sender else None, env)
        if to == own:
            raise Refused("unknown_peer", f"{to} is you.")
        return to, [] if to == OPERATOR else [to]

    async def _package_named(
        self, board: Board, name: str, own_task: int | None, env: Environment
    ) -> str:
        in_full = f"{own_task}/{name}" if own_task and "/" not in name else name
        if found := re.fullmatch(r"(\d{1,18})/(.+)", in_full):
            task = await self.task(board, int(found[1]), env)
            for package in task.packages:
                if package.id == found[2]:
                    if why := _deaf(package, await self._state.plan(task.id)):
                        raise Refused("unknown_peer", f"{name} {why}, so it would never read it.")
                    return f"{task.id}/{package.id}"
        known = ", ".join([*board.peers, EVERYONE][-20:])
        message = f"There is no peer {one_line(name)!r}. Name TASK/PACKAGE, or one of: {known}."
        raise Refused("unknown_peer", message)

    async def _project_of(self, plan: Plan, env: Environment) -> str:
        if plan.request.in_place:  # its git folder is one of our own
            return await self._project_at(plan.root, env)
        return plan.git_dir.removesuffix("/.git")

    async def _project_at(self, folder: str, env: Environment) -> str:
        """All of a repository's worktrees share a board."""
        git = Git.of(self._launcher, env).at(folder)
        found = await git.text(
            "rev-parse", "--path-format=absolute", "--git-common-dir", ok=(0, 128)
        )
        return found.removesuffix("/.git") or folder

    async def _of(self, project: str) -> Board:
        async with self._opening:
            if project not in self._open:
                database = self._state.database
                self._ids = self._ids or itertools.count(await database.last_board_id() + 1)
                entries = await database.board_entries(project, RECENT)
                self._open[project] = Board(self._state, project, self._ids, entries)
        return self._open[project]


def _deaf(package: Package, plan: Plan) -> str | None:
    if package.status is Status.SUCCEEDED:
        return "has finished"
    if plan.launcher:
        return "runs on a node, which the board does not reach"
    route = package.route or plan.package(package.id).route
    return None if route.can.board else f"runs {route.agent}, which has no board"
