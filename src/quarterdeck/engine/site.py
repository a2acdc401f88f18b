"""A workspace in use: its sandbox, its variables, its set-up and its checks."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from quarterdeck.agents.paths import folders_down_to
from quarterdeck.checks.run import run_check
from quarterdeck.engine import confinement
from quarterdeck.engine.board.endpoint import RELAY_NEEDS, Endpoint
from quarterdeck.engine.confinement import Actor
from quarterdeck.engine.countdown import Countdown
from quarterdeck.engine.placement import Placement
from quarterdeck.engine.run import Run
from quarterdeck.model.env_files import is_env_file
from quarterdeck.model.errors import QuarterdeckError
from quarterdeck.model.findings import Finding
from quarterdeck.model.plan import Check, Route
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import one_line
from quarterdeck.system import ports, scrub
from quarterdeck.system.environment import Environment, find_program, moved_to
from quarterdeck.system.files import remove_folder
from quarterdeck.system.process import Program
from quarterdeck.system.sandbox import Overlay, Policy, blanked, is_within, make_mountable
from quarterdeck.system.sandbox_secrets import env_files, read_small
from quarterdeck.workspace.base import Workspace, survey
from quarterdeck.workspace.copies import copy_files, note_copies, restore_copies
from quarterdeck.workspace.private_git import conceal, private_git, uses_large_files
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
        self._placement = Placement(run, scratch) if run.plan.launcher else None
        self._checkout_secrets: list[str] | None = None
        self.needs_set_up = False  # what it had done to a copied file is gone

    @classmethod
    @asynccontextmanager
    async def open(cls, run: Run, name: str, workspace: Workspace) -> AsyncIterator["Site"]:
        scratch = run.folder("temp", name)
        os.makedirs(os.path.join(scratch, "tmp"), mode=0o700, exist_ok=True)
        try:
            with ports.reserve(scratch) as port_range:
                site = cls(run, name, workspace, scratch, port_range)
                os.makedirs(site.cwd, exist_ok=True)  # a new project's folder is in no commit yet
                if run.plan.copy:
                    await asyncio.to_thread(site._learn_copied_secrets)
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

    async def program(
        self, argv: Sequence[str], env: Environment, actor: Actor, idle: Countdown | None = None
    ) -> Program:
        """That command line, confined as that kind of process is."""
        plan, first, last = self.run.plan, str(self._ports[0]), str(self._ports[-1])
        env = moved_to(env, plan.root, self.workspace.path, self.cwd)
        env |= {"PWD": self.cwd, "PORT": first, "QD_PORT": first, "QD_PORT_LAST": last}
        if plan.copy and isinstance(actor, Route) and isinstance(self.workspace, Worktree):
            await asyncio.to_thread(note_copies, self.workspace)
        confined = plan.sandbox != "none" and not confinement.confines_itself(plan, actor)
        policy = await self._policy(actor) if confined else None
        remote = None
        if self._placement:
            what = actor.agent if isinstance(actor, Route) else one_line(shlex.join(argv), 80)
            remote = self._placement.ticket(self.name, what, idle)
        label, part = self.run.label, self.name
        return Program(argv, self.cwd, env, policy, label, self._tools, remote=remote, part=part)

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
        failure, self.needs_set_up = None, False
        for argv in plan.setup:
            self.run.log(self.name, "note", f"Set-up: {shlex.join(argv)}")
            result = await self._execute(Check("set-up", argv, SETUP_SECONDS), "set-up")
            if result.blocks:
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

    async def undo_edited_copies(self) -> tuple[Finding, ...]:
        """An agent's edit to a copied file will not land, so the checks must not see it."""
        plan, said = self.run.plan, "was edited; that cannot land, so it was copied afresh"
        if not plan.copy or not isinstance(self.workspace, Worktree):
            return ()
        if names := await asyncio.to_thread(restore_copies, self.workspace, plan.root):
            self.needs_set_up = True
            self.run.log(self.name, "note", f"{one_line(', '.join(names), 200)} {said}.")
        return tuple(Finding("edited_copy", said, name) for name in names)

    def require_programs(self, checks: Sequence[Check]) -> None:
        """No agent is paid to work towards a check that cannot start."""
        path = self._environment("checks").get("PATH", os.defpath)
        env = {"PATH": os.pathsep.join((*self._tools, path))}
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
            try:
                async with asyncio.TaskGroup() as group:
                    running = [group.create_task(in_a_slot(check)) for check in checks]
            except* QuarterdeckError as errors:  # such as a lost node, which is no verdict
                raise errors.exceptions[0] from None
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

    async def _execute(self, check: Check, actor: Actor = "checks") -> CheckResult:
        program = await self.program(check.argv, self._environment(actor), actor)
        what = f"Set-up: {shlex.join(check.argv)}" if actor == "set-up" else f"Check: {check.name}"
        with self.run.step(what):
            return await run_check(self.run.context.launcher, check, program)

    def _environment(self, actor: Actor) -> Environment:
        env = confinement.environment(self.run.plan, actor, self.run.env)
        # Python trusts cached bytecode when a file changes within a second and keeps its size.
        return {"CI": "1", **env, "PYTHONDONTWRITEBYTECODE": "1"}

    def _learn_copied_secrets(self) -> None:
        for name in self.run.plan.copy:
            path = os.path.join(self.run.plan.root, name)
            for file in [path] if is_env_file(os.path.basename(name)) else env_files(path):
                scrub.learn_env_file(read_small(file))

    async def _policy(self, actor: Actor) -> Policy:
        run, workspace, route = self.run, self.workspace, isinstance(actor, Route) and actor
        secrets, temp = await self._secret_files(actor), os.path.join(self._scratch, "tmp")
        policy = confinement.policy(
            run.plan, actor, run.env, run.context.home, self.name, workspace.path, temp, secrets
        )
        assert policy.cache
        os.makedirs(policy.cache, exist_ok=True)
        read_only, overlays = list(policy.read_only), list[Overlay]()
        if isinstance(workspace, Worktree) and (route or uses_large_files(workspace)):
            scratch = tempfile.mkdtemp(dir=self._scratch)
            inside = [f for f in secrets if is_within(f, workspace.path) and f in policy.hidden]
            overlays += private_git(workspace, scratch)
            overlays += await conceal(workspace, scratch, inside)
            read_only += workspace.submodules.paths if route else ()
        if route:
            make_mountable(route.state, route.protected)
            folders = folders_down_to(workspace.path, self.cwd)
            masked = [str(folder / name) for folder in folders for name in route.masked]
            policy = blanked(policy, masked, self._scratch)
        if route and self.board:
            read_only += RELAY_NEEDS
            policy = replace(policy, writable=(*policy.writable, self.board.address))
        return replace(policy, read_only=tuple(read_only), overlays=(*policy.overlays, *overlays))

    async def _secret_files(self, actor: Actor) -> list[str]:
        """Looked for before each turn of an agent, and once for the set-up and the checks."""
        find, where = confinement.env_files_to_hide, self.workspace.path
        if isinstance(actor, Route):
            return await asyncio.to_thread(find, self.run.plan, actor, where)
        if self._checkout_secrets is None:
            self._checkout_secrets = await asyncio.to_thread(find, self.run.plan, actor, where)
        return self._checkout_secrets
