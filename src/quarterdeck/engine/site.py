"""A workspace in use: its sandbox, its variables, its set-up and its checks."""

import asyncio
import hashlib
import os
import shlex
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from quarterdeck.agents.paths import folders_down_to
from quarterdeck.checks.run import run_check
from quarterdeck.engine.board.endpoint import RELAY_NEEDS, Endpoint
from quarterdeck.engine.run import Run
from quarterdeck.model.findings import Finding
from quarterdeck.model.plan import Check, Route
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import one_line
from quarterdeck.system import ports
from quarterdeck.system.environment import Environment, find_program, for_child, moved_to
from quarterdeck.system.files import remove_folder
from quarterdeck.system.process import Program
from quarterdeck.system.sandbox import Overlay, Policy, blanked, make_mountable
from quarterdeck.workspace.base import Workspace, survey
from quarterdeck.workspace.copies import copy_files, differing
from quarterdeck.workspace.private_git import private_git, uses_large_files
from quarterdeck.workspace.worktree import Worktree

SETUP_SECONDS = 1800
SAID_LINES = 10
TOOL_FOLDERS = (".venv/bin", "node_modules/.bin")


class Site:
    def __init__(
        self, run: Run, name: str, workspace: Workspace, scratch: str, port_range: range
    ) -> None:
        self.run, self.name, self.workspace = run, name, workspace
        self.board: Endpoint | None = None  # the latest attempt's, for the agent alone
        self._scratch, self._ports = scratch, port_range
        self.cwd = os.path.normpath(os.path.join(workspace.path, run.plan.subfolder))
        tools = [os.path.join(self.cwd, folder) for folder in TOOL_FOLDERS]
        if run.plan.request.in_place and (virtualenv := run.env.get("VIRTUAL_ENV")):
            tools.insert(0, os.path.join(virtualenv, "bin"))  # made for this very folder
        self._tools = tuple(tools)
        # Python trusts cached bytecode when a file changes within a second and keeps its size.
        self._check_env = {"CI": "1", **for_child(run.env), "PYTHONDONTWRITEBYTECODE": "1"}

    @classmethod
    @asynccontextmanager
    async def open(cls, run: Run, name: str, workspace: Workspace) -> AsyncIterator["Site"]:
        scratch = run.folder("temp", name)
        os.makedirs(os.path.join(scratch, "tmp"), mode=0o700, exist_ok=True)
        try:
            with ports.reserve(scratch) as port_range:
                site = cls(run, name, workspace, scratch, port_range)
                os.makedirs(site.cwd, exist_ok=True)  # a new project's folder is in no commit yet
                yield site
        finally:
            await remove_folder(scratch)

    @classmethod
    @asynccontextmanager
    async def borrow(cls, run: Run, name: str, commit: str) -> AsyncIterator["Site"]:
        """A worktree at that commit, set up, for the length of the block."""
        folder = f"{name.strip('()')}.{os.urandom(3).hex()}.check"
        worktree = await run.new_worktree(folder, commit)
        try:
            async with cls.open(run, folder, worktree) as site:
                site.name = name
                await site.prepare(commit)
                yield site
        finally:
            await worktree.retire(commit, run.context.spares)

    def program(self, argv: Sequence[str], env: Environment, route: Route | None = None) -> Program:
        """With a route it is that agent, which may also write its own state."""
        first, last = str(self._ports[0]), str(self._ports[-1])
        env = moved_to(env, self.run.plan.root, self.workspace.path, self.cwd)
        env |= {"PWD": self.cwd, "PORT": first, "QD_PORT": first, "QD_PORT_LAST": last}
        policy = None if self.run.plan.sandbox == "none" else self._policy(route)
        return Program(argv, self.cwd, env, policy, owner=self.run.label, tools=self._tools)

    async def prepare(self, commit: str, install: bool = True) -> None:
        """Bring in submodules and copied files, and run the set-up. None of it is committed."""
        plan, worktree = self.run.plan, self.workspace
        if not isinstance(worktree, Worktree):
            return
        await worktree.submodules.fill(plan.root, commit)
        if not install:
            return
        if plan.copy:
            worktree.withhold(
                await asyncio.to_thread(copy_files, plan.copy, plan.root, worktree.path)
            )
        if failure := await self.set_up(commit):
            message = (
                f"The set-up `{failure.command}` failed ({failure.detail}). "
                "To change it for new tasks, give `setup` in quarterdeck.toml."
            )
            last = [one_line(line, 300) for line in failure.output.splitlines()[-SAID_LINES:]]
            raise Halt(Reason.SETUP_FAILED, "\n".join([message, *last]))

    async def set_up(self, commit: str) -> CheckResult | None:
        """The step that failed, if one did."""
        plan = self.run.plan
        if not isinstance(self.workspace, Worktree) or not (plan.setup or plan.copy):
            return None
        failure = None
        for argv in plan.setup:
            self.run.log(self.name, "note", f"Set-up: {shlex.join(argv)}")
            if (result := await self._execute(Check("set-up", argv, SETUP_SECONDS))).blocks:
                self.run.log(self.name, "output", result.output)
                failure = result
                break
        await self.workspace.adopt_set_up(commit)
        if not failure:
            await self.workspace.note_installed()
        return failure

    async def drop_undeclared(self) -> bool:
        """Whether the set-up must run again, because its packages were changed by hand."""
        if dropped := (
            isinstance(self.workspace, Worktree)
            and await self.workspace.drop_installed_if_changed()
        ):
            self.run.log(self.name, "note", "Installed packages changed: installing them afresh.")
        return dropped

    async def edited_copies(self) -> tuple[Finding, ...]:
        plan, said = self.run.plan, "differs from yours; the checks use it, and it will not land"
        if not plan.copy:
            return ()
        names = await asyncio.to_thread(differing, plan.copy, plan.root, self.workspace.path)
        return tuple(Finding("edited_copy", said, name) for name in names)

    def require_programs(self, checks: Sequence[Check]) -> None:
        """No agent is paid to work towards a check that cannot start."""
        env = {"PATH": os.pathsep.join((*self._tools, self._check_env.get("PATH", os.defpath)))}
        for check in checks:
            if not (check.optional or check.derived or find_program(check.argv[0], env, self.cwd)):
                raise Halt(
                    Reason.SETUP_FAILED,
                    f"The check `{check.name}` cannot start: {check.argv[0]} was not found. Checks "
                    "do not see your virtualenv: install the tool, or give the project a `setup`.",
                )

    async def run_checks(self, checks: Sequence[Check], commit: str) -> tuple[CheckResult, ...]:
        """The results in declared order. Whatever the checks wrote is undone."""
        if not checks:
            return ()
        slots, workspace = asyncio.Semaphore(self.run.plan.check_concurrency), self.workspace

        async def in_a_slot(check: Check) -> CheckResult:
            async with slots:
                return await self._execute(check)

        async with workspace.under_test(commit):
            async with asyncio.TaskGroup() as group:
                running = [group.create_task(in_a_slot(check)) for check in checks]
            results = [each.result() for each in running]
            if (
                checks[1:]
                and isinstance(workspace, Worktree)
                and (await survey(workspace.git)).changed
            ):
                # A formatter among them would let the others pass a tree that is not the commit's.
                self.run.log(self.name, "note", "A check edits files, so each runs again alone.")
                for position, check in enumerate(checks):
                    await workspace.restore_tracked(commit)
                    results[position] = await self._execute(check)
        return tuple(results)

    async def _execute(self, check: Check) -> CheckResult:
        program = self.program(check.argv, self._check_env)
        return await run_check(self.run.context.launcher, check, program)

    def _policy(self, route: Route | None) -> Policy:
        plan, home, workspace = self.run.plan, self.run.context.home, self.workspace
        own = route.state if route else ()
        read_only = [plan.root, plan.install_root, os.path.join(workspace.path, ".git")]
        overlays: tuple[Overlay, ...] = ()
        if isinstance(workspace, Worktree):
            read_only.append(plan.git_dir)
            if route:
                read_only += workspace.submodules.paths
            if route or uses_large_files(workspace):
                overlays = private_git(workspace, tempfile.mkdtemp(dir=self._scratch))
        if route:
            make_mountable(route.state, route.protected)
            read_only += route.protected
            folders = folders_down_to(workspace.path, self.cwd)
            masked = [str(folder / name) for folder in folders for name in route.masked]
            overlays += tuple(blanked(masked, self._scratch))
        if route and self.board:
            read_only += RELAY_NEEDS
            overlays += (Overlay(self.board.address, self.board.address, writable=False),)
        # One for each repository, so that no project's agent can spoil another's packages.
        name = hashlib.sha256(os.fsencode(plan.git_dir)).hexdigest()[:12]
        os.makedirs(cache := os.path.join(home.folder("cache"), name), exist_ok=True)
        editable = [] if plan.reads_only(self.name) else [workspace.path]
        return Policy(
            temp=os.path.join(self._scratch, "tmp"),
            cache=cache,
            writable=(*editable, *(folder for folder in own if folder not in read_only)),
            read_only=(*read_only, workspace.path),
            hidden=(home.data, home.config_file, *(f for f in plan.vendor_state if f not in own)),
            overlays=overlays,
        )
