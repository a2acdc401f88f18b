"""A worktree in use: its sandbox, its set-up and its checks."""

import asyncio
import os
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from quarterdeck.checks.run import run_check
from quarterdeck.engine.run import TaskRun
from quarterdeck.model.plan import Check, Route
from quarterdeck.model.status import Halt, Reason
from quarterdeck.model.task import CheckResult
from quarterdeck.model.text import duration
from quarterdeck.system.environment import Environment, find_program, for_child
from quarterdeck.system.files import remove_folder
from quarterdeck.system.process import Program
from quarterdeck.system.sandbox import Policy, make_mountable
from quarterdeck.workspace.copies import copy_files
from quarterdeck.workspace.worktree import Worktree

SETUP_SECONDS = 1800


class Site:
    def __init__(self, run: TaskRun, name: str, worktree: Worktree, temp: str) -> None:
        self._run, self._name, self._temp = run, name, temp
        self.worktree = worktree
        self.cwd = os.path.normpath(os.path.join(worktree.path, run.plan.subfolder))
        # Python trusts cached bytecode when a file changes within a second and keeps its size.
        self._check_env = for_child(run.env) | {"PYTHONDONTWRITEBYTECODE": "1"}

    @classmethod
    @asynccontextmanager
    async def open(cls, run: TaskRun, name: str, worktree: Worktree) -> AsyncIterator["Site"]:
        temp = run.folder("temp", name)
        os.makedirs(temp, mode=0o700, exist_ok=True)
        site = cls(run, name, worktree, temp)
        os.makedirs(site.cwd, exist_ok=True)  # a new project's folder is in no commit yet
        try:
            yield site
        finally:
            await remove_folder(temp)

    def program(self, argv: Sequence[str], env: Environment, route: Route | None = None) -> Program:
        """With a route it is that agent, which may also write its own state."""
        run, policy = self._run, None
        if run.plan.sandbox != "none":
            home, own = run.context.home, route.state if route else ()
            if route:
                make_mountable(route.state, route.protected)
            policy = Policy(
                temp=self._temp,
                writable=(self.worktree.path, *own),
                read_only=(
                    *(run.plan.root, run.plan.git_dir, os.path.join(self.worktree.path, ".git")),
                    *(route.protected if route else ()),
                ),
                hidden=(
                    *(home.data, home.config_file),
                    *(folder for folder in run.plan.vendor_state if folder not in own),
                ),
            )
        return Program(argv, self.cwd, {**env, "PWD": self.cwd}, policy, owner=str(run.id))

    async def prepare(self, commit: str) -> None:
        """Copy files in and run the set-up. What that adds never enters a commit."""
        plan = self._run.plan
        if not plan.copy and not plan.setup:
            return
        source = os.path.join(plan.root, plan.subfolder)
        await asyncio.to_thread(copy_files, plan.copy, source, self.cwd)
        for argv in plan.setup:
            self._run.log(self._name, "note", f"Set-up: {shlex.join(argv)}")
            result = await self._execute(Check("set-up", argv, SETUP_SECONDS))
            if result.blocks:
                self._run.log(self._name, "output", result.output)
                message = f"The set-up `{result.command}` failed ({result.detail})."
                raise Halt(Reason.SETUP_FAILED, f"{message}\n{result.output[-1000:]}".strip())
        await self.worktree.disown_new_files()
        await self.worktree.reset(commit)

    def require_programs(self, checks: Sequence[Check]) -> None:
        """No agent can mend a missing tool, so none is paid to try. It can write a script."""
        for check in checks:
            program = check.argv[0]
            ours_to_provide = os.sep not in program or os.path.isabs(program)
            if (
                ours_to_provide
                and not check.optional
                and not find_program(program, self._check_env)
            ):
                raise Halt(
                    Reason.SETUP_FAILED,
                    f"The check `{check.name}` cannot start: {program} was not found. Checks do "
                    "not see your virtualenv: install the tool, or give the project a `setup`.",
                )

    async def judge(self, checks: Sequence[Check], commit: str) -> tuple[CheckResult, ...]:
        """Run the checks in order, then undo whatever they wrote.

        One may build what the next needs, but none may change a tracked file for the next: a
        formatter would otherwise let a tree pass that was never tested.
        """
        results: list[CheckResult] = []
        for check in checks:
            if results:
                await self.worktree.restore_tracked(commit)
            result = await self._execute(check)
            verdict = f"{check.name}: {result.status}, {result.detail}, {duration(result.seconds)}"
            self._run.log(self._name, "pass" if result.status == "pass" else "fail", verdict)
            if result.status == "fail":
                self._run.log(self._name, "output", result.output[-2000:])
            results.append(result)
        if checks and await self.worktree.dirty():
            await self.worktree.reset(commit)
        return tuple(results)

    async def _execute(self, check: Check) -> CheckResult:
        program = self.program(check.argv, self._check_env)
        return await run_check(self._run.context.launcher, check, program)
